-- comm:exact_sum against Python's exact fractions and math.fsum.
local launch = require "tests.support.launch"
local python = require "tests.support.python"

-- Writes each case's terms as NUMBER.npy, and all their sums as sums.npy.
local MAKE_CASES = [=[
import math
from fractions import Fraction
random = np.random.default_rng(3)
big, tiny, half, inf, nan = np.finfo(float).max, 5e-324, 2.0**-53, math.inf, math.nan
ulp = big - np.nextafter(big, 0)

def spread(count, low, high):
    return np.ldexp(random.uniform(-1, 1, count), random.integers(low, high, count))

def cancelling(terms, rest): return np.concatenate([terms, -terms, rest])

short = [[], [0.0, -0.0], [0.1] * 10, [1e100, 1.0, -1e100], [tiny] * 3, [2.0**-1022, -tiny],
         [1, half], [1, half, tiny], [1 + 2 * half, half], [1, -half / 2, -tiny],
         [big, big, -big], [big, ulp / 2], [big, ulp / 2, -tiny], [big] * 5,
         [inf, 1.0], [inf, -big, -big], [inf, -inf], [nan, 1.0], [nan, inf]]
cases = [sign * np.array(terms) for terms in short for sign in (1.0, -1.0)]
cases += [cancelling(spread(3000, -1074, 1024), terms) for terms in cases]
cases += [spread(count, low, high) for count in (3, 50, 6000)
          for low, high in [(-1074, -1020), (-3, 3), (-60, 60), (-1074, 1024), (1000, 1018)]]
cases += [np.full(9000, x) for x in (2 - 2 * half, -big, 2.0**-1022 - tiny, inf, -inf, nan, 0.0)]
cases += [spread(6000, -149, 127).astype("f4"), np.array([2**53, 1, 0]), np.array([2**53, 1, 2])]
for name in "i1 i2 i4 i8 u1 u2 u4 u8".split():
    limits = np.iinfo(name)
    cases += [random.integers(limits.min, limits.max, 3000, name, True),
              np.full(3000, limits.min or limits.max, name)]

def exact(terms):
    odd = [x for x in terms if not math.isfinite(x)]
    if odd: return sum(odd)
    ratios = (x.as_integer_ratio() for x in terms)
    total = Fraction(sum(n * 2**1074 // d for n, d in ratios), 2**1074)
    try: return float(total)
    except OverflowError: return inf if total > 0 else -inf

sums, confirmed = [], 0
for number, terms in enumerate(cases, 1):
    np.save(str(number), terms)
    sums.append(exact(terms.tolist()))
    try:
        if terms.dtype.kind == "f" and math.isfinite(sums[-1]):
            assert math.fsum(terms) == sums[-1]
            confirmed += 1
    except OverflowError: pass  # fsum gives up on a partial sum that overflows
assert confirmed > 30
np.save("sums", sums)
]=]

local CHECK_CASES = [[
local mpi = require "mpilua"
local world = mpi.world
math.randomseed(world.size)

local function shuffle(list)
  for i = #list, 2, -1 do
    local j = math.random(i)
    list[i], list[j] = list[j], list[i]
  end
  return list
end

local function random_share(array)
  local cuts = { 0, #array }
  for i = 3, world.size + 1 do cuts[i] = math.random(0, #array) end
  table.sort(cuts)
  return array:slice(cuts[world.rank + 1] + 1, cuts[world.rank + 2])
end

local sums = mpi.load_npy("sums.npy")
for number, wanted in ipairs(sums) do
  local function check(got)
    assert(("%a"):format(got) == ("%a"):format(wanted) or got ~= got and wanted ~= wanted,
      ("case %d: wanted %a, got %a"):format(number, wanted, got))
  end
  local terms = mpi.load_npy(number .. ".npy")
  for _ = 1, 2 do
    check(world:exact_sum(random_share(terms)))
    if terms.dtype ~= "uint64" then check(world:exact_sum(random_share(terms):totable())) end
    terms:assign(shuffle(terms:totable()))
  end
end
if world.rank == 0 then print(#sums) end
]]

describe("exact_sum", function()
  local folder = launch.folder()
  setup(function() python(folder, MAKE_CASES) end)

  for _, ranks in ipairs { 1, 2, 5 } do
    it(("rounds correctly on %d ranks, in any order and split"):format(ranks), function()
      local job = launch.succeed { cwd = folder, ranks = ranks, script = CHECK_CASES }
      assert.equal("117\n", job.stdout)
    end)
  end
end)
