-- The records of a checkpoint: how one is framed, and how the whole ones are found in a file that a
-- killed job has left. It reads through a window, so a file of any size takes little memory.
local helpers = require("mpilua.serial").internal
local garbage = require "mpilua.workflow.garbage"

local checksum, find, sub, unpack = helpers.checksum, string.find, string.sub, string.unpack

local HEAD = "<i8i8" -- the index or the digest, and the length of the body
local MARKER_SIZE, HEAD_SIZE, LENGTH_SIZE, CHECKSUM_SIZE = 8, 16, 8, 4
local SCANNING_WINDOW, PICKING_WINDOW = 1 << 16, 1 << 11

---@class mpilua.Records
---@field journal any
---@field marker string begins every record
---@field is_keyed boolean whether a body begins with a key
---@field window string the bytes last read
---@field window_offset integer
---@field read_ahead integer
local Records = {}
Records.__index = Records

---@param journal any
---@param marker string
---@param is_keyed boolean
---@return mpilua.Records
function Records.new(journal, marker, is_keyed)
  return setmetatable({
    journal = journal, marker = marker, is_keyed = is_keyed, window = "", window_offset = 0,
    read_ahead = PICKING_WINDOW,
  }, Records)
end

---The bytes to append.
---@param number integer the item's index, or its digest if it has a key
---@param key string?
---@param result string
---@return string
function Records:frame(number, key, result)
  local label = self.is_keyed and key and string.pack("<s8", key) or ""
  local head = string.pack(HEAD, number, #label + #result) .. label
  return self.marker .. head .. result .. string.pack("<I4", checksum(result, checksum(head)))
end

---Makes the window hold these bytes, as far as the file has them. Returns their position in it.
---@private
function Records:cover(offset, count)
  local start = offset - self.window_offset
  if start >= 0 and start + count <= #self.window then return start + 1 end
  local bytes, message = self.journal:read(math.max(count, self.read_ahead), offset)
  garbage.add(2 * #self.window)
  self.window, self.window_offset = bytes or error(message, 0), offset
  return 1
end

---@private
function Records:read(offset, count)
  local start = self:cover(offset, count)
  if count == #self.window then return self.window end
  return sub(self.window, start, start + count - 1)
end

---The offset just past the next marker.
---@private
function Records:find_marker(offset)
  while true do
    local start = self:cover(offset, MARKER_SIZE)
    if #self.window < MARKER_SIZE then return nil end
    local _, last = find(self.window, self.marker, start, true)
    if last then return self.window_offset + last end
    offset = self.window_offset + #self.window - MARKER_SIZE + 1
  end
end

---The number and the key of the record whose head is at `offset`, and where its result lies.
---@private
function Records:read_head(offset, file_size)
  local start = self:cover(offset, HEAD_SIZE + LENGTH_SIZE)
  if #self.window < HEAD_SIZE + LENGTH_SIZE then return nil end
  local number, length, key_length = unpack("<i8i8i8", self.window, start)
  local body = offset + HEAD_SIZE
  if length < 0 or length > file_size - body - CHECKSUM_SIZE then return nil end
  if not self.is_keyed then return number, nil, body, length end
  if key_length < 0 or key_length > length - LENGTH_SIZE then return nil end
  local label_size = LENGTH_SIZE + key_length
  return number, self:read(body + LENGTH_SIZE, key_length), body + label_size, length - label_size
end

---@private
function Records:is_sealed(offset, stop)
  local sum = 0
  while stop - offset > SCANNING_WINDOW do
    sum, offset = checksum(self:read(offset, SCANNING_WINDOW), sum), offset + SCANNING_WINDOW
  end
  local start = self:cover(offset, stop - offset + CHECKSUM_SIZE)
  local window, seal = self.window, start + stop - offset
  if #window < seal + CHECKSUM_SIZE - 1 then return false end
  return checksum(sub(window, start, seal - 1), sum) == unpack("<I4", window, seal)
end

---Ranks die one by one, so whole records may follow a torn one: the marker finds them.
---@param first integer the offset of the first record
---@param file_size integer
---@return table<integer|string, integer> offsets of the last record of each index or key
---@return integer used where the last whole record ends
function Records:scan(first, file_size)
  local offsets, used = {}, first
  self.read_ahead = SCANNING_WINDOW
  local offset = self:find_marker(first)
  while offset do
    local number, key, start, length = self:read_head(offset, file_size)
    local is_whole = number and self:is_sealed(offset, start + length)
    if is_whole then offsets[key or number], used = offset, start + length + CHECKSUM_SIZE end
    offset = self:find_marker(is_whole and used or offset - MARKER_SIZE + 1)
  end
  self.read_ahead = PICKING_WINDOW
  return offsets, used
end

---The result in a record that `scan` has found; nil if it has another number than `wanted`.
---@param offset integer
---@param wanted? integer
---@return string?
function Records:result_at(offset, wanted)
  local number, _, start, length = self:read_head(offset, math.maxinteger)
  local result = number and number == (wanted or number) and self:read(start, length) or nil
  if #self.window > SCANNING_WINDOW then self.window = "" end
  return result
end

return Records
