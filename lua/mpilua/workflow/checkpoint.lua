-- The file in which comm:map and comm:pool record results: its header, its lock, and what it is
-- for. docs/checkpoint-format.md describes its bytes.
local helpers = require("mpilua.serial").internal
local fingerprint = require "mpilua.workflow.fingerprint"
local garbage = require "mpilua.workflow.garbage"
local Packer = require "mpilua.workflow.packer"
local Records = require "mpilua.workflow.records"

local MAGIC, NEWEST_VERSION = "\x89mpilua-ckpt\r\n\x1a\n", 2
local IDENTITY = "<c16I4i8i8" -- magic, version, number of items or a kind, their fingerprint
local MARKER_SIZE, CHECKSUM_SIZE = 8, 4
local IDENTITY_SIZE = string.packsize(IDENTITY)
local HEADER_SIZE = IDENTITY_SIZE + MARKER_SIZE + CHECKSUM_SIZE
local KEYED_MAP, POOL = -1, -2
local KIND_NAMES = { [KEYED_MAP] = "a map with keys", [POOL] = "a pool" }

-- The ranks of a job that was just killed need a moment to go.
local LOCK_ATTEMPTS, LOCK_PAUSE = 40, 0.05

---@class mpilua.Checkpoint
---@field path string
---@field header string
---@field journal any
---@field records mpilua.Records
---@field offsets table<integer|string, integer> of the records that were there at the start
local Checkpoint = {}
Checkpoint.__index = Checkpoint

local function seal(bytes)
  return bytes .. string.pack("<I4", helpers.checksum(bytes))
end

local function must(result, message)
  return result or error(message, 0)
end

local function take_over(journal)
  for _ = 1, LOCK_ATTEMPTS do
    if journal:lock("exclusive") then return end
    require("mpilua").sleep(LOCK_PAUSE)
  end
  error("another job is using it", 0)
end

-- True for an empty file too.
local function is_torn_header(header, start)
  local known = math.min(#header, #start)
  return #header < HEADER_SIZE and header:sub(1, known) == start:sub(1, known)
end

local function check_header(header)
  if header:sub(1, #MAGIC) ~= MAGIC then error("the file is not a checkpoint", 0) end
  if #header < HEADER_SIZE then error("its header is cut short", 0) end
  local _, version = string.unpack(IDENTITY, header)
  if version < 1 or version > NEWEST_VERSION then
    error(("it has format version %d; this mpilua reads up to %d")
      :format(version, NEWEST_VERSION), 0)
  elseif header ~= seal(header:sub(1, -CHECKSUM_SIZE - 1)) then
    error(("its header, of format version %d, is damaged"):format(version), 0)
  end
end

local function check_identity(header, identity)
  local _, _, count = string.unpack(IDENTITY, header)
  local _, _, wanted = string.unpack(IDENTITY, identity)
  if KIND_NAMES[count] ~= KIND_NAMES[wanted] then
    local plain = "a map without keys"
    error(("it was made by %s, not %s")
      :format(KIND_NAMES[count] or plain, KIND_NAMES[wanted] or plain), 0)
  elseif count ~= wanted then
    error(("it was made for other items: %d of them, not %d"):format(count, wanted)
      .. "; with the option key, items may come and go", 0)
  elseif header:sub(1, IDENTITY_SIZE) ~= identity then
    error("it was made for other items: as many, but not the same", 0)
  end
end

local function start_afresh(journal, identity)
  local header = seal(identity .. helpers.random_bytes())
  must(journal:truncate(0))
  must(journal:append(header))
  -- A crash of the host must not leave records behind a header that never reached the disk.
  must(journal:sync())
  return header
end

local function new(journal, path, header)
  local _, _, count, _, marker = string.unpack(IDENTITY .. "c" .. MARKER_SIZE, header)
  local records = Records.new(journal, marker, count < 0)
  return setmetatable({
    journal = journal, path = path, header = header, records = records, offsets = {},
  }, Checkpoint)
end

local function open(journal, path, identify, ...)
  local identity = identify(...)
  must(journal:open(path, "create"))
  take_over(journal)
  local header = must(journal:read(HEADER_SIZE))
  if is_torn_header(header, identity) then header = start_afresh(journal, identity) end
  check_header(header)
  check_identity(header, identity)
  local self, size = new(journal, path, header), must(journal:size())
  local offsets, used = self.records:scan(HEADER_SIZE, size)
  if used < size then must(journal:truncate(used)) end
  journal:lock("shared")
  self.offsets = offsets
  return self
end

local function attempt(path, ok, ...)
  if not ok then error(("cannot use the checkpoint %s: %s"):format(path, (...)), 0) end
  return ...
end

-- Whatever format 1 can record is written in it.
local function identify_list(items, count)
  local fits, digest = pcall(fingerprint.of_list, items, count, false)
  if not fits then digest = fingerprint.of_list(items, count, true) end
  return string.pack(IDENTITY, MAGIC, fits and 1 or 2, count, digest)
end

local function identify_kind(kind)
  return string.pack(IDENTITY, MAGIC, 2, kind, 0)
end

---Opens or starts the checkpoint for these items. Other jobs stay out until the journal is closed.
---@param journal any not yet open
---@param path string
---@param items table
---@param count integer
---@return mpilua.Checkpoint
function Checkpoint.for_list(journal, path, items, count)
  return attempt(path, pcall(open, journal, path, identify_list, items, count))
end

---The same for items that have keys.
---@param journal any
---@param path string
---@param items table
---@param count integer
---@return mpilua.Checkpoint
---@return integer[] digests
function Checkpoint.for_keys(journal, path, items, count)
  local digests = attempt(path, pcall(fingerprint.of_each, items, count))
  return attempt(path, pcall(open, journal, path, identify_kind, KEYED_MAP)), digests
end

---The same for the tasks of a pool.
---@param journal any
---@param path string
---@return mpilua.Checkpoint
function Checkpoint.for_pool(journal, path)
  return attempt(path, pcall(open, journal, path, identify_kind, POOL))
end

---Lets another rank of the same host append too. Nil if its `path` does not lead to that file.
---@param journal any not yet open
---@param path string
---@param header string as the rank that opened it found it
---@return mpilua.Checkpoint?
function Checkpoint.join(journal, path, header)
  local is_same_file = journal:open(path, "append") and journal:read(HEADER_SIZE) == header
  return is_same_file and journal:lock("shared") and new(journal, path, header) or nil
end

---Opens any checkpoint without a lock, and never writes. Nil if it has no whole header yet.
---@param journal any not yet open
---@param path string
---@return mpilua.Checkpoint?
function Checkpoint.inspect(journal, path)
  must(journal:open(path, "read"))
  local header = must(journal:read(HEADER_SIZE))
  if is_torn_header(header, MAGIC) then return nil end
  check_header(header)
  local self = new(journal, path, header)
  self.offsets = self.records:scan(HEADER_SIZE, must(journal:size()))
  return self
end

---The result that an earlier run has recorded. One that cannot be rebuilt counts as missing.
---@param packer mpilua.Packer
---@param index integer
---@param key string?
---@param digest integer? goes with the key
---@return boolean found
---@return any result
function Checkpoint:restore(packer, index, key, digest)
  local offset = self.offsets[key or index]
  if not offset then return false end
  local records = self.records
  local ok, whole = pcall(records.result_at, records, offset, digest)
  if not ok then attempt(self.path, ok, whole) end
  if not whole then return false end
  return pcall(packer.restore, packer, whole)
end

---@private
function Checkpoint:check_written(ok, message)
  if not ok then error(("cannot write the checkpoint %s: %s"):format(self.path, message), 0) end
end

---Once this returns, the result survives the death of the process.
---@param packed mpilua.Packed
---@param index integer
---@param key string?
---@param digest integer? goes with the key
function Checkpoint:record(packed, index, key, digest)
  local bytes = self.records:frame(digest or index, key, Packer.take_whole(packed))
  self:check_written(self.journal:append(bytes))
  garbage.add(2 * #bytes)
end

---Waits for the disk. Network file systems report a full disk or quota only now.
function Checkpoint:sync()
  self:check_written(self.journal:sync())
end

return Checkpoint
