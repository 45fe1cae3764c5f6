-- Looks inside values: through tables, which may have cycles, and through arrays.
local serial = require "mpilua.serial"

local contents = {}

local function visit_numbers(value, visit, seen)
  if math.type(value) then return visit(value) end
  if serial.isarray(value) then value = value:reshape(value.size):totable() end
  if type(value) ~= "table" or seen[value] then return false end
  seen[value] = true
  for _, entry in next, value do
    if visit_numbers(entry, visit, seen) then return true end
  end
  return false
end

---Calls `visit` with each number in a value, until it returns true.
---@param value any
---@param visit fun(number: number): any
---@return any found
function contents.find_number(value, visit)
  return visit_numbers(value, visit, {})
end

local function is_nan(number)
  return number ~= number
end

---@param value any
---@return boolean
function contents.has_nan(value)
  return contents.find_number(value, is_nan)
end

---Whether an operator's result holds a NaN although neither operand does.
---@param left any
---@param right any
---@param result any
---@return boolean
function contents.is_new_nan(left, right, result)
  return contents.has_nan(result) and not contents.has_nan(left) and not contents.has_nan(right)
end

local SINGLE_DTYPES = { float32 = true, complex64 = true }

---Whether a value is or holds an array of single precision.
---@param value any
---@param seen? table
---@return boolean
function contents.has_single(value, seen)
  if serial.isarray(value) then return SINGLE_DTYPES[value.dtype] or false end
  seen = seen or {}
  if type(value) ~= "table" or seen[value] then return false end
  seen[value] = true
  for _, entry in next, value do
    if contents.has_single(entry, seen) then return true end
  end
  return false
end

---Whether two values differ in nothing but their numbers, booleans and characters: they have the
---same keys and lengths at every depth, and their arrays the same dtypes and shapes.
---@param a any
---@param b any
---@param partners? table
---@return boolean
function contents.same_shape(a, b, partners)
  if type(a) ~= type(b) then return false end
  if type(a) == "string" then return #a == #b end
  if serial.isarray(a) and serial.isarray(b) then
    return a.dtype == b.dtype and table.concat(a.shape, " ") == table.concat(b.shape, " ")
  end
  if type(a) == "userdata" then return rawequal(a, b) end
  if type(a) ~= "table" then return true end
  partners = partners or {}
  if partners[a] then return rawequal(partners[a], b) end
  partners[a] = b
  for key, entry in next, a do
    if not contents.same_shape(entry, rawget(b, key), partners) then return false end
  end
  for key in next, b do
    if rawget(a, key) == nil then return false end
  end
  return true
end

---@param value any
---@param keys any[] a path into it
---@return any entry nil if the path leads nowhere
function contents.entry_at(value, keys)
  for _, key in ipairs(keys) do
    if type(value) == "table" then
      value = rawget(value, key)
    elseif serial.isarray(value) and math.type(key) == "integer" and key >= 1
      and key <= #value then
      value = value[key]
    else
      return nil
    end
  end
  return value
end

return contents
