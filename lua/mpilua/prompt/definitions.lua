-- Reads the LuaCATS annotations of the public API, so that :help cannot drift from them.

---A function, a field or a class.
---@class (exact) mpilua.PromptTopic
---@field name string "bcast"; of a class, "mpilua.Comm"
---@field owner? string "comm", both for that class and for its members
---@field heading? string of a member: "comm:bcast(value, root)"
---@field text string[]
---@field params mpilua.PromptItem[]
---@field returns mpilua.PromptItem[]
---@field fields mpilua.PromptItem[]
---@field parent? string

---@class (exact) mpilua.PromptItem
---@field name? string
---@field type string
---@field text string

---@class (exact) mpilua.PromptTopics
---@field members mpilua.PromptTopic[]
---@field classes table<string, mpilua.PromptTopic>

-- A type ends at the first space that is outside brackets and not after a colon, comma or bar.
local function split_type(text)
  local blanked = text
  for _, pair in ipairs { "()", "{}", "<>", "[]" } do
    blanked = blanked:gsub("%b" .. pair, function(part) return ("_"):rep(#part) end)
  end
  local length = #blanked:gsub("([:,|]) ", "%1_"):match("^%S*")
  return text:sub(1, length), text:sub(length + 2)
end

local function named_item(text)
  local name, rest = text:match("^(%S+)%s*(.*)$")
  local type_text, description = split_type(rest)
  return { name = name, type = type_text, text = description }
end

-- Adds one line of a comment to `block`. Returns the item that a line without a tag continues.
local function annotate(block, line, item)
  local tag, rest = line:match("^@(%a+)%s*(.*)$")
  if not tag and item then
    item.text = item.text .. " " .. line:match("^%s*(.*)$")
  elseif not tag then
    table.insert(block.text, line)
  elseif tag == "class" then
    block.name, block.parent = rest:gsub("^%b()%s*", ""):match("^([%w_.]+):?%s*([%w_.]*)")
  elseif tag == "alias" then
    block.name, block.parent = rest:match("^%S+"), ""
    item = { text = "" }
  elseif tag == "param" or tag == "field" then
    item = named_item(rest)
    table.insert(tag == "param" and block.params or block.fields, item)
  elseif tag == "return" then
    local type_text, description = split_type(rest)
    item = { type = type_text, text = description:gsub("^# *", "") }
    table.insert(block.returns, item)
  end
  return item
end

local function new_block()
  return { text = {}, params = {}, returns = {}, fields = {} }
end

local function add_member(topics, block, owner, separator, name, tail)
  block.owner, block.name = owner, name
  block.heading = owner .. separator .. name .. tail
  table.insert(topics.members, block)
end

-- A class may be extended from several files.
local function add_class(topics, block, owner)
  local class = topics.classes[block.name] or block
  topics.classes[block.name] = class
  class.owner = class.owner or owner
  if #class.text == 0 then class.text = block.text end
  for _, field in ipairs(owner and block.fields or {}) do
    if field.name:find("^[%a_]") then
      local member = new_block()
      member.text = { field.text }
      add_member(topics, member, owner, ".", field.name:match("^[%w_]+"), ": " .. field.type)
    end
  end
end

-- `code` is the line after the comment.
local function add(topics, block, code)
  local owner, separator, name, tail = code:match("^function ([%w_]+)([.:])([%w_]+)(%b())")
  if not owner then owner, separator, name = code:match("^([%w_]+)(%.)([%w_]+) =") end
  if block.name then
    local variable = code:match("^local ([%w_]+) =")
    add_class(topics, block, variable and variable:lower())
  elseif owner then
    add_member(topics, block, owner:lower(), separator, name, tail or "")
  end
end

local function read_source(topics, source)
  local block, item = new_block(), nil
  for line in (source .. "\n"):gmatch("(.-)\n") do
    if line:find("^%-%-%-") then
      item = annotate(block, line:match("^%-%-%- ?(.*)$"), item)
    else
      add(topics, block, line)
      block, item = new_block(), nil
    end
  end
end

---@param sources string[]
---@return mpilua.PromptTopics
return function(sources)
  local topics = { members = {}, classes = {} }
  for _, source in ipairs(sources) do read_source(topics, source) end
  table.sort(topics.members, function(a, b) return a.heading < b.heading end)
  return topics
end
