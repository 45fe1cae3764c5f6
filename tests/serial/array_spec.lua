-- Making, indexing, viewing and printing arrays.
local mpi = require "mpilua"
local expect = require "tests.support.expect"

local same, raises = expect.same, expect.raises

local RANGES = {
  { "int8", -128, 127 }, { "int16", -32768, 32767 }, { "int32", -(1 << 31), (1 << 31) - 1 },
  { "uint8", 0, 255 }, { "uint16", 0, 65535 }, { "uint32", 0, (1 << 32) - 1 },
}

local function matrix() return mpi.array("int32", { { 1, 2, 3 }, { 4, 5, 6 } }) end

describe("making an array", function()
  it("takes its shape from a nested list", function()
    local a = matrix()
    same({ "int32", { 2, 3 }, 6, 2 }, { a.dtype, a.shape, a.size, #a })
    same({ { 1, 2, 3 }, { 4, 5, 6 } }, a:totable())
    same({ 0 }, mpi.array("bool", {}).shape)
    same({ 2, 0 }, mpi.array("complex64", { {}, {} }).shape)
  end)

  it("takes arrays as rows, and converts them", function()
    local a = matrix()
    same({ { 4.0, 5.0, 6.0 }, { 0.5, 0.0, 0.0 }, { 1.0, 2.0, 3.0 } },
      mpi.array("float32", { a[2], { 0.5, 0, 0 }, a[1] }):totable())
    same(a:astype("int8"), mpi.array("int8", a))
    raises(function() mpi.array("int32", { a[1], a }) end, "list[2]", "int32[3]", "int32[2, 3]")
    raises(function() mpi.array("int32", { 1, a }) end, "list[2]")
  end)

  it("reads pairs and numbers as complex elements", function()
    same({ { 1.0, 2.0 }, { 3.0, 0.0 } }, mpi.array("complex128", { { 1, 2 }, 3 }):totable())
    same({ 2 }, mpi.array("complex64", { 1, 2 }).shape)
    same({ 1, 2 }, mpi.array("complex64", { { { 1, 2 }, { 3, 4 } } }).shape)
    raises(function() mpi.array("complex64", { { 1, 2, 3 } }) end, "list[1]", "{re, im}")
    raises(function() mpi.array("complex64", { { 1, "2" } }) end, "list[1]", "{re, im}")
  end)

  it("names the place where a list goes wrong", function()
    raises(function() mpi.array("int8", { { 1, 2 }, { 3 } }) end, "list[2]", "length 2")
    raises(function() mpi.array("int8", { { 1 }, 2 }) end, "list[2]", "expected a list")
    raises(function() mpi.array("int8", { { 1, 2 }, { 3, 300 } }) end, "list[2][2]", "300", "int8")
    raises(function() mpi.array("int8", { 1, nil, 3 }) end, "list[2]", "nil")
    raises(function() mpi.array("int8", { x = 1 }) end, "count from 1")
    raises(function() mpi.array("int8", { [0] = 1, 2 }) end, "count from 1")
    raises(function() mpi.array("int8", { 1, 2, [9] = 3 }) end, "without a gap")
    raises(function() mpi.array("int8", { { 1 }, { 2, x = 3 } }) end, "list[2]", "without a gap")
    raises(function() mpi.array("int8", { [1] = 1, [2] = 2, [6] = 6 }) end, "without a gap")
    for i = 1, 50 do
      local stray = { ["k" .. i] = 4, [1] = 1, [2] = 2 }
      raises(function() mpi.array("int8", stray) end, "without a gap")
    end
    raises(function() mpi.array("int8", table.pack(1, nil)) end, "without a gap")
    same({ 1, 2 }, mpi.array("int8", table.pack(1, 2)):totable())
    raises(function() mpi.array("int8", 5) end, "list or array expected")
    local cycle = {}
    cycle[1] = cycle
    raises(function() mpi.array("int8", cycle) end, "32 axes")
  end)

  it("makes zeros of any shape that fits", function()
    same({ { false }, { false } }, mpi.zeros("bool", 2, 1):totable())
    same(mpi.zeros("float32", 2, 0, 3), mpi.zeros("float32", { 2, 0, 3 }))
    same(1 << 62, #mpi.zeros("int8", 1 << 62, 0))
    raises(function() mpi.zeros("float64", 1 << 31, 1 << 31) end, "overflows")
    raises(function() mpi.zeros("int8", 1 << 32, 1 << 32, 0) end, "overflows")
    raises(function() mpi.zeros("int8", -1) end, "-1 is not a length")
    raises(function() mpi.zeros("int8", 2, 1.5) end, "1.5 is not a length")
    raises(function() mpi.zeros("int8") end, "1 to 32 axes")
    raises(function() mpi.zeros("double", 1) end, "'double'", "float64")
  end)

  it("goes to bytes and back", function()
    local bytes = string.pack("i2i2", -2, 258)
    same({ -2, 258 }, mpi.frombytes("int16", bytes):totable())
    same(bytes, mpi.array("int16", { -2, 258 }):tobytes())
    same("\0\1\1", mpi.frombytes("bool", "\0\1\200"):tobytes())
    raises(function() mpi.frombytes("int32", "abcde") end, "5 bytes", "int32")
  end)

  it("tells arrays from everything else", function()
    same(true, mpi.isarray(matrix()))
    for _, other in ipairs { {}, io.stdout, "", false } do same(false, mpi.isarray(other)) end
    raises(function() matrix().sum(io.stdout) end, "array expected")
  end)
end)

describe("an element", function()
  it("must fit an integer dtype", function()
    for _, range in ipairs(RANGES) do
      local dtype, low, high = table.unpack(range)
      local a = mpi.array(dtype, { low, high + 0.0 })
      for _, misfit in ipairs { low - 1, high + 1, 1.5, 0 / 0, math.huge, "1", true, {} } do
        raises(function() a[1] = misfit end, "does not fit", dtype)
      end
      same({ low, high }, a:totable())
    end
  end)

  it("of 64 bits is a Lua integer's bits", function()
    local list = { math.mininteger, -1, math.maxinteger }
    same(list, mpi.array("int64", list):totable())
    same(list, mpi.array("uint64", list):totable())
    raises(function() mpi.array("int64", { 2.0 ^ 63 }) end, "does not fit")
  end)

  it("rounds to a float dtype", function()
    same({ 16777216.0, math.huge, -0.0 }, mpi.array("float32", { 16777217, 1e39, -0.0 }):totable())
  end)

  it("of dtype bool is a boolean", function()
    same({ true, false }, mpi.array("bool", { true, false }):totable())
    raises(function() mpi.array("bool", { 1 }) end, "does not fit", "bool")
    raises(function() mpi.zeros("int8", 2)[1] = mpi.zeros("int8", 1) end, "an array int8[1] does")
  end)
end)

describe("indexing", function()
  it("ends with nil, so that ipairs works", function()
    local seen = {}
    for i, row in ipairs(matrix()) do
      for j, x in ipairs(row) do seen[#seen + 1] = i * 100 + j * 10 + x end
    end
    same({ 111, 122, 133, 214, 225, 236 }, seen)
    same(5, matrix()[2.0][2])
    same(nil, matrix().no_such_field)
  end)

  it("raises outside the array", function()
    local a = matrix()
    raises(function() return a[0] end, "index 0", "count from 1")
    raises(function() return a[math.mininteger] end, "outside")
    raises(function() return a[1.5] end, "1.5")
    raises(function() a[1][4] = 0 end, "index 4", "int32[3]")
    raises(function() a.size = 1 end, "must be an integer")
    raises(function() a:get(3, 1) end, "index 3", "axis 1")
    raises(function() a:set(1, 0, 9) end, "index 0", "axis 2")
    raises(function() a:get(1) end, "2 indices")
    raises(function() a:set(1, 1) end, "2 indices and a value")
    same(matrix(), a)
  end)

  it("stores elements and whole rows", function()
    local a = matrix()
    a:set(1, 3, 30)
    a[2] = a[1]
    a[1] = { 7, 8, 9 }
    a[1][2] = 80
    same({ { 7, 80, 9 }, { 1, 2, 30 } }, a:totable())
    same(30, a:get(2, 3))
    raises(function() a[1] = { 1, 2 } end, "int32[2]", "int32[3]")
  end)
end)

describe("a view", function()
  it("shares the elements", function()
    local a = matrix()
    a:slice(2, 2):fill(0)
    a:reshape(3, 2)[2][1] = 9
    a:reshape { 6 }:slice(6)[1] = 8
    same({ { 1, 2, 9 }, { 0, 0, 8 } }, a:totable())
  end)

  it("may be empty, but not outside", function()
    local a = matrix()
    same({ 0, 3 }, a:slice(1, 0).shape)
    same({ 0, 3 }, a:slice(3, 2).shape)
    same({ 5, 0 }, a:slice(3, 2):reshape(5, 0).shape)
    for _, range in ipairs { { 0, 1 }, { 1, 3 }, { 3, 1 }, { 4, 3 }, { math.mininteger, 0 } } do
      raises(function() a:slice(table.unpack(range)) end, "not a range")
    end
    raises(function() a:reshape(4, 2) end, "int32[2, 3]", "int32[4, 2]")
    raises(function() a:reshape(1 << 62, 1 << 62) end, "overflows")
  end)
end)

describe("==", function()
  it("compares dtype, shape and values", function()
    local a = matrix()
    same({ true, false, false, false, false },
      { a == matrix(), a == a:reshape(3, 2), a == a:astype("uint32"), a == a + 1, a == io.stdout })
  end)

  it("compares floats as Lua does", function()
    for _, dtype in ipairs { "float32", "float64", "complex64", "complex128" } do
      local a = mpi.zeros(dtype, 3000)
      same(true, a == -a)
      a[3000] = 0 / 0
      same(false, a == a:copy())
    end
  end)
end)

describe("tostring", function()
  it("shows a small array whole", function()
    same("int32[2, 3] {{1, 2, 3}, {4, 5, 6}}", tostring(matrix()))
    same("complex64[1] {{0.1, -2.0}}", tostring(mpi.array("complex64", { { 0.1, -2 } })))
    same("uint64[1] {18446744073709551615}", tostring(mpi.array("uint64", { -1 })))
    same("bool[2, 0] {{}, {}}", tostring(mpi.zeros("bool", 2, 0)))
  end)

  it("abridges a large one", function()
    local a = mpi.zeros("int8", 1000)
    a[1000] = 7
    same("int8[1000] {0, 0, 0, ..., 0, 0, 7}", tostring(a))
    assert.is_true(#tostring(mpi.zeros("int8", 4, 4, 4, 4, 4, 4, 4, 4)) < 1000)
    assert.is_true(#tostring(mpi.zeros("int8", 1 << 30, 1 << 30, 0)) < 1000)
  end)
end)

it("single elements behave the same with and without Lua's private layout", function()
  local use_internals = require("mpilua.serial").internal.use_internals
  local function outcomes()
    local seen = {}
    for _, dtype in ipairs { "float64", "int64", "int8", "complex64" } do
      local m = mpi.sequence(dtype, 1, 6):reshape(2, 3)
      for _, a in ipairs { m, m[2], m[1]:copy() } do
        for _, x in ipairs { 0, 1, 2, 3, 4, -1, 2.0, 2.5, 1 << 63, "1", "got", io.stdout } do
          for _, f in ipairs {
            function() return a[x] end, function() a[x] = x end, function() a[1] = x end,
            function() return a:get(x) end, function() return a:get(2, x) end,
            function() a:set(x, 7) end, function() a:set(x, 3, x) end,
            function() return a.get(x, 1) end, function() a.set(x, 1, 1) end, a.get, a.set,
          } do seen[#seen + 1] = { { pcall(f) }, a:copy() } end
        end
      end
    end
    return seen
  end
  local was_direct, direct = use_internals(), outcomes()
  use_internals(false)
  local ordinary = outcomes()
  use_internals(was_direct)
  same(ordinary, direct)
end)
