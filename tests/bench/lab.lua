-- The CPU time of lab.simulate over 10,000 pretend ranks, with printing its trace; and
-- of lab.check and lab.verify on right operators, which is when they take longest.
local lab = require "mpilua.lab"
local ops = require "mpilua.ops"

local RANKS = 10000

local KINDS = {
  { "number", function(rank) return rank end, function(a, b) return a + b end },
  {
    "record",
    function(rank) return { n = 1, sum = rank, max = rank } end,
    function(a, b) return { n = a.n + b.n, sum = a.sum + b.sum, max = math.max(a.max, b.max) } end,
  },
}

print("call     value    operator calls   seconds")
for _, name in ipairs { "reduce", "scan", "exscan" } do
  for _, kind in ipairs(KINDS) do
    local label, make, op = table.unpack(kind)
    local values = {}
    for rank = 0, RANKS - 1 do values[rank + 1] = make(rank) end
    collectgarbage()
    local start = os.clock()
    local _, trace = lab.simulate(name, values, op)
    trace:text()
    print(("%-8s %-8s %14d %9.2f"):format(name, label, trace.calls, os.clock() - start))
  end
end

local function numbers(size)
  local list = {}
  for i = 1, size do list[i] = math.random() end
  return list
end

local function moments(size) return ops.moments_of(numbers(size)) end

local function time(label, call, ...)
  collectgarbage()
  local start = os.clock()
  call(...)
  print(("%-32s %9.2f"):format(label, os.clock() - start))
end

print("\nops.moments                        seconds")
time("check, with the identity", lab.check, ops.moments, moments, { identity = moments(0) })
for _, case in ipairs { { "a generator", numbers }, { "100,000 items", numbers(100000) } } do
  time("verify, " .. case[1], lab.verify, ops.moments,
    { data = case[2], of = ops.moments_of, expect = ops.moments_of })
end
