-- A digest of a list of items that is the same in every run, which their encoding is not: that
-- follows the order of `pairs`. It is part of the checkpoint format, and so must never change.
local serial = require "mpilua.serial"

local hash, pack = serial.internal.hash, string.pack

---@class (exact) mpilua.FingerprintWalk
---@field digests table<table, integer> of the tables that are finished
---@field depths table<table, integer> of the tables that are being walked
---@field depth integer
---@field unordered integer how many of the entries being walked have a table as their key

local digest

local function refuse(what)
  error(("holds %s, which a later run could not recognize"):format(what), 0)
end

local function digest_array(array)
  local shape = table.concat(array.shape, ",")
  return hash(("a%s[%s]"):format(array.dtype, shape) .. array:tobytes())
end

local function by_key_digest(a, b)
  return a.digest < b.digest
end

-- A cycle is cut where the walk closes it, so the walk needs an order that repeats. Keys that are
-- tables may be equal and have none, which is why no cycle may close inside their entries.
local function digest_entries(value, walk)
  local sum, nested = 0, {}
  for key, entry in next, value do
    if type(key) == "table" or type(key) == "userdata" then
      walk.unordered = walk.unordered + 1
      sum = sum + hash(pack("<i8i8", digest(key, walk), digest(entry, walk)))
      walk.unordered = walk.unordered - 1
    elseif type(entry) == "table" then
      nested[#nested + 1] = { digest = digest(key, walk), entry = entry }
    else
      sum = sum + hash(pack("<i8i8", digest(key, walk), digest(entry, walk)))
    end
  end
  table.sort(nested, by_key_digest)
  for _, pair in ipairs(nested) do
    sum = sum + hash(pack("<i8i8", pair.digest, digest(pair.entry, walk)))
  end
  return sum
end

local function digest_table(value, walk)
  if walk.digests[value] then return walk.digests[value] end
  if walk.depths[value] then
    if walk.unordered > 0 then refuse("a cycle through a table that is a key") end
    return hash(pack("<c1i8", "c", walk.depth - walk.depths[value]))
  end
  walk.depth = walk.depth + 1
  walk.depths[value] = walk.depth
  walk.digests[value] = hash(pack("<c1i8", "t", digest_entries(value, walk)))
  walk.depths[value] = nil
  walk.depth = walk.depth - 1
  return walk.digests[value]
end

---@param value any
---@param walk mpilua.FingerprintWalk
---@return integer
function digest(value, walk)
  local kind = math.type(value) or type(value)
  if kind == "string" then return hash("s" .. value) end
  if kind == "integer" then return hash(pack("<c1i8", "i", value)) end
  if kind == "float" then return hash(value ~= value and "nan" or pack("<c1d", "f", value)) end
  if kind == "table" then return digest_table(value, walk) end
  if kind == "nil" or kind == "boolean" then return hash(tostring(value)) end
  if not serial.isarray(value) then refuse("a " .. kind) end
  return digest_array(value)
end

---Raises for an item that has no lasting identity, such as a function.
---@param items table
---@param count integer
---@return integer
return function(items, count)
  local walk = { digests = {}, depths = {}, depth = 0, unordered = 0 }
  local fingerprint = 0
  for index = 1, count do
    local ok, result = pcall(digest, items[index], walk)
    if not ok then error(("item %d %s"):format(index, result), 0) end
    fingerprint = hash(pack("<i8i8", fingerprint, result))
  end
  return fingerprint
end
