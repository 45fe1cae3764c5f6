-- Finds out what values have in common. It follows a value as the codec would, and stamps each
-- part that has an identity: tables, functions, arrays and long strings. The sizes are estimates of
-- the encoding, and only steer how values are grouped; no result depends on them.
local serial = require "mpilua.serial"

local name_of, isarray = serial.internal.name_of, serial.isarray

local SCALAR_BYTES, FUNCTION_BYTES, LONG_STRING = 8, 256, 256

---@class mpilua.Parts
---@field stamps table<any, integer> by part; a string goes by its address
---@field modules table<any, true> these travel by name
---@field least integer a table this small that holds no parts is not worth a stamp
---@field is_apart? fun(metatable: table): boolean whether to stop at a metatable
local Parts = {}
Parts.__index = Parts

---@param least integer
---@return mpilua.Parts
function Parts.new(least)
  local modules = { [_G] = true }
  for _, module in next, package.loaded do modules[module] = true end
  return setmetatable({ stamps = {}, modules = modules, least = least }, Parts)
end

-- Returns what the value adds to its holder. A part is left to be visited by itself.
local function meet(pending, value)
  local kind = type(value)
  if kind == "number" or kind == "boolean" or kind == "nil" then return SCALAR_BYTES end
  if kind == "string" and #value < LONG_STRING then return #value + 1 end
  pending[#pending + 1] = value
  return SCALAR_BYTES
end

local function visit_function(pending, f)
  local info = debug.getinfo(f, "Su")
  if info.what == "C" then return 0 end
  local bytes = FUNCTION_BYTES
  for index = 1, info.nups do
    local _, upvalue = debug.getupvalue(f, index)
    bytes = bytes + meet(pending, upvalue)
  end
  return bytes
end

---@private
function Parts:travels_by_name(value)
  return self.modules[value] or name_of(value) ~= nil
end

---@private
function Parts:visit(pending, part, stamp)
  local kind = type(part)
  if kind == "string" then return #part end
  if kind ~= "table" and kind ~= "function" then
    return isarray(part) and SCALAR_BYTES * part.size or SCALAR_BYTES
  end
  if self:travels_by_name(part) then return 0 end
  if kind == "function" then return visit_function(pending, part) end
  local bytes, metatable = SCALAR_BYTES, debug.getmetatable(part)
  for key, entry in next, part do bytes = bytes + meet(pending, key) + meet(pending, entry) end
  if metatable == nil then return bytes end
  local may_stop = self.is_apart and not self.stamps[metatable]
    and not self:travels_by_name(metatable)
  if may_stop and self.is_apart(metatable) then self.stamps[metatable] = stamp end
  return bytes + meet(pending, metatable)
end

---Stamps the parts of a value, and passes over those that have this stamp already.
---@param value any
---@param stamp integer
---@return integer fresh the bytes of the parts that had no stamp
---@return integer repeated and of those that had another
function Parts:stamp(value, stamp)
  local stamps, pending = self.stamps, {}
  local fresh, repeated = meet(pending, value), 0
  while #pending > 0 do
    local part = table.remove(pending)
    local id, count = type(part) == "string" and ("%p"):format(part) or part, #pending
    local earlier = stamps[id]
    if earlier ~= stamp then
      local bytes = self:visit(pending, part, stamp)
      if bytes >= self.least or #pending > count then stamps[id] = stamp end
      if earlier then repeated = repeated + bytes else fresh = fresh + bytes end
    end
  end
  return fresh, repeated
end

return Parts
