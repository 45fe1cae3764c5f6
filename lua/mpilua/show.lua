-- Renders any value for a person to read. The text holds no addresses and does not follow the
-- order of `pairs`, so equal values read the same on every rank and in every run.

---@class (exact) mpilua.ShowOptions
---@field width? integer columns to fit in (80)
---@field oneline? boolean abridge what does not fit the width, instead of breaking lines
---@field entries? number the most entries shown of one table (40)
---@field total? number the most entries shown of all tables together (400)
---@field depth? number the most levels of tables shown (8)
---@field characters? number the most characters shown of one string (200)

---A value before layout: plain text, or a table's entries.
---@class (exact) mpilua.ShowNode
---@field text string all of a plain value; for a table, what goes before its brace
---@field entries? mpilua.ShowNode[]
---@field hidden? integer how many entries were left out

local DEFAULTS = { width = 80, entries = 40, total = 400, depth = 8, characters = 200 }
local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ['"'] = '\\"', ["\\"] = "\\\\" }
local KEY_ORDER = { number = 1, string = 2, boolean = 3 }
local KEYWORDS = {}
for word in ([[and break do else elseif end false for function goto if in local nil not or repeat
  return then true until while]]):gmatch("%a+") do
  KEYWORDS[word] = true
end

local function columns(text)
  return utf8.len(text) or #text
end

local function first_characters(text, count)
  if #text <= count then return text end
  return text:sub(1, utf8.len(text) and (utf8.offset(text, count + 1) or 0) - 1 or count)
end

local function clip(text, width)
  if columns(text) <= width then return text end
  return first_characters(text, math.max(width - 3, 0)) .. "..."
end

-- With as many digits as it takes to tell the float from its neighbours.
local function number_text(number)
  if math.type(number) == "integer" then return tostring(number) end
  if number ~= number then return "nan" end
  local text
  for digits = 15, 17 do
    text = ("%." .. digits .. "g"):format(number)
    if tonumber(text) == number then break end
  end
  return text:find("^-?%d+$") and text .. ".0" or text
end

local function escape(byte)
  return ESCAPES[byte] or ("\\x%02X"):format(byte:byte())
end

local function string_text(text, characters)
  local head = first_characters(text, characters)
  local unprintable = utf8.len(head) and '[\0-\31\127"\\]' or '[\0-\31\127-\255"\\]'
  local quoted = '"' .. head:gsub(unprintable, escape) .. '"'
  return #head == #text and quoted or ("%s... (%d bytes)"):format(quoted, #text)
end

local function function_text(f)
  local info = debug.getinfo(f, "S")
  if info.what == "C" then return "<C function>" end
  return ("<function %s:%d>"):format(info.short_src, info.linedefined)
end

local function own_text(value)
  local metatable = debug.getmetatable(value)
  if not (metatable and rawget(metatable, "__tostring")) then return nil end
  local ok, text = pcall(tostring, value)
  if not ok then return nil end
  return io.type(value) and "<" .. io.type(value) .. ">" or text
end

-- Nil for a table that is to be shown by its entries.
local function plain_text(value, characters)
  local kind = type(value)
  if kind == "number" then return number_text(value) end
  if kind == "string" then return string_text(value, characters) end
  if kind == "nil" or kind == "boolean" then return tostring(value) end
  if kind == "function" then return function_text(value) end
  return own_text(value) or kind ~= "table" and "<" .. kind .. ">" or nil
end

local show

-- Keys that have no order of their own go by how their entries read.
local function key_order(entry_text)
  local texts = {}
  local function text(key)
    texts[key] = texts[key] or entry_text(key)
    return texts[key]
  end
  return function(a, b)
    local a_order, b_order = KEY_ORDER[type(a)] or 4, KEY_ORDER[type(b)] or 4
    if a_order ~= b_order then return a_order < b_order end
    if a_order <= KEY_ORDER.string then return a < b end
    return text(a) < text(b)
  end
end

-- The first `limit` keys in order and the number of all, without sorting a huge table whole.
local function first_keys(map, list_length, limit, before)
  local keys, count, bound = {}, 0, nil
  local function trim()
    table.sort(keys, before)
    for i = #keys, math.min(limit, #keys) + 1, -1 do bound, keys[i] = keys[i], nil end
  end
  for key in next, map do
    if not (math.type(key) == "integer" and key >= 1 and key <= list_length) then
      count = count + 1
      if limit > 0 and (bound == nil or before(key, bound)) then keys[#keys + 1] = key end
      if #keys > 2 * limit then trim() end
    end
  end
  trim()
  return keys, count
end

local describe

local function key_text(key, state, depth)
  if type(key) == "string" and #key <= state.characters and key:find("^[%a_][%w_]*$") then
    if not KEYWORDS[key] then return key end
  end
  local levels = math.min(state.depth - depth, 2)
  return "[" .. show(key, { oneline = true, width = state.width // 2, depth = levels }) .. "]"
end

local function describe_entries(map, state, depth)
  local length = 0
  while rawget(map, length + 1) ~= nil do length = length + 1 end
  local limit = math.min(state.entries, state.total)
  local keys, key_count = first_keys(map, length, math.max(limit - length, 0), key_order(
    function(key) return key_text(key, state, depth) .. key_text(rawget(map, key), state, depth) end
  ))
  local entries = {}
  for i = 1, math.min(length + #keys, limit) do
    if state.total <= 0 then break end
    state.total = state.total - 1
    local key = i <= length and i or keys[i - length]
    entries[i] = describe(rawget(map, key), state, depth)
    if i > length then entries[i].text = key_text(key, state, depth) .. " = " .. entries[i].text end
  end
  return { text = "", entries = entries, hidden = length + key_count - #entries }
end

---@return mpilua.ShowNode
function describe(value, state, depth)
  local text = plain_text(value, state.characters)
  if text then return { text = state.oneline and text:gsub("%s*\n%s*", " ") or text } end
  if state.open[value] then return { text = "<cycle>" } end
  if depth >= state.depth then return { text = next(value) == nil and "{}" or "{...}" } end
  state.open[value] = true
  local node = describe_entries(value, state, depth + 1)
  state.open[value] = nil
  return node
end

local function entry_texts(node, render)
  local texts = {}
  for i, entry in ipairs(node.entries) do texts[i] = render(entry) end
  if node.hidden > 0 then texts[#texts + 1] = ("... %d more"):format(node.hidden) end
  return texts
end

local function flat(node)
  if not node.entries then return node.text end
  return node.text .. "{" .. table.concat(entry_texts(node, flat), ", ") .. "}"
end

-- Keeps whole entries while they fit, and abridges the first only if it has to.
local function abridged(node, width)
  local whole = flat(node)
  if columns(whole) <= width or not (node.entries and node.entries[1]) then
    return clip(whole, width)
  end
  local ending = (#node.entries > 1 or node.hidden > 0) and ", ...}" or "}"
  local room = width - columns(node.text) - #"{" - #ending
  if room < #"..." then return clip(node.text .. "{...}", width) end
  local text = abridged(node.entries[1], room)
  for i = 2, #node.entries do
    local longer = text .. ", " .. flat(node.entries[i])
    if columns(longer) > room then break end
    text = longer
  end
  return node.text .. "{" .. text .. ending
end

-- Plain entries of a list share lines; a key or a table starts a line of its own.
local function broken(node, width, indent)
  local whole = flat(node)
  if not node.entries or #indent + columns(whole) + (indent == "" and 0 or #",") <= width then
    return whole
  end
  local inner, lines, shareable = indent .. "  ", {}, false
  local texts = entry_texts(node, function(entry) return broken(entry, width, inner) end)
  for _, text in ipairs(texts) do
    local plain = not text:find("[={\n]")
    if plain and shareable and columns(lines[#lines] .. text) + #" ," <= width then
      lines[#lines] = lines[#lines] .. " " .. text .. ","
    else
      lines[#lines + 1] = inner .. text .. ","
    end
    shareable = plain
  end
  return node.text .. "{\n" .. table.concat(lines, "\n") .. "\n" .. indent .. "}"
end

---Never raises for any value, and calls no metamethod but `__tostring`.
---@param value any
---@param options? mpilua.ShowOptions
---@return string
function show(value, options)
  local state = { open = {}, oneline = options and options.oneline } ---@type table<string, any>
  for name, default in pairs(DEFAULTS) do state[name] = options and options[name] or default end
  if not state.oneline then return broken(describe(value, state, 0), state.width, "") end
  state.total = math.min(state.total, state.width)
  return abridged(describe(value, state, 0), state.width)
end

return show
