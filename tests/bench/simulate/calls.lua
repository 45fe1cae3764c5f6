-- Times one call of each kind on the simulated ranks, and checks its result and, against the cost
-- model, its messages. Prints a line for each: name, ranks, microseconds, messages.
local simulator = ...
local mpi = require "mpilua"
local world = mpi.world
local rank, size = world.rank, world.size

local rounds = math.ceil(math.log(size, 2))
local pass = size == 1 << rounds and rounds or 2 * rounds - 2
local KEYS = 16 -- that each rank has to sort

local function triangle(count) return count * (count + 1) // 2 end
local function add(a, b) return a + b end

-- Not commutative: the result says whether it was given adjacent runs of ranks, in order.
local function join(left, right)
  return { first = left.first, last = left.last + 1 == right.first and right.last or -2 }
end

-- This rank's part of the numbers from 0 up, which a prime scatters over all ranks.
local function scattered_keys()
  local keys = {}
  for index = 1, KEYS do keys[index] = (rank * KEYS + index) * 1000003 % (size * KEYS) end
  return keys
end

local function counts_up(list, first, count)
  for index = 1, count do
    if list[index] ~= first + index - 1 then return false end
  end
  return #list == count
end

-- `run` returns false if its result is wrong. `most` bounds the messages from any rank.
local calls = {
  { name = "MPI_Barrier", most = 0, run = simulator.barrier },
  { name = "MPI_Allreduce", most = 0, run = function()
    return simulator.sum(rank + 1) == triangle(size)
  end },
  { name = "barrier", most = pass, run = function() world:barrier() end },
  { name = "allreduce", most = pass, run = function()
    return world:allreduce(rank + 1.0, mpi.SUM) == triangle(size)
  end },
  { name = "allreduce_lua", most = pass + rounds, run = function()
    return world:allreduce(rank + 1, add) == triangle(size)
  end },
  { name = "scan_lua", most = 2 * pass + rounds, run = function()
    local run = world:scan({ first = rank, last = rank }, join)
    return run.first == 0 and run.last == rank
  end },
  { name = "allgather", most = 3 * pass, run = function()
    return counts_up(world:allgather(rank), 0, size)
  end },
  { name = "exchange", most = 2 * pass + 2, run = function()
    local below, above = (rank - 1) % size, (rank + 1) % size
    local received = world:exchange { [below + 1] = rank, [above + 1] = rank }
    return received[below + 1] == below and received[above + 1] == above
  end },
  { name = "try", most = 3 * pass, run = function()
    return select(2, world:try(add, rank, 1)) == rank + 1
  end },
  { name = "try_failing", most = 6 * pass + rounds, run = function()
    local succeeded, failure = world:try(function() assert(rank ~= size // 2, "as planned") end)
    return not succeeded and tostring(failure):find("as planned") ~= nil
  end },
  { name = "sort", most = 30 * pass + KEYS, run = function()
    return counts_up(world:sort(scattered_keys()), rank * KEYS, KEYS)
  end },
}

-- The first call also sets the communicator up. A barrier can be checked only if a rank is late.
world:barrier()
if rank == size - 1 then simulator.sleep_until(0.5) end
world:barrier()
assert(mpi.wtime() >= 0.5, "the barrier let a rank through early")

-- Each call has a simulated second to itself, and lasts until the last rank has returned.
for start, call in ipairs(calls) do
  simulator.sleep_until(start)
  local before = mpi.stats().messages
  local is_right = call.run() ~= false
  local seconds, messages = mpi.wtime() - start, mpi.stats().messages - before
  assert(is_right, ("%s is wrong on rank %d"):format(call.name, rank))
  assert(messages <= call.most, ("%s: %d messages on rank %d"):format(call.name, messages, rank))
  simulator.sleep_until(start + 0.5)
  seconds, messages = simulator.maximum(seconds), simulator.maximum(messages)
  if rank == 0 then print(("%s %d %.1f %d"):format(call.name, size, seconds * 1e6, messages)) end
end
if rank == 0 then print("finished") end
