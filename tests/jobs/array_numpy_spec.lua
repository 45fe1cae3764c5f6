-- The bulk methods against NumPy's, on random arrays of every dtype.
local launch = require "tests.support.launch"
local python = require "tests.support.python"

-- Writes the inputs and the wanted results, and a line of cases.txt for each: the name of the
-- inputs, a tolerance, and a Lua expression of `a` and `b`.
local MAKE_CASES = [[
random = np.random.default_rng(1)
names = """int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128
           bool""".split()
cases, results = open("cases.txt", "w"), open("results.bin", "wb")
np.seterr(all="ignore")

def sample(dtype, shape):
    if dtype.kind == "b": return random.random(shape) < 0.5
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    real, imaginary = random.normal(size=(2, *shape))
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)

def case(code, wanted, tolerance=0):
    wanted = np.atleast_1d(wanted)
    shape = ",".join(map(str, wanted.shape))
    print(inputs, wanted.dtype.name, shape, wanted.nbytes, tolerance, code, file=cases)
    results.write(wanted.tobytes())

def lua(indices): return "{" + ",".join(str(i + 1) for i in indices) + "}"

def regions():
    case("a:transpose()", a.T)
    order = random.permutation(a.ndim)
    case(f"a:transpose{lua(order)}", a.transpose(order))
    for _ in range(3):
        low, end = np.sort([random.integers(0, n + 1, 2) for n in a.shape]).T
        box, corners = tuple(map(slice, low, end)), f"{lua(low)}, {lua(end - 1)}"
        case(f"a:block({corners})", a[box])
        changed = b.copy()
        changed[box] = a[box]
        case(f"b:copy():set_block({lua(low)}, a:block({corners}))", changed)

def arithmetic():
    loose = 20 * float(np.finfo(a.dtype).eps) if a.dtype.kind == "c" else 0
    for code in ["a + b", "a - b", "-a", "a + 3", "3 - a", "a * 3"]: case(code, eval(code))
    for code in ["a * b", "a / b", "a / 3", "3 / a"]: case(code, eval(code), loose)
    case("a:copy():axpby(3, b)", 3 * b + a)
    case("a:copy():axpby(3, b, 5)", 3 * b + 5 * a)
    case("a:copy():fill(7)", np.full_like(a, 7))

def folds():
    wide = dict(b="int64", i="int64", u="uint64", f="float64", c="complex128")[a.dtype.kind]
    loose = 1e-11 if a.dtype.kind in "fc" else 0
    case(f"one('{wide}', a:sum())", a.astype(wide).sum(), loose)
    case(f"one('{wide}', a:dot(b))", (a.astype(wide) * b.astype(wide)).sum(), loose)
    if a.size and a.dtype.kind in "iuf":
        for name in "min", "max": case(f"one(a.dtype, a:{name}())", getattr(a, name)())

def conversions():
    for name in names:
        kind = np.dtype(name).kind
        if kind in "bc" or kind == "f" and a.dtype.kind != "c" or np.can_cast(a.dtype, name):
            case(f"a:astype'{name}'", a.astype(name))
        case(f"a:astype'bool':astype(a.dtype):astype'{name}'", (a != 0).astype(name))

for name in names:
    for number, shape in enumerate([(1,), (5003,), (67, 45), (5, 1, 33, 7), (3, 0, 2)]):
        inputs = f"{name}-{number}"
        a, b = sample(np.dtype(name), shape), sample(np.dtype(name), shape)
        np.save(inputs, [a, b])
        regions(), folds(), conversions()
        if name != "bool": arithmetic()
cases.close(), results.close()
]]

local CHECK_CASES = [[
local mpi = require "mpilua"
local results, checked = assert(io.open("results.bin", "rb")), 0

local function close(wanted, got, tolerance)
  local function parts(a) return mpi.frombytes("float64", a:astype("complex128"):tobytes()) end
  local function size(a) return a.size == 0 and 0 or math.max(parts(a):max(), -parts(a):min()) end
  return size(wanted - got) <= tolerance * size(wanted)
end

for line in io.lines("cases.txt") do
  local inputs, dtype, shape, bytes, tolerance, code = line:match(("(%S+) "):rep(5) .. "(.*)")
  local pair = mpi.load_npy(inputs .. ".npy")
  local wanted = mpi.frombytes(dtype, tonumber(bytes) > 0 and results:read(tonumber(bytes)) or "")
    :reshape(load("return " .. shape)())
  local got = assert(load("return " .. code, line, "t",
    { a = pair[1], b = pair[2], one = function(of, x) return mpi.array(of, { x }) end }))()
  assert(got == wanted or tolerance ~= "0" and close(wanted, got, tonumber(tolerance)),
    ("%s\nwanted %s\ngot    %s"):format(line, wanted, got))
  assert(pair == mpi.load_npy(inputs .. ".npy"), line .. " changed its input")
  checked = checked + 1
end
print(checked)
]]

describe("bulk methods", function()
  it("give what NumPy gives", function()
    local folder = launch.folder()
    python(folder, MAKE_CASES)
    local job = launch.succeed { cwd = folder, script = CHECK_CASES }
    assert.is_true(tonumber(job.stdout) > 2500)
  end)
end)
