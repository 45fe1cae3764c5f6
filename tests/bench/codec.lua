-- mpi.copy against a round trip through Python's pickle, in CPU time.
local mpi = require "mpilua.serial"

local python = os.getenv "MPILUA_PYTHON" or "python3"
local binary = os.getenv "MPILUA_BINARY" or "mpilua"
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

local function record(i)
  return { id = i, name = "item" .. i, mass = i / 7, alive = i % 2 == 0 }
end

local workloads = {
  {
    name = "100,000 floats",
    repeats = 30,
    make = function() return list_of(100000, function(i) return i / 7 end) end,
    python = "[i / 7 for i in range(1, 100001)]",
  },
  {
    name = "100,000 integers",
    repeats = 30,
    make = function() return list_of(100000, function(i) return i * 7 end) end,
    python = "[i * 7 for i in range(1, 100001)]",
  },
  {
    name = "10,000 four-field records",
    repeats = 30,
    make = function() return list_of(10000, record) end,
    python = '[dict(id=i, name=f"item{i}", mass=i / 7, alive=i % 2 == 0) for i in range(1, 10001)]',
  },
  {
    name = "10,000 word counts",
    repeats = 60,
    make = function() return word_counts(10000) end,
    python = '{f"word{i}": i % 1000 for i in range(1, 10001)}',
  },
  {
    name = "a three-field record",
    repeats = 100000,
    make = function() return { count = 12, sum = 3.5, name = "left" } end,
    python = 'dict(count=12, sum=3.5, name="left")',
  },
}

-- Like pickle's, each timing gets a fresh process: this script again, given a workload's number.
if arg[1] then
  local workload = workloads[tonumber(arg[1])]
  local copy, value = mpi.copy, workload.make()
  for _ = 1, 3 do copy(value) end
  local start = os.clock()
  for _ = 1, workload.repeats do copy(value) end
  return print((os.clock() - start) / workload.repeats)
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

local function time_of(command, ...)
  local output <close> = assert(io.popen(command:format(...)))
  return assert(output:read "n", "a timing failed")
end

local function median(times)
  table.sort(times)
  return times[(#times + 1) // 2]
end

print(("%-26s %12s %12s %7s"):format("microseconds", "mpilua", "pickle", "ratio"))
for number, workload in ipairs(workloads) do
  local ours, theirs = {}, {}
  for round = 1, ROUNDS do
    ours[round] = time_of("'%s' '%s' %d", binary, arg[0], number)
    theirs[round] = time_of("'%s' -c '%s'", python,
      pickle_program:format(workload.python, workload.repeats))
  end
  local our, their = median(ours) * 1e6, median(theirs) * 1e6
  print(("%-26s %12.2f %12.2f %6.1fx"):format(workload.name, our, their, their / our))
end
