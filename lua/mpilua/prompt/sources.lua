-- Finds the text behind the user's functions, for :help and :edit. All typed statements have the
-- chunk name "stdin", so each is compiled with its number after that name and a zero byte, where
-- error messages do not show it and debug.getinfo does.
local arguments = require "mpilua.arguments"

local sources = {}

---@class (exact) mpilua.PromptDefinition
---@field place string "mean.lua:3"
---@field lines? string of the function and the comment above it, if they can be had
---@field path? string the file that it came from; or else
---@field typed? string the whole statement

---@param path string
---@return string? text without a byte order mark and a #! line
---@return string? complaint
function sources.read(path)
  local file <close>, complaint = io.open(path, "rb")
  if not file then return nil, "cannot open " .. complaint end
  local text, cause = file:read("a")
  if not text then return nil, ("cannot read %s: %s"):format(path, cause) end
  return (text:gsub("^\u{FEFF}", ""):gsub("^#[^\n]*", ""))
end

---@param path string
---@param text string
---@return string? complaint
function sources.write(path, text)
  local file, complaint = io.open(path, "wb")
  if not file then return "cannot write " .. complaint end
  local _, write_failure = file:write(text)
  local _, close_failure = file:close()
  complaint = write_failure or close_failure
  return complaint and ("cannot write %s: %s"):format(path, complaint)
end

---@param statement mpilua.PromptStatement
---@return function
function sources.compile(statement)
  if statement.path then return assert(load(statement.source, "@" .. statement.path, "t")) end
  -- `load` would cut a name at a zero byte, so that goes into the compiled chunk.
  local binary = string.dump(assert(load(statement.source, "=stdin#" .. statement.number, "t")))
  return assert(load(binary:gsub("=stdin#", "=stdin\0", 1), nil, "b"))
end

---The value of a global or a field, such as "f" or "stats.merge". It runs none of the user's code.
---@param name string
---@return any
function sources.look_up(name)
  local value = _G ---@type any
  for key in (name .. "."):gmatch("(.-)[.:]") do
    if type(value) ~= "table" then return nil end
    value = rawget(value, key)
  end
  return value
end

---Is it a Lua function that is not mpilua's?
---@param value any
---@return boolean
function sources.is_own_function(value)
  local info = type(value) == "function" and debug.getinfo(value, "S")
  return info and info.what ~= "C" and not arguments.is_own_code(info)
end

local function excerpt(text, first, last)
  local lines = {}
  for line in (text .. "\n"):gmatch("(.-)\r?\n") do lines[#lines + 1] = line end
  if first == 0 or last > #lines then return nil end
  while first > 1 and lines[first - 1]:find("^%s*%-%-") do first = first - 1 end
  return table.concat(lines, "\n", first, last) .. "\n"
end

---@param value any
---@param log mpilua.PromptStatement[] by number
---@return mpilua.PromptDefinition? definition unless the value is no Lua function of the user's
function sources.definition(value, log)
  if not sources.is_own_function(value) then return nil end
  local info = debug.getinfo(value, "S")
  local number, path = info.source:match("^=stdin\0(%d+)$"), info.source:match("^@(.*)$")
  local statement = number and log[tonumber(number)]
  local typed = statement and statement.typed
  local text = typed or path and sources.read(path)
  return {
    place = (path or info.short_src) .. ":" .. info.linedefined,
    lines = text and excerpt(text, info.linedefined, info.lastlinedefined),
    path = path,
    typed = typed,
  }
end

return sources
