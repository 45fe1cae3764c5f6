-- Checks of arguments. Each gives the cause of a failure or nil, and leaves raising to its caller.
local native = require("mpilua.serial").internal
local show = require "mpilua.show"

local arguments = {}

---A value, short enough for an error message.
---@param value any
---@return string
function arguments.brief(value)
  return show(value, { oneline = true, width = 60 })
end

---An error value as text, without a position inside mpilua's own code.
---@param err any
---@return string
function arguments.cause(err)
  if type(err) ~= "string" then return show(err, { oneline = true, width = 400 }) end
  return (err:gsub("^%[mpilua[%w_.]*%]:%d+: ", ""))
end

---Whether a function, as `debug.getinfo` describes it with "S", is of mpilua's own Lua code.
---@param info debuginfo
---@return boolean
function arguments.is_own_code(info)
  return info.source:find("^=%[mpilua") ~= nil
end

local function is_whole(value)
  return type(value) == "number" and math.tointeger(value) ~= nil
end

---@param value any
---@return boolean
function arguments.is_callable(value)
  return native.operator_name(value) ~= nil
end

---@alias mpilua.OptionKind "any"|"count"|"positive"|"integer"|"nonnegative"|"function"
---|"boolean"
---|"path"

local KINDS = {
  any = { "anything", function() return true end },
  count = { "a whole number, 0 or more", function(x) return is_whole(x) and x >= 0 end },
  positive = { "a whole number, 1 or more", function(x) return is_whole(x) and x >= 1 end },
  integer = { "a whole number", is_whole },
  nonnegative = { "a number, 0 or more", function(x) return math.type(x) and x >= 0 end },
  ["function"] = { "a function", arguments.is_callable },
  boolean = { "true or false", function(x) return type(x) == "boolean" end },
  path = { "a path", function(x) return type(x) == "string" and x:find("^[^\0]+$") end },
}

---@param name string
---@param value any
---@param kind mpilua.OptionKind
---@return string? cause
function arguments.check(name, value, kind)
  local wanted, accepts = table.unpack(KINDS[kind])
  if accepts(value) then return nil end
  return ("%s must be %s, not %s"):format(name, wanted, arguments.brief(value))
end

---@param options any nil passes
---@param kinds table<string, mpilua.OptionKind>
---@return string? cause
function arguments.check_options(options, kinds)
  if options == nil then return nil end
  if type(options) ~= "table" then
    return "the options must be a table, not " .. arguments.brief(options)
  end
  local causes = {}
  for name, value in pairs(options) do
    causes[#causes + 1] = not kinds[name] and "unknown option " .. arguments.brief(name)
      or arguments.check("the option " .. name, value, kinds[name])
  end
  -- The order of `pairs` differs from rank to rank; the message must not.
  table.sort(causes)
  return causes[1]
end

---The length of a list, which may hold nils if it has the field `n`.
---@param list any
---@return integer? length nil for anything that is not a list
function arguments.list_length(list)
  if type(list) ~= "table" then return nil end
  local is_packed = math.type(list.n) == "integer" and list.n >= 0
  local length, count = is_packed and list.n or #list, 0
  for key in pairs(list) do
    if not (is_packed and key == "n") then
      if math.type(key) ~= "integer" or key < 1 or key > length then return nil end
      count = count + 1
    end
  end
  return (is_packed or count == length) and length or nil
end

return arguments
