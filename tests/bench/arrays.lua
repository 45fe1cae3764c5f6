-- usage: scripts/bench arrays [SIDE] [FILTER...]
--
-- The methods of arrays against NumPy's, on SIDE x SIDE elements (1024 by default) and one thread,
-- in microseconds of processor time a call. The two take turns, and the best batch of each counts.
local mpi = require "mpilua"

local ROUNDS, BATCHES, BATCH_SECONDS = 2, 6, 0.008

-- Each is a Lua expression, and the same in Python.
local WORKLOADS = {
  { "a + b", "a + b" },
  { "a * 2.5", "a * 2.5" },
  { "k / k", "k / k" },
  { "b:axpby(0.5, a)", "np.add(b, 0.5 * a, out=b)" },
  { "a:transpose()", "a.T.copy()" },
  { "c:fill(1)", "c.fill(1)" },
  { "x == y", "np.array_equal(x, y)" },
  { "a:sum()", "a.sum()" },
  { "k:sum()", "k.sum()" },
  { "i:sum()", "i.sum()" },
  { "mask:sum()", "mask.sum()" },
  { "a:dot(b)", "np.vdot(a, b)" },
  { "f:dot(g)", "np.vdot(f, g)" },
  { "a:max()", "a.max()" },
  { "f:max()", "f.max()" },
  { "k:max()", "k.max()" },
  { "i:max()", "i.max()" },
  { "a:astype('float32')", "a.astype('float32')" },
  { "whole:astype('int32')", "whole.astype('int32')" },
  { "whole:astype('int64')", "whole.astype('int64')" },
  { "f:astype('float64')", "f.astype('float64')" },
  { "k:astype('float64')", "k.astype('float64')" },
  { "i:astype('float64')", "i.astype('float64')" },
  { "i:astype('int32')", "i.astype('int32')" },
  { "mpi.sequence('int64', 1, n)", "np.arange(1, n + 1)" },
  { "mpi.sequence('float64', 1, n)", "np.arange(1.0, n + 1)" },
  { "mpi.sequence('float64', 0, 1, 1 / n)", "np.arange(0, 1, 1 / n)" },
  { "mpi.concat { a, b }", "np.concatenate([a, b])" },
  { "mpi.uniform('float64', n, { seed = 1 })", "random.random(n)" },
  { "mpi.normal('float64', n, { seed = 1 })", "random.standard_normal(n)" },
  { "a + row", "a + row" },
  { "a * column", "a * column" },
  { "tall - short", "tall - short" },
  { "tall * weights", "tall * weights" },
  { "a ^ 2", "a ** 2" },
  { "whole ^ 1.5", "whole ** 1.5" },
  { "a // 0.3", "a // 0.3" },
  { "a % 0.3", "a % 0.3" },
  { "i // 7", "i // 7" },
  { "k // 7", "k // 7" },
  { "i % 7", "i % 7" },
  { "k // k", "k // k" },
  { "mpi.map(length, a, b, c)", "np.sqrt(a * a + b * b + c * c)" },
  { "mpi.map(blend, a, b, c)", "a * b + (1 - a) * c" },
  { "mpi.map(multiply_add, a, b, c)", "a * b + c" },
  { "x:take(i)", "x.take(j)" },
  { "tall:take(few)", "tall.take(few0, axis=0)" },
  { "z:put(i, x)", "z.put(j, x)" },
  { "z:put(i, x, mpi.SUM)", "np.add.at(z, j, x)" },
  { "z:put(i, x, greater)", "greater.at(z, j, x)" },
  { "i:bincount(n)", "np.bincount(j, minlength=n)" },
  { "i:bincount(n, x)", "np.bincount(j, x, n)" },
  { "x:compress(mask)", "x.compress(mask)" },
  { "mask:nonzero()", "mask.nonzero()" },
  { "a:sum { axis = 1 }", "a.sum(axis=0)" },
  { "a:sum { axis = 2 }", "a.sum(axis=1)" },
  { "tall:sum { axis = 1 }", "tall.sum(axis=0)" },
  { "tall:sum { axis = 2 }", "tall.sum(axis=1)" },
  { "a:min { axis = 1 }", "a.min(axis=0)" },
  { "a:min { axis = 2 }", "a.min(axis=1)" },
  { "a:argmax()", "a.argmax()" },
  { "a:argmin { axis = 1 }", "a.argmin(axis=0)" },
  { "a:argmin { axis = 2 }", "a.argmin(axis=1)" },
  { "tall:argmin { axis = 2 }", "tall.argmin(axis=1)" },
  { "i:reduce(mpi.BXOR)", "np.bitwise_xor.reduce(i)" },
  { "x:reduce(greater)", "greater.reduce(x)" },
  { "x:scan(mpi.SUM)", "x.cumsum()" },
  { "x:scan(mpi.MAX)", "np.maximum.accumulate(x)" },
  { "x:scan(greater)", "greater.accumulate(x, dtype=object)" },
  { "a:scan(mpi.SUM)", "a.cumsum(axis=0)" },
  { "x:sorted()", "np.sort(x)" },
  { "i:sorted()", "np.sort(i)" },
  { "keys:sorted()", "np.sort(keys)" },
  { "x:argsort()", "x.argsort()" },
  { "i:argsort()", "i.argsort()" },
  { "ordered:searchsorted(x)", "ordered.searchsorted(x)" },
  { "x:unique()", "np.unique(x, return_inverse=True, return_counts=True)" },
  { "i:unique()", "np.unique(i, return_inverse=True, return_counts=True)" },
  { "mpi.self:quantiles(x, { 0.25, 0.5, 0.75 })", "np.quantile(x, [0.25, 0.5, 0.75])" },
  { "a:matmul(b)", "a @ b" },
  { "a:matmul(row)", "a @ row" },
}

local PEER = [[
import numpy as np, time, timeit
side, rounds, seconds = %d, %d, %f
n, random = side * side, np.random.default_rng(1)
a, b, c = random.standard_normal((3, side, side))
a, b, c = a.copy(), b.copy(), c.copy()
x = a.ravel()
y, z, ordered, f, g = x.copy(), x.copy(), np.sort(x), a.astype("f4"), b.astype("f4")
greater = np.frompyfunc(lambda p, q: p if p > q else q, 2, 1)
j = random.integers(0, n, n)
i, few0, mask = j + 1, j[:n // 8] // 8, x > 0
keys, whole = i.astype("i4"), i.astype("f8")
k, row, column = keys.reshape(side, side), b[0].copy(), b[1].reshape(side, 1).copy()
tall, short, weights = a.reshape(-1, 8), row[:8].copy(), y[:n // 8].reshape(-1, 1)
for code in %s:
    timer = timeit.Timer(code, timer=time.process_time, globals=globals())
    calls = 1 + int(seconds / timer.timeit(1))
    print(min(timer.repeat(rounds, calls)) / calls)
]]

local side = math.tointeger(tonumber(arg[1])) and tonumber(table.remove(arg, 1)) or 1024

local function make_inputs()
  local n = side * side
  local function normal(seed) return mpi.normal("float64", { side, side }, { seed = seed }) end
  local a, b = normal(1), normal(2)
  local x, i = a:reshape(n), mpi.uniform("int64", n, { seed = 1, low = 1, high = n })
  local keys, y = i:astype("int32"), x:copy()
  return {
    mpi = mpi, n = n, a = a, b = b, c = normal(3), x = x, y = y, z = x:copy(), i = i,
    ordered = x:sorted(), f = a:astype("float32"), g = b:astype("float32"),
    few = (i:slice(1, n // 8) + 7) // 8,
    mask = x:map(function(value) return value > 0 end, "bool"),
    keys = keys, whole = i:astype("float64"), k = keys:reshape(side, side),
    row = b[1]:copy(), column = b[2]:reshape(side, 1):copy(), tall = a:reshape(n // 8, 8),
    short = b[1]:slice(1, 8):copy(), weights = y:slice(1, n // 8):reshape(n // 8, 1),
    greater = mpi.elementwise(function(p, q) return p > q and p or q end),
    length = function(p, q, r) return math.sqrt(p * p + q * q + r * r) end,
    blend = function(p, q, r) return p * q + (1 - p) * r end,
    multiply_add = function(p, q, r) return p * q + r end,
  }
end

local function time_numpy(workloads)
  local codes = {}
  for index, workload in ipairs(workloads) do codes[index] = ("%q"):format(workload[2]) end
  local script = PEER:format(side, BATCHES, BATCH_SECONDS, "[" .. table.concat(codes, ",") .. "]")
  local pipe <close> =
    assert(io.popen(("OPENBLAS_NUM_THREADS=1 \"$MPILUA_PYTHON\" - <<'END'\n%sEND"):format(script)))
  for _, workload in ipairs(workloads) do
    workload.theirs = math.min(workload.theirs or math.huge, (assert(pipe:read("n"))))
  end
end

local function time_ours(workload, inputs)
  local run = assert(load("return " .. workload[1], workload[1], "t", inputs))
  local function batch(calls)
    local start = os.clock()
    for _ = 1, calls do run() end
    return (os.clock() - start) / calls
  end
  local calls = 1 + BATCH_SECONDS // math.max(batch(1), 1e-6)
  for _ = 1, BATCHES do workload.ours = math.min(workload.ours or math.huge, batch(calls)) end
end

local chosen = {}
for _, workload in ipairs(WORKLOADS) do
  local is_wanted = #arg == 0
  for _, filter in ipairs(arg) do
    if workload[1]:find(filter, 1, true) then is_wanted = true end
  end
  if is_wanted then chosen[#chosen + 1] = workload end
end

local inputs = make_inputs()
for _ = 1, ROUNDS do
  for _, workload in ipairs(chosen) do time_ours(workload, inputs) end
  time_numpy(chosen)
end
print(("%-44s %10s %10s %8s"):format(side .. " x " .. side, "mpilua", "NumPy", "speed-up"))
for _, w in ipairs(chosen) do
  print(("%-44s %10.1f %10.1f %8.2f"):format(w[1], w.ours * 1e6, w.theirs * 1e6, w.theirs / w.ours))
end
