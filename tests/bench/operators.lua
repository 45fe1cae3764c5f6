-- What operators cost on one rank: translated functions against calling them, and merging tables.
local mpi = require "mpilua"

-- The best of several rounds of processor time, in seconds a call.
local function measure(action)
  local best = math.huge
  for _ = 1, 7 do
    local start, calls = os.clock(), 0
    repeat
      for _ = 1, 4 do action() end
      calls = calls + 4
    until os.clock() - start > 0.02
    best = math.min(best, (os.clock() - start) / calls)
  end
  return best
end

local size = 32768

local function random_array(dtype)
  local array = mpi.zeros(dtype, size)
  for i = 1, size do array[i] = math.random(1000) * (math.random(2) == 1 and 1 or -1) end
  return array
end

local functions = {
  { "float64", "a + b" },
  { "float64", "math.abs(a) >= math.abs(b) and a or b" },
  { "float32", "math.abs(a) >= math.abs(b) and a or b" },
  { "int32", "math.abs(a) >= math.abs(b) and a or b" },
  { "float64", "math.max(a + b, 0)" },
  { "float64", "math.sqrt(a ^ 2 + b ^ 2)" },
  { "float64", "math.floor(a / b)" },
  { "int64", "(a * b) % 1000003" },
  { "float64", "math.max(a, b) + math.log(1 + math.exp(-math.abs(a - b) / 100))" },
}

print(("Nanoseconds an element, over %d elements"):format(size))
print(("%10s %10s"):format("translated", "called"))
for _, case in ipairs(functions) do
  local dtype, expression = table.unpack(case)
  local left, right = random_array(dtype), random_array(dtype)
  local times = {}
  -- A function that takes `...` is not translated.
  for index, parameters in ipairs { "a, b", "a, b, ..." } do
    local op = mpi.elementwise(load(("return function(%s) return %s end"):format(parameters,
      expression))())
    assert(op:translated(dtype) == (index == 1))
    times[index] = measure(function() op(left, right) end) / size * 1e9
  end
  print(("%10.2f %10.1f  %-8s %s"):format(times[1], times[2], dtype, expression))
end

local function larger(a, b) return math.abs(a) >= math.abs(b) and a or b end
local op = mpi.elementwise(larger)
print(("\n%8.1f microseconds to translate the second"):format(measure(function()
  for _ = 1, 100 do op:translated "float64" end
end) * 1e4))

local left, right = {}, {}
for i = 1, 10000 do left["word" .. i], right["word" .. i + 5000] = i, i end
print(("%8.1f microseconds for mpi.SUM on two counts of 10,000 words, half shared"):format(
  measure(function() mpi.SUM(left, right) end) * 1e6))
