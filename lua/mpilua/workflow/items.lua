-- The items of comm:map that are still to do, encoded once into a file in the root's memory. Ranks
-- of that host read what they draw from it, and the root reads for the others. A small file is
-- broadcast instead.
--
-- The file is a token, the batches, and for each task the place of its batch. A batch is a run of
-- items, encoded as one value. What items have in common, such as a class or a table of settings,
-- is repeated in each batch; so a batch grows until that is a small share of it.
local serial = require "mpilua.serial"
local garbage = require "mpilua.workflow.garbage"
local Packer = require "mpilua.workflow.packer"
local Parts = require "mpilua.workflow.parts"

local helpers = serial.internal

local PLACE = "<i8i8" -- the offset and the length of a batch
local PLACE_SIZE = string.packsize(PLACE)
local LEAST_BATCH, FRESH_PER_REPEATED, LEAST_PART = 4096, 8, 256
local MOST_BROADCAST = 1 << 20

---The root's items.
---@class (exact) mpilua.ItemSource
---@field items table
---@field count integer
---@field keys? string[]
---@field digests? integer[] if there are keys and a checkpoint
---@field indices? integer[] the item of each task, unless all are to do
---@field tasks integer

---Its lists count from the first task.
---@class (exact) mpilua.Batch
---@field first integer
---@field last integer
---@field items table
---@field indices? integer[]
---@field keys? string[]
---@field digests? integer[]

---How a rank gets at the file.
---@class (exact) mpilua.ItemAddress
---@field places integer their offset
---@field path string
---@field token string
---@field bytes? string the whole file, if it is small

---@class mpilua.Items
---@field address mpilua.ItemAddress
---@field journal any
local Items = {}
Items.__index = Items

local function must(result, message)
  return result or error("cannot keep the items in memory: " .. message, 0)
end

local function gather_batch(source, parts, first)
  local items, indices, keys, digests = {}, source.indices and {}, source.keys and {},
    source.digests and {}
  local task, fresh, repeated = first, 0, 0
  repeat
    local position, index = task - first + 1, indices and source.indices[task] or task
    local item = source.items[index]
    items[position] = item
    if indices then indices[position] = index end
    if keys then keys[position] = source.keys[index] end
    if digests then digests[position] = source.digests[index] end
    if math.type(item) then
      fresh = fresh + 8
    else
      local new, old = parts:stamp(item, first)
      fresh, repeated = fresh + new, repeated + old
    end
    task = task + 1
  until task > source.tasks or fresh >= LEAST_BATCH and fresh >= FRESH_PER_REPEATED * repeated
  return {
    first = first, last = task - 1,
    items = items, indices = indices, keys = keys, digests = digests,
  }
end

-- An item that cannot be sent is named by its path in the user's list.
local function encode_batch(batch)
  local ok, result = pcall(serial.encode, batch)
  if ok then return result end
  local by_index = {}
  for position, item in next, batch.items do
    by_index[batch.indices and batch.indices[position] or batch.first + position - 1] = item
  end
  serial.encode(by_index)
  error(result, 0)
end

---@param journal any not yet open
---@param source mpilua.ItemSource
---@return mpilua.Items
function Items.write(journal, source)
  local address = { path = must(journal:open_in_memory()), token = helpers.random_bytes() }
  must(journal:append(address.token))
  local parts, places, size, first = Parts.new(LEAST_PART), {}, #address.token, 1
  while first <= source.tasks do
    local batch = gather_batch(source, parts, first)
    local bytes = encode_batch(batch)
    must(journal:append(bytes))
    places[#places + 1] = string.pack(PLACE, size, #bytes):rep(batch.last - first + 1)
    size, first = size + #bytes, batch.last + 1
    garbage.add(#bytes)
  end
  for _, run in ipairs(places) do must(journal:append(run)) end
  address.places, size = size, size + PLACE_SIZE * source.tasks
  address.bytes = size <= MOST_BROADCAST and must(journal:read(size)) or nil
  return setmetatable({ address = address, journal = journal }, Items)
end

---The root's items as another rank sees them; nil if that rank cannot reach them.
---@param journal any not yet open
---@param address mpilua.ItemAddress
---@param is_near boolean whether the rank is on the root's host
---@return mpilua.Items?
function Items.open(journal, address, is_near)
  local is_reached = address.bytes or is_near and journal:open(address.path, "read")
    and journal:read(#address.token) == address.token
  return is_reached and setmetatable({ address = address, journal = journal }, Items) or nil
end

---@private
function Items:read(offset, count)
  local bytes = self.address.bytes
  return bytes and bytes:sub(offset + 1, offset + count) or must(self.journal:read(count, offset))
end

---The encoding of the batch that holds a task.
---@param task integer
---@return string
function Items:batch_of(task)
  local place = self:read(self.address.places + PLACE_SIZE * (task - 1), PLACE_SIZE)
  local offset, length = string.unpack(PLACE, place)
  return self:read(offset, length)
end

---@param bytes string
---@return mpilua.Batch
function Items.decode_batch(bytes)
  garbage.add(2 * #bytes) -- an earlier batch, and the copies of its items
  return Packer.decode(bytes)
end

return Items
