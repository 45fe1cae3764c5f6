-- .npy files against real NumPy, in both directions.
local launch = require "tests.support.launch"
local python = require "tests.support.python"

local MAKE_FILES = [[
import itertools
random = np.random.default_rng(2)
codes = "i1 i2 i4 i8 u1 u2 u4 u8 f4 f8 c8 c16 b1".split()
shapes = [(), (0,), (7,), (2, 3), (11, 4, 3), (0, 5), (4, 0), (1, 9), (301, 37)]
kinds = itertools.product(codes, "<>", "CF")
with open("names.txt", "w") as names:
    for number, (code, byte_order, order) in enumerate(kinds):
        for place, shape in enumerate(shapes):
            if arg == "few" and (number + place) % 11: continue
            values = random.integers(0, 100, shape)
            if "c" in code: values = values + 1j * random.random(shape)
            a = np.array(values % 2 if code == "b1" else values, byte_order + code, order=order)
            with open(f"{number}-{place}.npy", "wb") as file:
                np.lib.format.write_array(file, a, version=((number + place) % 3 + 1, 0))
            print(f"{number}-{place}", file=names)
]]

-- Each NAME.out.npy must hold what NAME.npy does.
local CHECK_FILES = [[
names = open("names.txt").read().split()
for name in names:
    wanted, got = np.atleast_1d(np.load(name + ".npy")), np.load(name + ".out.npy")
    assert got.dtype == wanted.dtype.newbyteorder("=") and got.shape == wanted.shape, name
    assert got.tobytes() == wanted.astype(got.dtype).tobytes(), name
print(len(names))
]]

local function round_trip(amount, job)
  job.cwd = launch.folder()
  python(job.cwd, ("arg = %q\n"):format(amount) .. MAKE_FILES)
  launch.succeed(job)
  return tonumber((python(job.cwd, CHECK_FILES)))
end

local function with_header(text, rest)
  return "\x93NUMPY\1\0" .. string.pack("<s2", text) .. (rest or "")
end

local function with_shape(shape, rest)
  return with_header("{'descr': '<f8', 'fortran_order': False, 'shape': " .. shape .. "}", rest)
end

-- What loading each file prints: the array, or the error.
local function load_each(folder, names)
  return launch.lines(launch.succeed { cwd = folder, args = names, memory = 1000, script = [[
    for _, name in ipairs(arg) do print((select(2, pcall(require("mpilua").load_npy, name)))) end
  ]] }.stdout)
end

local function check_refusals(folder, cases)
  local names = {}
  for i, case in ipairs(cases) do
    names[i] = case.name or i .. ".npy"
    if case.bytes then launch.write(folder .. "/" .. names[i], case.bytes) end
  end
  local messages = load_each(folder, names)
  for i, case in ipairs(cases) do
    assert.matches("cannot load " .. names[i] .. ": ", messages[i], 1, true)
    assert.matches(case[1], messages[i], 1, true)
  end
end

describe("a .npy file", function()
  it("of any version, byte order and memory order loads, and saves for NumPy", function()
    assert.equal(468, round_trip("all", { script = [[
      local mpi = require "mpilua"
      for name in io.lines("names.txt") do
        mpi.load_npy(name .. ".npy"):save_npy(name .. ".out.npy")
      end
    ]] }))
  end)

  for _, ranks in ipairs { 2, 5 } do
    it(("loads and saves in blocks of rows on %d ranks"):format(ranks), function()
      assert.is_true(35 < round_trip("few", { ranks = ranks, script = [[
        local mpi = require "mpilua"
        local world = mpi.world
        for name in io.lines("names.txt") do
          local whole = mpi.load_npy(name .. ".npy")
          local rows, first, total = world:load_npy(name .. ".npy")
          local wanted_first, last = mpi.partition(#whole, world.size, world.rank)
          assert(first == wanted_first and total == #whole, name)
          assert(rows == whole:slice(first, last), name)
          world:save_npy(name .. ".out.npy", rows)
        end
      ]] }))
    end)
  end

  it("loads with a header as other writers space, order and pad it", function()
    local one = string.pack("<d", 1.5)
    local folder = launch.folder {
      a = with_header('{"shape":(1L,1L),"fortran_order":True,"descr":"<f8"}', one),
      b = with_shape("( 1 , )", one .. "more follows"),
      c = with_header("{'descr':'<f8','fortran_order':False,'shape':()}" .. (" "):rep(9000), one),
    }
    assert.same({ "float64[1, 1] {{1.5}}", "float64[1] {1.5}", "float64[1] {1.5}" },
      load_each(folder, { "a", "b", "c" }))
  end)

  it("that no array can hold is refused with the cause", function()
    local folder = launch.folder()
    python(folder, [[
np.save("objects", np.array([{}, 1], object))
np.save("records", np.zeros(2, [("x", "f4"), ("y", "i2")]))
np.save("wide", np.zeros(1, [(f"\u03b1{i}", "f4") for i in range(5000)]))
np.save("strings", ["ab"])
np.save("dates", np.array(["2020-01-01"], "M8[D]"))
np.save("half", np.zeros(1, "f2"))
np.savez("archive", a=[1])
]])
    os.execute("mkfifo " .. launch.quote(folder .. "/pipe"))
    check_refusals(folder, {
      { name = "objects.npy", "Python objects" }, { name = "records.npy", "records" },
      { name = "wide.npy", "records" }, { name = "strings.npy", "strings" },
      { name = "dates.npy", "dates" }, { name = "half.npy", "float16" },
      { name = "archive.npz", ".npz" }, { name = "missing.npy", "No such file" },
      { name = ".", "directory" }, { name = "pipe", "not a regular file" },
    })
  end)

  it("that is damaged is refused, before anything is allocated", function()
    local cases = {
      { bytes = "", "empty" }, { bytes = "1,2,3\n", "not a .npy file" },
      { bytes = "\x93NUMPY\4\0\0\0", "version 4.0" },
      { bytes = "\x93NUMPY\2\0\255\255\255\255{", "cut short" },
      { bytes = with_shape("(1000000000000,)", "12345678"), "8 of 8000000000000 bytes" },
      { bytes = with_shape("(4294967296, 4294967296)"), "overflows" },
      { bytes = with_shape("(18446744073709551616,)"), "overflows" },
      { bytes = with_shape("(-1,)"), "malformed" }, { bytes = with_shape("(1 2)"), "malformed" },
      { bytes = with_shape("(" .. ("1,"):rep(33) .. ")"), "32 axes" },
      { bytes = with_header("{'descr': '<f8'}"), "malformed" },
      { bytes = with_header("{'descr': '<f8"), "malformed" },
      { bytes = with_header("{'size': 1}"), "unknown key 'size'" },
    }
    local whole = with_shape("(2,)", string.pack("<dd", 1, 2))
    local sent = with_header("{'descr': '|i1', 'fortran_order': False, 'shape': (1,)}\n", "\1")
    cases[#cases + 1] = { bytes = sent:gsub("\n", "\r\n"), "line ends were converted" }
    for size = 1, #whole - 1 do cases[#cases + 1] = { bytes = whole:sub(1, size), "cut short" } end
    check_refusals(launch.folder(), cases)
  end)
end)
