-- The bulk methods of arrays against NumPy's, in microseconds of processor time a call.
local mpi = require "mpilua"

-- Each is a Lua expression and the same in Python. `a` and `b` are float64, `k` is int32.
local WORKLOADS = {
  { "a + b", "a + b" },
  { "a * 2.5", "a * 2.5" },
  { "k / k", "k / k" },
  { "b:axpby(0.5, a)", "np.add(b, 0.5 * a, out=b)" },
  { "a:sum()", "a.sum()" },
  { "k:sum()", "k.sum()" },
  { "a:dot(b)", "np.vdot(a, b)" },
  { "a:max()", "a.max()" },
  { "a:astype('float32')", "a.astype('float32')" },
  { "a:astype('int32')", "a.astype('int32')" },
  { "a:transpose()", "a.T.copy()" },
  { "b:fill(1)", "b.fill(1)" },
  { "a == b", "np.array_equal(a, b)" },
}

local PEER = [[
import numpy as np, time, timeit
a, b, k = (np.ones((%d, %d), dtype) for dtype in ("f8", "f8", "i4"))
print(min(timeit.repeat(lambda: %s, timer=time.process_time, number=%d, repeat=5)))
]]

local function time_numpy(code, side, calls)
  local command = ("OPENBLAS_NUM_THREADS=1 \"$MPILUA_PYTHON\" - <<'END'\n%sEND")
    :format(PEER:format(side, side, code, calls))
  local pipe <close> = assert(io.popen(command))
  return assert(pipe:read("n"))
end

local function time_ours(code, side, calls)
  local function ones(dtype) return mpi.zeros(dtype, side, side):fill(1) end
  local run = assert(load("return " .. code, code, "t",
    { a = ones("float64"), b = ones("float64"), k = ones("int32") }))
  local best = math.huge
  for _ = 1, 5 do
    local start = os.clock()
    for _ = 1, calls do run() end
    best = math.min(best, os.clock() - start)
  end
  return best
end

for _, side in ipairs { 32, 128, 1024 } do
  local calls = math.min(5000, (1 << 24) // (side * side))
  print(("%-22s %10s %10s %8s"):format(side .. " x " .. side, "mpilua", "NumPy", "speed-up"))
  for _, workload in ipairs(WORKLOADS) do
    local ours, theirs = time_ours(workload[1], side, calls), time_numpy(workload[2], side, calls)
    print(("%-22s %10.2f %10.2f %8.2f")
      :format(workload[1], ours / calls * 1e6, theirs / calls * 1e6, theirs / ours))
  end
end
