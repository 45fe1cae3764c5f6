-- The file in which comm:map records results. docs/checkpoint-format.md describes its bytes.
local mpi = require "mpilua"
local helpers = require("mpilua.serial").internal
local fingerprint = require "mpilua.workflow.fingerprint"

local MAGIC, VERSION = "\x89mpilua-ckpt\r\n\x1a\n", 1
local IDENTITY = "<c16I4i8i8" -- magic, version, number of items, their fingerprint
local MARKER_SIZE, CHECKSUM_SIZE = 8, 4
local IDENTITY_SIZE = string.packsize(IDENTITY)
local HEADER_SIZE = IDENTITY_SIZE + MARKER_SIZE + CHECKSUM_SIZE
local RECORD_HEAD = "<i8i8" -- index, length of the result
local RECORD_HEAD_SIZE = string.packsize(RECORD_HEAD)

-- The ranks of a job that was just killed need a moment to go.
local LOCK_ATTEMPTS, LOCK_PAUSE = 40, 0.05

---@class mpilua.Checkpoint
---@field path string
---@field header string
---@field marker string begins every record
---@field journal any
local Checkpoint = {}
Checkpoint.__index = Checkpoint

local function seal(bytes)
  return bytes .. string.pack("<I4", helpers.checksum(bytes))
end

local function is_sealed(bytes, first, last)
  return helpers.checksum(bytes:sub(first, last)) == string.unpack("<I4", bytes, last + 1)
end

local function marker_of(header)
  return header:sub(IDENTITY_SIZE + 1, IDENTITY_SIZE + MARKER_SIZE)
end

local function must(result, message)
  return result or error(message, 0)
end

local function take_over(journal)
  for _ = 1, LOCK_ATTEMPTS do
    if journal:lock("exclusive") then return end
    mpi.sleep(LOCK_PAUSE)
  end
  error("another job is using it", 0)
end

-- True for an empty file too.
local function is_torn_header(header, identity)
  local known = math.min(#header, IDENTITY_SIZE)
  return #header < HEADER_SIZE and header:sub(1, known) == identity:sub(1, known)
end

local function check_header(header, identity)
  if header:sub(1, #MAGIC) ~= MAGIC then error("the file is not a checkpoint", 0) end
  if #header < HEADER_SIZE then error("its header is cut short", 0) end
  local _, version, count = string.unpack(IDENTITY, header)
  local _, _, expected_count = string.unpack(IDENTITY, identity)
  if version ~= VERSION then
    error(("it has format version %d; this mpilua reads version %d"):format(version, VERSION), 0)
  elseif not is_sealed(header, 1, HEADER_SIZE - CHECKSUM_SIZE) then
    error("its header is damaged", 0)
  elseif count ~= expected_count then
    error(("it was made for other items: %d of them, not %d"):format(count, expected_count), 0)
  elseif header:sub(1, IDENTITY_SIZE) ~= identity then
    error("it was made for other items: as many, but not the same", 0)
  end
end

-- The index, result and last byte of the record whose marker ends before `first`, if it is whole.
local function parse_record(bytes, first)
  local room = #bytes - first + 1 - RECORD_HEAD_SIZE - CHECKSUM_SIZE
  if room < 0 then return nil end
  local index, length, start = string.unpack(RECORD_HEAD, bytes, first)
  if length < 0 or length > room or not is_sealed(bytes, first, start + length - 1) then
    return nil
  end
  return index, bytes:sub(start, start + length - 1), start + length - 1 + CHECKSUM_SIZE
end

-- Ranks die one by one, so whole records may follow a torn one: the marker finds them.
local function parse_records(bytes, marker)
  local records, used, position = {}, HEADER_SIZE, HEADER_SIZE + 1
  while true do
    local found = bytes:find(marker, position, true)
    if not found then return records, used end
    local index, encoded, last = parse_record(bytes, found + MARKER_SIZE)
    if index and last then records[index], used = encoded, last end
    position = (last or found) + 1
  end
end

local function start_afresh(journal, identity)
  local header = seal(identity .. helpers.random_bytes())
  must(journal:truncate(0))
  must(journal:append(header))
  -- A crash of the host must not leave records behind a header that never reached the disk.
  must(journal:sync())
  return header, {}
end

local function read(journal, identity)
  local header = must(journal:read(HEADER_SIZE))
  if is_torn_header(header, identity) then return start_afresh(journal, identity) end
  check_header(header, identity)
  local bytes = must(journal:read(must(journal:size())))
  local records, used = parse_records(bytes, marker_of(header))
  if used < #bytes then must(journal:truncate(used)) end
  return header, records
end

local function new(journal, path, header)
  local self = { journal = journal, path = path, header = header, marker = marker_of(header) }
  return setmetatable(self, Checkpoint)
end

local function open(journal, path, items, count)
  local identity = string.pack(IDENTITY, MAGIC, VERSION, count, fingerprint(items, count))
  must(journal:open(path, true))
  take_over(journal)
  local header, records = read(journal, identity)
  journal:lock("shared")
  return new(journal, path, header), records
end

---Opens or starts the checkpoint for these items. Other jobs stay out until the journal is closed.
---@param journal any not yet open
---@param path string
---@param items table
---@param count integer
---@return mpilua.Checkpoint
---@return table<integer, string> records the encoded results it holds, by index
function Checkpoint.open(journal, path, items, count)
  local ok, result, records = pcall(open, journal, path, items, count)
  if not ok then error(("cannot use the checkpoint %s: %s"):format(path, result), 0) end
  return result, records
end

---Lets another rank of the same host append too. Nil if its `path` does not lead to that file.
---@param journal any not yet open
---@param path string
---@param header string as the rank that opened it found it
---@return mpilua.Checkpoint?
function Checkpoint.join(journal, path, header)
  local is_same_file = journal:open(path) and journal:read(HEADER_SIZE) == header
  return is_same_file and journal:lock("shared") and new(journal, path, header) or nil
end

---@private
function Checkpoint:check_written(ok, message)
  if not ok then error(("cannot write the checkpoint %s: %s"):format(self.path, message), 0) end
end

---Once this returns, the result survives the death of the process.
---@param index integer
---@param encoded string
function Checkpoint:record(index, encoded)
  local body = string.pack(RECORD_HEAD, index, #encoded) .. encoded
  self:check_written(self.journal:append(self.marker .. seal(body)))
end

---Waits for the disk. Network file systems report a full disk or quota only now.
function Checkpoint:sync()
  self:check_written(self.journal:sync())
end

return Checkpoint
