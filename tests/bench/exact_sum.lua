-- comm:exact_sum of 10 million float64 against a plain ordered loop in C, in processor time.
local mpi = require "mpilua"

local COUNT, ROUNDS = 10000000, 9

local function signed(low, high) return (math.random() - 0.5) * 2.0 ^ math.random(low, high) end

local KINDS = {
  { "all equal", function() return 0.1 end },
  { "uniform in [0, 1)", function() return math.random() end },
  { "both signs, 40 binades", function() return signed(0, 40) end },
  { "every exponent", function() return signed(-1074, 1000) end },
  { "half zeros", function() return math.random(0, 1) * math.random() end },
}

local program = os.tmpname()
assert(os.execute("${CC:-cc} -O3 tests/bench/exact_sum/ordered_sum.c -o " .. program))

local function time_plain_loop()
  local pipe <close> = assert(io.popen(program .. " " .. COUNT))
  return assert(pipe:read("n"))
end

local function median(times)
  table.sort(times)
  return times[(#times + 1) // 2]
end

math.randomseed(1)
print(("%-24s %10s %10s %6s"):format("terms", "exact ms", "plain ms", "ratio"))
for _, kind in ipairs(KINDS) do
  local terms = mpi.zeros("float64", COUNT):map(kind[2])
  local exact, plain = {}, {}
  for round = 1, ROUNDS do
    local start = os.clock()
    mpi.self:exact_sum(terms)
    exact[round] = os.clock() - start
    plain[round] = time_plain_loop()
  end
  local ours, theirs = median(exact), median(plain)
  print(("%-24s %10.1f %10.1f %6.2f"):format(kind[1], ours * 1e3, theirs * 1e3, ours / theirs))
end
os.remove(program)
