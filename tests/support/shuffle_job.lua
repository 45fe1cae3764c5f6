-- usage: mpirun -n N mpilua shuffle_job.lua CASE ENTRIES
--
-- Runs one case of comm:sort or comm:reduce_by_key on that many entries in all, checks the result,
-- and prints the seconds, the greatest CPU seconds of a rank, and the greatest growth of a rank's
-- peak memory in MiB. Without arguments it lists the cases.
local mpi = require "mpilua"
local memory = require "tests.support.memory"

local world = mpi.world
local total = math.tointeger(arg[2] or 0)
local first, last = mpi.partition(total, world.size, world.rank)

-- A permutation of 1..total, for any total that this prime does not divide.
local function shuffled(i)
  return i * 2654435761 % total + 1
end

local function own(make)
  local list = {}
  for i = first, last do list[#list + 1] = make(i) end
  return list
end

local function float_array(from, to, make)
  local array = mpi.zeros("float64", to - from + 1)
  for i = from, to do array[i - from + 1] = make(i) end
  return array
end

local function identity(i) return i end
local function seven() return 7 end
local function word(i) return ("%09d"):format(i) end

local function sorting(make_input, wanted, less)
  return function()
    local input = make_input()
    return function() return world:sort(input, less) end, function(block)
      assert(#block == last - first + 1)
      for i = first, last do assert(wanted(i) == block[i - first + 1]) end
    end
  end
end

local function reducing(key_of)
  return function()
    local map = {}
    for i = first, last do map[key_of(i)] = 1 end
    return function() return world:reduce_by_key(map, mpi.SUM) end, function(share)
      local sum = 0
      for _, count in pairs(share) do sum = sum + count end
      assert(world:allreduce(sum, mpi.SUM) == total)
    end
  end
end

local function on_one_rank()
  return float_array(1, world.rank == 0 and total or 0, shuffled)
end

local cases = {
  { "sort-array", sorting(function() return float_array(first, last, shuffled) end, identity) },
  { "sort-array-equal", sorting(function() return float_array(first, last, seven) end, seven) },
  { "sort-array-on-one-rank", sorting(on_one_rank, identity) },
  { "sort-integers", sorting(function() return own(shuffled) end, identity) },
  { "sort-strings", sorting(function() return own(function(i) return word(shuffled(i)) end) end,
    word) },
  { "sort-less", sorting(function() return own(shuffled) end, function(i) return total + 1 - i end,
    function(a, b) return a > b end) },
  { "sort-less-equal", sorting(function() return own(identity) end, identity, function() end) },
  { "keys-distinct", reducing(function(i) return i * 64 end) },
  { "keys-strings", reducing(word) },
  { "keys-same-on-all-ranks", reducing(function(i) return i - first end) },
}

local function measure(prepare)
  local run, check = prepare()
  collectgarbage()
  world:barrier()
  local before, start, cpu_start = memory.resident(), mpi.wtime(), os.clock()
  local result = run()
  local figures = { mpi.wtime() - start, os.clock() - cpu_start, memory.peak() - before }
  check(result)
  figures = world:reduce(figures, mpi.MAX)
  if figures then print(("%.2f %.2f %.0f"):format(table.unpack(figures))) end
end

for _, case in ipairs(cases) do
  if not arg[1] then print(case[1]) end
  if case[1] == arg[1] then measure(case[2]) end
end
