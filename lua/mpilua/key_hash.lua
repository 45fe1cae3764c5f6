-- The hash that sends a key to a rank: `hash(key) % comm.size`, in reduce_by_key and shuffle alike.
local hash_string = require("mpilua.serial").internal.hash
local step = require "mpilua.workflow.step"

local math_type = math.type

---Raises for what cannot be a key.
---@param key any
---@return integer
local function hash(key)
  if type(key) == "string" then return hash_string(key) end
  if math_type(key) == "integer" then
    -- Fibonacci hashing, twice, so that keys at any stride spread evenly.
    local mixed = key * 0x9E3779B97F4A7C15
    return (mixed ~ mixed >> 32) * 0x9E3779B97F4A7C15 >> 32
  end
  if math_type(key) == "float" and key == key then
    -- As in a table, 1.0 is the key 1.
    local whole = math.tointeger(key)
    return whole and hash(whole) or hash_string(string.pack("<d", key))
  end
  if type(key) ~= "boolean" then step.reject("keys must be strings, numbers or booleans", key) end
  return key and 1 or 0
end

return hash
