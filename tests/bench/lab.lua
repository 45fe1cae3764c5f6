-- The CPU time of lab.simulate over 10,000 pretend ranks, with printing its trace.
local lab = require "mpilua.lab"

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
