-- ranks: 2
-- What operators cost in an allreduce: translated functions against built-ins and against calling
-- them, and merging tables.
local mpi = require "mpilua"
local world = mpi.world

-- The best of several runs, in seconds.
local function measure(runs, action)
  local best = math.huge
  for _ = 1, runs do
    world:barrier()
    local start = mpi.wtime()
    action()
    best = math.min(best, mpi.wtime() - start)
  end
  return world:allreduce(best, mpi.MAX)
end

local function report(format, ...)
  if world.rank == 0 then print(format:format(...)) end
end

local size = 1 << 20

local function random_array(dtype)
  local array = mpi.zeros(dtype, size)
  for i = 1, size do array[i] = math.random(1000) * (math.random(2) == 1 and 1 or -1) end
  return array
end

local function compile(parameters, expression)
  local source = ("return function(%s) return %s end"):format(parameters, expression)
  return mpi.elementwise(load(source)())
end

local cases = {
  { "float64", "a + b" },
  { "float64", "math.abs(a) >= math.abs(b) and a or b" },
  { "float32", "math.abs(a) >= math.abs(b) and a or b" },
  { "int32", "math.abs(a) >= math.abs(b) and a or b" },
  { "float64", "math.sqrt(a ^ 2 + b ^ 2)" },
  { "int64", "a * b % 1000003" },
  { "float64", "math.max(a, b) + math.log(1 + math.exp(-math.abs(a - b)))" },
}

math.randomseed(world.rank)
report("Milliseconds for an allreduce of %d elements", size)
report("%10s %10s %10s", "mpi.SUM", "translated", "called")
for _, case in ipairs(cases) do
  local dtype, expression = table.unpack(case)
  local mine, options = random_array(dtype), { out = mpi.zeros(dtype, size) }
  local translated, called = compile("a, b", expression), compile("a, b, ...", expression)
  assert(translated:translated(dtype) and not called:translated(dtype))
  local function time(op, runs)
    return measure(runs, function() world:allreduce(mine, op, options) end) * 1e3
  end
  report("%10.2f %10.2f %10.1f  %-8s %s", time(mpi.SUM, 30), time(translated, 30), time(called, 3),
    dtype, expression)
end

local function add_counts(left, right)
  for word, count in pairs(right) do left[word] = (left[word] or 0) + count end
  return left
end

local counts = {}
for i = 1, 10000 do counts["word" .. i + 5000 * world.rank] = i end
report("\nMilliseconds for an allreduce of 10,000-word counts, half shared")
report("%10.2f mpi.SUM", measure(30, function() world:allreduce(counts, mpi.SUM) end) * 1e3)
report("%10.2f a Lua loop", measure(30, function() world:allreduce(counts, add_counts) end) * 1e3)
