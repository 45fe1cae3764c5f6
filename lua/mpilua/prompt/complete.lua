-- What Tab offers, from the state of rank 0. It runs none of the user's code.
local help = require "mpilua.prompt.help"
local mpi = require "mpilua"
local sources = require "mpilua.prompt.sources"

local LONGEST_CHAIN = 100 -- of __index tables, which may form a loop
local KEYWORDS = {}
for word in ("elseif false function local repeat return true until while"):gmatch("%a+") do
  KEYWORDS[word] = true
end

local function index(value, key)
  return value[key]
end

local function is_ours(value)
  local metatable = type(value) == "userdata" and debug.getmetatable(value)
  return metatable and tostring(rawget(metatable, "__name")):find("^mpilua") ~= nil
end

---Everything that can be reached by indexing `value`, by name.
local function members_of(value, topics)
  local members = {}
  -- Our own objects index through a function, so ask them for each documented name.
  for _, member in ipairs(is_ours(value) and topics.members or {}) do
    local known, found = pcall(index, value, member.name)
    if known then members[member.name] = found end
  end
  for _ = 1, LONGEST_CHAIN do
    for key, member in next, type(value) == "table" and value or {} do
      if type(key) == "string" and members[key] == nil then members[key] = member end
    end
    value = rawget(debug.getmetatable(value) or {}, "__index")
    if type(value) ~= "table" then break end
  end
  return members
end

local function names_in_code(text, topics)
  local path, stem = text:gsub("%.%.", "  "):match("[%w_.:]*$"):match("^(.-)([%w_]*)$")
  local members, names = members_of(_G, topics), {}
  for name in path:gmatch("([^.:]*)[.:]") do members = members_of(members[name], topics) end
  for name, member in pairs(members) do
    local fits = path:sub(-1) ~= ":" or type(member) == "function"
    local is_wanted = name:find("^[%a_][%w_]*$") and (stem ~= "" or not name:find("^__"))
    if fits and is_wanted then names[name] = true end
  end
  for keyword in pairs(path == "" and KEYWORDS or {}) do names[keyword] = true end
  return stem, names
end

local function topic_names(text, topics)
  local owner, stem = text:match("^(.-)[.:]?([%w_]*)$")
  local names = {}
  for _, member in ipairs(topics.members) do
    if owner == "" then names[member.owner] = true end
    if owner == "" or member.owner == (owner == "world" and "comm" or owner) then
      names[member.name] = true
    end
  end
  return stem, names
end

local function file_names(text)
  local names = {}
  local pattern = text:gsub("[*?[\\]", "\\%0"):gsub("^~%f[/]", { ["~"] = os.getenv("HOME") })
  for _, path in ipairs(mpi.glob(pattern .. "*")) do
    local folder <close> = io.open(path .. "/.")
    if not path:find("\n") then names[path:match("[^/]*$") .. (folder and "/" or "")] = true end
  end
  return text:match("[^/]*$"), names
end

local function module_names(stem)
  local names = {}
  for name in pairs(package.loaded) do
    if type(name) == "string" and package.searchpath(name, package.path) then names[name] = true end
  end
  return stem, names
end

local function with_own_functions(text, topics, stem, names)
  local path = text:sub(1, #text - #stem)
  local owner = path == "" and _G or sources.look_up(path:sub(1, -2))
  for name, value in pairs(members_of(owner, topics)) do
    if sources.is_own_function(value) then names[name] = true end
  end
  return stem, names
end

local function command_names(stem)
  local names = {}
  for _, name in ipairs(help.commands) do names[name .. " "] = true end
  return stem, names
end

local function candidates(text, topics)
  local inner = text:match("^%s*:time%s+(.*)$") or text:match("^%s*:on%s+%S+%s+(.*)$")
  if inner then return candidates(inner, topics) end
  local command, gap, rest = text:match("^%s*:(%a*)(%s*)(.*)$")
  if command and gap .. rest == "" then return command_names(command) end
  if command == "help" then return with_own_functions(rest, topics, topic_names(rest, topics)) end
  if command == "edit" then return with_own_functions(rest, topics, file_names(rest)) end
  if command == "load" or command == "save" then return file_names(rest) end
  if command == "reload" then return module_names(rest) end
  return names_in_code(text, topics)
end

---@param text string the line up to the cursor
---@param topics mpilua.PromptTopics
---@return string lines the end of the text that is being completed, then the candidates
return function(text, topics)
  local stem, names = candidates(text, topics)
  local lines = {}
  for name in pairs(names) do
    if name:sub(1, #stem) == stem then lines[#lines + 1] = name .. "\n" end
  end
  table.sort(lines)
  return stem .. "\n" .. table.concat(lines)
end
