-- Digests of items that are the same in every run, which their encoding is not: that follows the
-- order of `pairs`. They are part of the checkpoint format, and so must never change.
local arguments = require "mpilua.arguments"
local serial = require "mpilua.serial"
local garbage = require "mpilua.workflow.garbage"

local hash, name_of, pack = serial.internal.hash, serial.internal.name_of, string.pack

local STEPS_SHOWN = 12

local fingerprint = {}

---@class (exact) mpilua.FingerprintWalk
---@field digests table<table, integer> of the tables that are finished
---@field depths table<table, integer> of the tables that are being walked
---@field depth integer
---@field unordered integer how many of the entries being walked have a table as their key
---@field path any[] the key of the entry being walked, at each depth
---@field takes_names boolean false for format 1, which has none
---@field has_cycle? boolean

local digest

local function path_text(walk)
  local steps = {}
  for depth = 1, math.min(walk.depth, STEPS_SHOWN) do
    local key = walk.path[depth]
    steps[depth] = type(key) == "string" and key:find("^[%a_][%w_]*$")
      and (depth > 1 and "." or "") .. key or "[" .. arguments.brief(key) .. "]"
  end
  return table.concat(steps) .. (walk.depth > STEPS_SHOWN and "..." or "")
end

local function refuse(what, walk)
  local text = walk.depth == 0 and "is " .. what or ("holds %s at %s"):format(what, path_text(walk))
  error(text .. ", which a later run could not recognize", 0)
end

local function digest_text(text)
  if #text > 1024 then garbage.add(#text) end
  return hash(text)
end

local function digest_name(kind, first, second)
  return kind and hash(pack("<c1s8s8s8", "n", kind, first, second or ""))
end

local function digest_array(array)
  local shape = table.concat(array.shape, ",")
  return digest_text(("a%s[%s]"):format(array.dtype, shape) .. array:tobytes())
end

local function by_key_digest(a, b)
  return a.digest < b.digest
end

-- A cycle is cut where the walk closes it, so the walk needs an order that repeats. Keys that are
-- tables may be equal and have none, which is why no cycle may close inside their entries.
local function digest_entries(value, walk)
  local sum, nested = 0, {}
  for key, entry in next, value do
    walk.path[walk.depth] = key
    if type(key) == "table" or type(key) == "userdata" then
      walk.unordered = walk.unordered + 1
      sum = sum + hash(pack("<i8i8", digest(key, walk), digest(entry, walk)))
      walk.unordered = walk.unordered - 1
    elseif type(entry) == "table" then
      nested[#nested + 1] = { key = key, digest = digest(key, walk), entry = entry }
    else
      sum = sum + hash(pack("<i8i8", digest(key, walk), digest(entry, walk)))
    end
  end
  table.sort(nested, by_key_digest)
  for _, pair in ipairs(nested) do
    walk.path[walk.depth] = pair.key
    sum = sum + hash(pack("<i8i8", pair.digest, digest(pair.entry, walk)))
  end
  return sum
end

local function digest_table(value, walk)
  if walk.digests[value] then return walk.digests[value] end
  if walk.depths[value] then
    if walk.unordered > 0 then refuse("a cycle through a table that is a key", walk) end
    walk.has_cycle = true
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
  if kind == "string" then return digest_text("s" .. value) end
  if kind == "integer" then return hash(pack("<c1i8", "i", value)) end
  if kind == "float" then return hash(value ~= value and "nan" or pack("<c1d", "f", value)) end
  if kind == "nil" or kind == "boolean" then return hash(tostring(value)) end
  if kind == "userdata" and serial.isarray(value) then return digest_array(value) end
  local named = walk.takes_names and digest_name(name_of(value))
  if named then return named end
  if kind ~= "table" then refuse(kind == "thread" and "a coroutine" or "a " .. kind, walk) end
  return digest_table(value, walk)
end

local function new_walk(takes_names)
  return {
    digests = {}, depths = {}, depth = 0, unordered = 0, path = {}, takes_names = takes_names,
  }
end

local function digest_named(name, number, value, walk)
  local ok, result = pcall(digest, value, walk)
  if not ok then error(("%s %d %s"):format(name, number, result), 0) end
  return result
end

---@param first integer
---@param second integer
---@return integer
function fingerprint.join(first, second)
  return hash(pack("<i8i8", first, second))
end

---One digest for all items. As all functions here, it raises for a value that has no lasting
---identity, such as a closure.
---@param items table
---@param count integer
---@param takes_names boolean
---@return integer
function fingerprint.of_list(items, count, takes_names)
  local walk, joined, index = new_walk(takes_names), 0, 0
  local ok, err = pcall(function()
    while index < count do
      index = index + 1
      joined = hash(pack("<i8i8", joined, digest(items[index], walk)))
    end
  end)
  if not ok then error(("item %d %s"):format(index, err), 0) end
  return joined
end

---A digest for each item, that does not depend on the others.
---@param items table
---@param count integer
---@return integer[]
function fingerprint.of_each(items, count)
  local walk, digests = new_walk(true), {}
  for index = 1, count do
    digests[index] = digest_named("item", index, items[index], walk)
    -- The digest of a table in a cycle depends on where the walk came in.
    if walk.has_cycle then walk = new_walk(true) end
  end
  return digests
end

---@param position integer
---@param value any
---@return integer
function fingerprint.of_argument(position, value)
  return digest_named("argument", position, value, new_walk(true))
end

return fingerprint
