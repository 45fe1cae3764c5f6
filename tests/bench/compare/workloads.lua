-- mpilua's side of the comparison; workloads.c and workloads.py do the same work the same way.
-- Runs the workload that is named, checks its result, and prints its samples on rank 0.
local mpi = require "mpilua"

local world, SUM = mpi.world, mpi.SUM
local rank, size = world.rank, world.size
local BATCHES, BATCH_SECONDS, IDLE_SECONDS = 3, 0.03, 0.5
local SMALL, LARGE, PERIOD = 1024, 1 << 20, 2003

local function element(owner, index)
  return (index * 7919 + owner * 104729) % PERIOD - 1001 + owner / 4
end

local function array_of(count, at)
  local list = {}
  for i = 1, PERIOD do list[i] = at(i - 1) end
  local bytes = mpi.array("float64", list):tobytes():rep(count // PERIOD + 1)
  return mpi.frombytes("float64", bytes:sub(1, 8 * count))
end

local function numbers(owner, count)
  return array_of(count, function(index) return element(owner, index) end)
end

local function record(owner) return { count = 1, total = owner + 0.5, name = "rank" .. owner } end

local function merge_records(a, b)
  return { count = a.count + b.count, total = a.total + b.total, name = b.name }
end

local function is_merged_up_to(last, result)
  return result.count == last + 1 and result.total == (last + 1) ^ 2 / 2
    and result.name == "rank" .. last
end

-- A workload returns `run(n)`, which makes `n` calls and returns the last result, and its check.
local workloads = {}

function workloads.scalar()
  local mine = rank + 0.5
  return function(n)
    local result
    for _ = 1, n do result = world:allreduce(mine, SUM) end
    return result
  end, function(result) return result == size ^ 2 / 2 end
end

function workloads.raw()
  local raw, mine, out = world.raw, mpi.array("float64", { rank + 0.5 }), mpi.zeros("float64", 1)
  return function(n)
    for _ = 1, n do raw:allreduce(mine, out, SUM) end
  end, function() return out[1] == size ^ 2 / 2 end
end

local function repeated(method, ...)
  local value, second, third = ...
  return function(n)
    local result
    for _ = 1, n do result = world[method](world, value, second, third) end
    return result
  end
end

function workloads.record_allreduce()
  return repeated("allreduce", record(rank), merge_records),
    function(result) return is_merged_up_to(size - 1, result) end
end

function workloads.record_scan()
  return repeated("scan", record(rank), merge_records),
    function(result) return is_merged_up_to(rank, result) end
end

function workloads.record_allgather()
  return repeated("allgather", record(rank)), function(result)
    return #result == size and result[1].total == 0.5 and result[size].name == "rank" .. size - 1
  end
end

local function is_same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not is_same(value, b[key]) then return false end
  end
  return #a == #b and getmetatable(a) == getmetatable(b)
end

local function bcast_list(count, make)
  local list = {}
  for i = 1, rank == 0 and count or 0 do list[i] = make(i - 1) end
  return repeated("bcast", list), function(result)
    for i = 1, count do
      if not is_same(make(i - 1), result[i]) then return false end
    end
    return #result == count
  end
end

function workloads.float_list()
  return bcast_list(100000, function(i) return i / 7 end)
end

function workloads.record_list()
  return bcast_list(10000, function(i)
    return { id = i, name = "item" .. i, weight = i / 7, active = i % 2 == 0 }
  end)
end

function workloads.mixed_list()
  return bcast_list(10000, function(i)
    local mixed = { id = i }
    for field = 0, 5 do
      if i * 37 >> field & 1 == 1 then
        local values = { i / 7, "text" .. i % 100, { i, field } }
        mixed["field" .. field + i % 7] = values[field % 3 + 1]
      end
    end
    return mixed
  end)
end

function workloads.tree_list()
  local function tree(depth, value)
    if depth == 0 then return { value = value } end
    local left, right = tree(depth - 1, 2 * value), tree(depth - 1, 2 * value + 1)
    return { value = value, left = left, right = right }
  end
  return bcast_list(10, function(i) return tree(9, i) end)
end

function workloads.string_list()
  return bcast_list(20000, function(i) return ("line %d "):format(i):rep(1 + i % 8) end)
end

function workloads.object_list()
  local Point = {}
  mpi.register("Point", Point)
  return bcast_list(10000, function(i) return setmetatable({ x = i / 7, y = i }, Point) end)
end

function workloads.array_list()
  return bcast_list(200, function(i) return numbers(i, 2125) end)
end

function workloads.word_counts()
  local counts = {}
  for i = 0, 4999 do counts["word" .. i], counts[("rank%dword%d"):format(rank, i)] = i + 1, 1 end
  return repeated("allreduce", counts, function(a, b)
    for word, count in pairs(b) do a[word] = (a[word] or 0) + count end
    return a
  end), function(result)
    local words, total = 0, 0
    for _, count in pairs(result) do words, total = words + 1, total + count end
    return words == 5000 * (size + 1) and total == size * (5000 * 5001 // 2 + 5000)
  end
end

local function allreduce_array(count, op, combine)
  local out = mpi.zeros("float64", count)
  return repeated("allreduce", numbers(rank, count), op, { out = out }), function()
    return out == array_of(count, function(index)
      local result = element(0, index)
      for owner = 1, size - 1 do result = combine(result, element(owner, index)) end
      return result
    end)
  end
end

local function add(a, b) return a + b end
local function larger_magnitude(a, b) return math.abs(a) >= math.abs(b) and a or b end

function workloads.allreduce_8k() return allreduce_array(SMALL, SUM, add) end
function workloads.allreduce_8m() return allreduce_array(LARGE, SUM, add) end

function workloads.elementwise_8m()
  return allreduce_array(LARGE, mpi.elementwise(larger_magnitude), larger_magnitude)
end

function workloads.bcast_8m()
  local data = numbers(rank, LARGE)
  return repeated("bcast", data, { out = data }), function() return data == numbers(0, LARGE) end
end

function workloads.allgatherv_8m()
  local out = mpi.zeros("float64", size * LARGE)
  return repeated("allgatherv", numbers(rank, LARGE), { out = out }), function()
    for owner = 0, size - 1 do
      if out:slice(owner * LARGE + 1, (owner + 1) * LARGE) ~= numbers(owner, LARGE) then
        return false
      end
    end
    return true
  end
end

-- One call is a round trip of rank 0's value.
local function pingpong(value, from)
  return function(n)
    local result
    for _ = 1, n do
      if rank == 0 then world:send(value, 1) end
      result = world:recv(from)
      if rank == 1 then world:send(result, 0) end
    end
    return result
  end
end

function workloads.pingpong()
  return pingpong(rank + 0.5, 1 - rank), function(result) return result == 0.5 end
end

function workloads.pingpong_8m()
  local out = mpi.zeros("float64", LARGE)
  return pingpong(numbers(rank, LARGE), { source = 1 - rank, out = out }),
    function() return out == numbers(0, LARGE) end
end

-- The slowest rank's seconds for `n` calls, and the last result.
local function timed(run, n)
  world:barrier()
  local start = mpi.wtime()
  local result = run(n)
  return world:allreduce(mpi.wtime() - start, mpi.MAX), result
end

local function report(sample)
  if rank == 0 then print(sample) end
end

local function measure(run, is_right)
  run(1)
  local n = 1
  while timed(run, n) < BATCH_SECONDS do n = 2 * n end
  for batch = 1, BATCHES do
    local seconds, result = timed(run, n)
    assert(batch < BATCHES or is_right(result), "wrong result")
    report(seconds / n * 1e6)
  end
end

local function measure_idle()
  world:barrier()
  local start, used = mpi.wtime(), os.clock()
  if rank == 1 then mpi.sleep(IDLE_SECONDS) end
  world:barrier()
  report(100 * (os.clock() - used) / (mpi.wtime() - start))
end

local function measure_memory()
  world:barrier()
  local status <close> = assert(io.open("/proc/self/status"))
  report(status:read("a"):match("VmHWM:%s*(%d+)") / 1024)
end

local others = {
  idle = measure_idle,
  memory = measure_memory,
  library = function() report(mpi.library_version:match("[^\n]*")) end,
}

if others[arg[1]] then others[arg[1]]() else measure(workloads[arg[1]]()) end
