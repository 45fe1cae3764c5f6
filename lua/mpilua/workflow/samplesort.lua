-- A stable sample sort: sort locally, cut at splitters drawn from a sample, exchange, merge, and
-- even out the blocks. Ties go by rank and then by position, so equal values spread like others.
-- Elements only ever move in slices, so an inconsistent order cannot lose or double one.
local mpi = require "mpilua"
local list = require "mpilua.workflow.list"
local step = require "mpilua.workflow.step"

local NAME = "sort"

-- Per rank. With 64, no rank receives much more than 1.3 times its share.
local FEWEST_SAMPLES, MOST_SAMPLES = 4, 64

---How to handle one kind of sequence. All kinds have `#` and are indexed from 1.
---@class (exact) mpilua.SortKind
---@field key fun(values: any, position: integer): any
---@field less fun(a: any, b: any): any on keys
---@field slice fun(values: any, first: integer, last: integer): any
---@field join fun(parts: any[]): any a new sequence; may empty `parts`
---@field sort fun(values: any, is_own: boolean): any changes `values` only if `is_own`

local function join_in_rank_order(parts, kind)
  local positions, ordered = {}, {}
  for position in next, parts do
    positions[#positions + 1] = position
  end
  table.sort(positions)
  for index, position in ipairs(positions) do
    ordered[index], parts[position] = parts[position], nil
  end
  return kind.join(ordered)
end

local function cut_into_blocks(values, kind, before, total, size)
  local parts, first = {}, 1
  while first <= #values do
    local owner = mpi.owner(total, size, before + first)
    local _, block_end = mpi.partition(total, size, owner)
    local last = math.min(block_end - before, #values)
    parts[owner + 1], first = kind.slice(values, first, last), last + 1
  end
  return parts
end

-- Gives each rank its block of the ranks' sequences laid end to end. What stays is not sent.
local function even_out(comm, values, kind, total)
  local before = comm:exscan(#values, mpi.SUM) or 0
  local parts = step.run(comm, NAME, cut_into_blocks, values, kind, before, total, comm.size)
  local own = parts[comm.rank + 1]
  parts[comm.rank + 1] = nil
  parts = comm:exchange(parts)
  parts[comm.rank + 1] = own
  return step.run(comm, NAME, join_in_rank_order, parts, kind)
end

-- Ranks start at different points of the stride; else like data would give them like samples.
local function take_samples(comm, values, kind, total)
  local wanted = math.max(FEWEST_SAMPLES, math.min(total // comm.size // comm.size, MOST_SAMPLES))
  local stride = math.max(1, total // (wanted * comm.size))
  local golden_fraction = (comm.rank + 1) * 0.6180339887498949 % 1
  local samples = {}
  for position = math.floor(golden_fraction * stride) + 1, #values, stride do
    local value = kind.key(values, position)
    samples[#samples + 1] = { value = value, rank = comm.rank, position = position }
  end
  return samples
end

local function choose_splitters(samples_by_rank, less)
  if not samples_by_rank then return nil end
  local size, samples = #samples_by_rank, list.join(samples_by_rank)
  list.sort(samples, function(a, b) return less(a.value, b.value) end)
  local splitters = {}
  for rank = 1, size - 1 do
    splitters[rank] = samples[(rank * #samples + size - 1) // size]
  end
  return splitters
end

-- How many of the sorted values go no later than the splitter; at least `low`.
local function count_up_to(splitter, values, low, rank, kind)
  if splitter.rank == rank then return math.max(low, splitter.position) end
  local high = #values
  while low < high do
    local middle = (low + high + 1) // 2
    local value = kind.key(values, middle)
    local is_later
    if rank < splitter.rank then
      is_later = kind.less(splitter.value, value)
    else
      is_later = not kind.less(value, splitter.value)
    end
    if is_later then high = middle - 1 else low = middle end
  end
  return low
end

local function cut_at_splitters(values, kind, splitters, rank)
  local parts, taken = {}, 0
  for position = 1, #splitters + 1 do
    local splitter = splitters[position]
    local last = splitter and count_up_to(splitter, values, taken, rank, kind) or #values
    if last > taken then parts[position] = kind.slice(values, taken + 1, last) end
    taken = last
  end
  return parts
end

local function sort_and_cut(comm, values, kind, total)
  -- A rank that holds far more than its share would keep all others waiting for its local sort.
  local is_skewed = comm:allreduce(#values, mpi.MAX) > 1.5 * total / comm.size + 1
  if is_skewed then values = even_out(comm, values, kind, total) end
  values = step.run(comm, NAME, kind.sort, values, is_skewed)
  local samples = comm:gather(take_samples(comm, values, kind, total))
  local splitters = comm:bcast(step.run(comm, NAME, choose_splitters, samples, kind.less))
  return step.run(comm, NAME, cut_at_splitters, values, kind, splitters, comm.rank)
end

local function merge(parts, kind)
  return kind.sort(join_in_rank_order(parts, kind), true)
end

---@param comm mpilua.Comm
---@param values any this rank's sequence, which is left unchanged
---@param kind mpilua.SortKind
---@return any block
return function(comm, values, kind)
  local total = comm:allreduce(#values, mpi.SUM)
  local parts = comm:exchange(sort_and_cut(comm, values, kind, total))
  return even_out(comm, step.run(comm, NAME, merge, parts, kind), kind, total)
end
