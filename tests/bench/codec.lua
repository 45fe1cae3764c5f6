-- Encoding plus decoding against Python's pickle, in one process each and in CPU time.
-- Usage: mpilua tests/bench/codec.lua [PYTHON]
local mpi = require "mpilua.serial"

local python = arg[1] or os.getenv "MPILUA_PYTHON" or "python3"
local ROUNDS = 7

local function list_of(count, make)
  local list = {}
  for i = 1, count do list[i] = make(i) end
  return list
end

local function word_counts(count)
  local counts = {}
  for i = 1, count do counts["word" .. i] = i % 1000 end
  return counts
end

local workloads = {
  {
    name = "100,000 floats",
    repeats = 30,
    value = list_of(100000, function(i) return i / 7 end),
    python = "[i / 7 for i in range(1, 100001)]",
  },
  {
    name = "100,000 integers",
    repeats = 30,
    value = list_of(100000, function(i) return i * 7 end),
    python = "[i * 7 for i in range(1, 100001)]",
  },
  {
    name = "10,000 four-field records",
    repeats = 30,
    value = list_of(10000, function(i)
      return { id = i, name = "item" .. i, mass = i / 7, alive = i % 2 == 0 }
    end),
    python = '[dict(id=i, name=f"item{i}", mass=i / 7, alive=i % 2 == 0) for i in range(1, 10001)]',
  },
  {
    name = "10,000 word counts",
    repeats = 60,
    value = word_counts(10000),
    python = '{f"word{i}": i % 1000 for i in range(1, 10001)}',
  },
  {
    name = "a three-field record",
    repeats = 100000,
    value = { count = 12, sum = 3.5, name = "left" },
    python = 'dict(count=12, sum=3.5, name="left")',
  },
}

local function time_copy(workload)
  local copy, value = mpi.copy, workload.value
  local start = os.clock()
  for _ = 1, workload.repeats do copy(value) end
  return (os.clock() - start) / workload.repeats
end

local pickle_program = [[
from pickle import dumps, loads
from time import process_time
def run(value, repeats):
    start = process_time()
    for _ in range(repeats): loads(dumps(value, 5))
    return (process_time() - start) / repeats
value = %s
run(value, 3)
print(run(value, %d))]]

local function time_pickle(workload)
  local program = pickle_program:format(workload.python, workload.repeats)
  local output <close> = assert(io.popen(("%s -c '%s'"):format(python, program)))
  return assert(output:read "n", "Python gave no time")
end

local function median(times)
  table.sort(times)
  return times[(#times + 1) // 2]
end

print(("%-26s %12s %12s %7s"):format("microseconds", "mpilua", "pickle", "ratio"))
for _, workload in ipairs(workloads) do
  local ours, theirs = {}, {}
  for round = 1, ROUNDS do
    ours[round], theirs[round] = time_copy(workload), time_pickle(workload)
  end
  local our, their = median(ours) * 1e6, median(theirs) * 1e6
  print(("%-26s %12.2f %12.2f %6.1fx"):format(workload.name, our, their, their / our))
  workload.value = nil
  collectgarbage()
end
