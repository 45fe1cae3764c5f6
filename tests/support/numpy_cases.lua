-- Checks Lua expressions against what NumPy gives for the same arrays.
local launch = require "tests.support.launch"
local python = require "tests.support.python"

-- Every array goes to arrays.bin, with a line in cases.txt. `given(a=...)` names the inputs of the
-- cases that follow. A case without a tolerance must match in every bit but those of a NaN.
local PRELUDE = [[
random = np.random.default_rng(1)
names = """int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128
           bool""".split()
dtypes = list(map(np.dtype, names))
lines, arrays = open("cases.txt", "w"), open("arrays.bin", "wb")
np.seterr(all="ignore")

def write(role, array, text):
    shape = ",".join(map(str, array.shape)) or "scalar"
    print(role, array.dtype.name, shape, array.nbytes, text, file=lines, flush=True)
    arrays.write(array.tobytes()), arrays.flush()

def given(**inputs):
    globals().update(inputs)
    for name, array in inputs.items(): write("input", array, name)

made = 0
def case(code, wanted, tolerance=None):
    global made
    made += 1
    write(tolerance or "exact", np.asarray(wanted), code)

def sample(dtype, shape):
    if dtype.kind == "b": return random.random(shape) < 0.5
    if dtype.kind in "iu":
        return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
    real, imaginary = random.normal(size=(2, *shape))
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)

def edgy(dtype, shape):
    "A sample with many repeats, and the ends of the dtype."
    if dtype.kind in "bc": return sample(dtype, shape)
    edges = ([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1] if dtype.kind in "iu"
             else [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40])
    return random.choice(np.append(sample(dtype, (40,)), np.array(edges, dtype)), shape)

def widest(dtype):
    wide = dict(b="int64", i="int64", u="int64", f="float64", c="complex128")[dtype.kind]
    return dtype if dtype == "uint64" else np.dtype(wide)

def rounding(dtype, factor=1): return dtype.kind in "fc" and factor * float(np.finfo(dtype).eps)

def lua(indices): return "{" + ",".join(str(i + 1) for i in indices) + "}"
]]

local CHECK = [[
local mpi = require "mpilua"
local arrays, checked, originals = assert(io.open("arrays.bin", "rb")), 0, {}
local scope = setmetatable({ mpi = mpi }, { __index = _G })

local function parts(a) return mpi.frombytes("float64", a:astype("complex128"):tobytes()) end

local function agree(wanted, got, tolerance)
  if tostring(wanted):match("^.-%]") ~= tostring(got):match("^.-%]") then return false end
  if wanted:tobytes() == got:tobytes() then return true end
  if not wanted.dtype:find("^[fc]") then return false end
  local xs, ys, scale = parts(wanted):totable(), parts(got):totable(), 0
  for _, x in ipairs(xs) do scale = x - x == 0 and math.max(scale, math.abs(x)) or scale end
  for i, x in ipairs(xs) do
    local y = ys[i]
    local is_near = tolerance and (x == y or math.abs(x - y) <= tolerance * scale)
    if not (is_near or x == y and 1 / x == 1 / y or x ~= x and y ~= y) then return false end
  end
  return true
end

for line in io.lines("cases.txt") do
  local role, dtype, shape, bytes, text = line:match(("(%S+) "):rep(4) .. "(.*)")
  bytes = tonumber(bytes) > 0 and arrays:read(tonumber(bytes)) or ""
  local array = mpi.frombytes(dtype, bytes)
  if shape ~= "scalar" then array = array:reshape(load("return " .. shape)()) end
  if role == "input" then
    scope[text], originals[text] = array, bytes
  else
    local got = assert(load("return " .. text, line, "t", scope))()
    assert(mpi.isarray(got) == (shape ~= "scalar"), line)
    if shape == "scalar" then got = mpi.array(dtype, { got }) end
    if not agree(array, got, tonumber(role)) then
      error(("%s\nwanted %s\ngot    %s\nfor a = %s"):format(line, array, got, scope.a))
    end
    for name, original in pairs(originals) do
      assert(scope[name]:tobytes() == original, line .. " changed an input")
    end
    checked = checked + 1
  end
end
print(checked)
]]

-- Runs the Python text that makes the cases, and raises unless every one of them holds.
return function(cases)
  local folder = launch.folder()
  local made = python(folder, PRELUDE .. cases .. "print(made)")
  local checked = launch.succeed({ cwd = folder, script = CHECK }).stdout
  assert(checked == made and tonumber(made) > 0, checked)
end
