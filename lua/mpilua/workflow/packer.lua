-- Keeps a task's result as it was on return, in a form that can be sent and rebuilt later.
--
-- A value that cannot change stands for itself, and so does the copy of an array. Any other is
-- encoded. Its classes, the metatables that results have in common, are encoded apart from it, so
-- that ten thousand objects need one copy of their methods, on the way and once they are rebuilt.
local serial = require "mpilua.serial"
local garbage = require "mpilua.workflow.garbage"
local Parts = require "mpilua.workflow.parts"

local encode, decode = serial.encode, serial.decode
local name_of, with_names = serial.internal.name_of, serial.internal.with_names

local TRUSTED, BYTECODE = { functions = true }, "\27Lua"
local IMMUTABLE = { ["nil"] = true, boolean = true, number = true, string = true }
-- A class that matters lies between these; above, the search would cost more than it saves.
local LEAST_BYTES, MOST_BYTES = 256, 1 << 20

---@class (exact) mpilua.Encoded
---@field bytes string with names in the place of the classes
---@field classes? string the encoded list of them
---@field whole? string with the classes in it, if a checkpoint needs that
---@field digest? integer of the value, once a pool's checkpoint has needed it

---@alias mpilua.Packed nil|boolean|number|string|mpilua.Array|mpilua.Encoded

---@class mpilua.Packer
---@field keeps_whole boolean
---@field met table<table, true> the metatables of earlier values
---@field latest { bytes: string?, first: table?, stamps: table? } the classes last encoded
---@field rebuilt table<string, table[]> lists of classes, by their encoding
---@field held table<table, table[]> keeps such a list for as long as its first class lives
local Packer = { IMMUTABLE = IMMUTABLE }
Packer.__index = Packer

---@param keeps_whole boolean whether the values go into a checkpoint
---@return mpilua.Packer
function Packer.new(keeps_whole)
  return setmetatable({
    keeps_whole = keeps_whole,
    met = setmetatable({}, { __mode = "k" }),
    latest = {},
    rebuilt = setmetatable({}, { __mode = "v" }),
    held = setmetatable({}, { __mode = "k" }),
  }, Packer)
end

---A value that a task may change without harm to the original.
---@param value any
---@return any
function Packer.copy(value)
  if IMMUTABLE[type(value)] then return value end
  return serial.copy(value)
end

---Rebuilds what `mpi.encode` gave, functions included.
---@param bytes string
---@return any
function Packer.decode(bytes)
  local value = decode(bytes, TRUSTED)
  garbage.add(#bytes)
  return value
end

-- The globals travel by name from a metatable, but not from the list of classes.
local function holds_globals(metatable)
  for _, field in next, metatable do
    if rawequal(field, _G) then return true end
  end
  return false
end

-- A metatable that is new with each value may hold that value's own state, and so is no class
-- unless it has the usual look of one. Returns the classes, and the stamps of all other parts.
---@private
function Packer:find_classes(value, known)
  local classes, parts = {}, Parts.new(0)
  function parts.is_apart(metatable)
    local looks_shared = self.met[metatable] or rawequal(metatable, known)
      or rawequal(rawget(metatable, "__index"), metatable)
    self.met[metatable] = true
    if not looks_shared or holds_globals(metatable) then return false end
    classes[#classes + 1] = metatable
    return true
  end
  parts:stamp(value, 1)
  for _, class in ipairs(classes) do parts.stamps[class] = nil end
  return classes, parts.stamps
end

-- A part that the value and its classes share would come back as two.
---@private
function Packer:encode_classes(classes, own)
  local bytes = encode(classes)
  if bytes ~= self.latest.bytes or not rawequal(classes[1], self.latest.first) then
    local parts = Parts.new(0)
    parts:stamp(classes, 1)
    self.latest = { bytes = bytes, first = classes[1], stamps = parts.stamps }
  end
  for part in next, own do
    if self.latest.stamps[part] then return nil end
  end
  return self.latest.bytes
end

local function may_hold_classes(value, whole)
  if #whole < LEAST_BYTES or #whole > MOST_BYTES then return false end
  local metatable = type(value) == "table" and debug.getmetatable(value)
  return metatable and not name_of(metatable) or whole:find(BYTECODE, 1, true)
end

---@private
function Packer:split(value, whole, known)
  if not may_hold_classes(value, whole) then return nil end
  local classes, own = self:find_classes(value, known)
  local bytes = classes[1] and self:encode_classes(classes, own)
  return bytes and { bytes = with_names(classes, encode, value), classes = bytes }
end

---Raises for a value that cannot be sent.
---@param value any
---@param known? table a metatable that is known to be a class
---@return mpilua.Packed
function Packer:pack(value, known)
  if IMMUTABLE[type(value)] then return value end
  if serial.isarray(value) then return serial.copy(value) end
  local whole = encode(value)
  local packed = self:split(value, whole, known) or { bytes = whole }
  if packed.classes and self.keeps_whole then packed.whole = whole end
  garbage.add(#whole)
  return packed
end

---Raises for a value that cannot be rebuilt.
---@param packed mpilua.Packed
---@return any
function Packer:unpack(packed)
  if type(packed) ~= "table" then return packed end
  if not packed.classes then return Packer.decode(packed.bytes) end
  local classes = self.rebuilt[packed.classes] or Packer.decode(packed.classes)
  self.rebuilt[packed.classes], self.held[classes[1]] = classes, classes
  return with_names(classes, Packer.decode, packed.bytes)
end

---Rebuilds a result from a checkpoint, where each has its own copy of its classes.
---@param whole string
---@return any
function Packer:restore(whole)
  local value = Packer.decode(whole)
  local packed = #whole >= LEAST_BYTES and self:split(value, whole)
  if packed then return self:unpack(packed) end
  return value
end

---Gives up the form that a checkpoint records.
---@param packed mpilua.Packed
---@return string
function Packer.take_whole(packed)
  if type(packed) ~= "table" then return encode(packed) end
  local whole = packed.whole or packed.bytes
  packed.whole = nil
  return whole
end

---About how many bytes it takes, without its classes.
---@param packed mpilua.Packed|mpilua.Failure
---@return integer
function Packer.size(packed)
  local kind = type(packed)
  if kind == "table" then return 100 + #(packed.bytes or packed.cause) end
  return kind == "string" and 16 + #packed or kind == "userdata" and 8 * packed.size or 16
end

return Packer
