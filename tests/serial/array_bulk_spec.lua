-- The edges of the bulk methods. tests/jobs/array_numpy_spec.lua compares their results at large.
local mpi = require "mpilua"
local expect = require "tests.support.expect"

local same, raises = expect.same, expect.raises
local NAN, INFINITY = 0 / 0, math.huge

local function sequence(dtype, count)
  local a = mpi.zeros(dtype, count)
  for i = 1, count do a[i] = i end
  return a
end

describe("arithmetic", function()
  it("wraps integers, and divides them as floats", function()
    local a = mpi.array("uint8", { 200, 3 })
    same({ 44, 103 }, (a + 100):totable())
    same({ 56, 253 }, (-a):totable())
    same({ 57, 254 }, (1 - a):totable())
    same({ 400.0, 6.0 }, (a / 0.5):totable())
    same({ INFINITY, INFINITY }, (a / (a - a)):totable())
    same({ 2.0 ^ 63 }, (mpi.array("uint64", { -1 }) / 2):totable())
    same({ math.mininteger }, (-mpi.array("int64", { math.mininteger })):totable())
  end)

  it("negates zeros", function()
    same({ -0.0, 0.0 }, (-mpi.array("float32", { 0.0, -0.0 })):totable())
    same({ { -0.0, -1.0 } }, (-mpi.array("complex128", { { 0, 1 } })):totable())
  end)

  it("takes real and complex numbers with a complex array", function()
    local a = mpi.array("complex128", { { 1, 2 } })
    same({ { 4.0, 2.0 } }, (a + 3):totable())
    same({ { -2.0, 1.0 } }, (a * { 0, 1 }):totable())
    same({ { 1.0, -2.0 } }, (5 / a):totable())
    same({ { INFINITY, 2.0 } }, (2 * mpi.array("complex64", { { INFINITY, 1 } })):totable())
    local large = mpi.array("complex128", { { 1e300, 2e300 } })
    same(true, large / large == mpi.array("complex128", { 1 }))
  end)

  it("refuses what does not match", function()
    local a = sequence("int32", 3)
    raises(function() return a + sequence("int32", 4) end, "'+'", "int32[3]", "int32[4]")
    raises(function() return a / sequence("int64", 3) end, "'/'", "int32[3]", "int64[3]")
    raises(function() return a * 0.5 end, "0.5", "int32")
    raises(function() return "1" - a end, "string")
    raises(function() return a + nil end, "nil")
    raises(function() return -mpi.zeros("bool", 1) end, "bool")
    raises(function() a:dot(a:reshape(3, 1)) end, "dot", "int32[3, 1]")
    raises(function() a:axpby(1, a:astype("int8")) end, "axpby", "int8[3]")
    raises(function() a:axpby(1, a, 0.5) end, "0.5")
    same(sequence("int32", 3), a)
  end)
end)

describe("sum, dot, min and max", function()
  it("accumulate in 64 bits", function()
    local a = mpi.zeros("int8", 100000):fill(-128)
    same(-12800000, a:sum())
    same(1638400000, a:dot(a))
    same(16777217.0, mpi.array("float32", { 16777216, 1 }):sum())
    same(2, mpi.array("bool", { true, false, true }):sum())
    same(math.mininteger, mpi.array("int64", { math.maxinteger, 1 }):sum())
  end)

  it("see every element at any length", function()
    for _, count in ipairs { 1, 2, 3, 7, 511, 512, 513, 1025, 5000 } do
      local a = sequence("int64", count)
      same({ count * (count + 1) // 2, 1, count }, { a:sum(), a:min(), a:max() })
    end
  end)

  it("order NaN, zeros and unsigned values", function()
    for _, place in ipairs { 1, 700, 3000 } do
      local a = mpi.zeros("float64", 3000)
      a[place] = -0.0
      same({ -0.0, 0.0 }, { a:min(), a:max() })
      a[place] = NAN
      same({ NAN, NAN }, { a:min(), a:max() })
    end
    local unsigned = mpi.array("uint64", { -1, 5 })
    same({ 5, -1 }, { unsigned:min(), unsigned:max() })
  end)

  it("give zero or an error for no elements", function()
    same(0, mpi.zeros("uint8", 0):sum())
    same(0.0, mpi.zeros("float32", 3, 0):sum())
    same({ 0.0, 0.0 }, mpi.zeros("complex64", 0):sum())
    raises(function() mpi.zeros("int8", 0):min() end, "empty")
    raises(function() mpi.zeros("complex64", 1):max() end, "no order")
  end)
end)

describe("astype", function()
  local function converts(from, value, to, result)
    same(result, mpi.array(from, { value }):astype(to)[1], from .. " to " .. to)
  end

  local function refuses(from, value, to)
    local a = mpi.zeros(from, 2000)
    a[1500] = value
    raises(function() a:astype(to) end, "element 1500", "does not fit", to)
  end

  it("keeps the value at the edge of each range, and refuses the next", function()
    for bits = 8, 32, 8 do
      for _, from in ipairs(bits == 24 and {} or { "int64", "float64" }) do
        local half, signed, unsigned = 1 << bits - 1, "int" .. bits, "uint" .. bits
        converts(from, -half, signed, -half)
        converts(from, half - 1, signed, half - 1)
        converts(from, 2 * half - 1, unsigned, 2 * half - 1)
        refuses(from, -half - 1, signed)
        refuses(from, half, signed)
        refuses(from, 2 * half, unsigned)
        refuses(from, -1, unsigned)
        refuses("uint64", -1, signed)
      end
    end
  end)

  it("goes by value between 64-bit types", function()
    converts("uint64", -1, "float64", 2.0 ^ 64)
    converts("float64", 2.0 ^ 63, "uint64", math.mininteger)
    converts("float64", -2.0 ^ 63, "int64", math.mininteger)
    converts("uint64", math.maxinteger, "int64", math.maxinteger)
    refuses("float64", 2.0 ^ 63, "int64")
    refuses("float64", 2.0 ^ 64, "uint64")
    refuses("float64", -1, "uint64")
    refuses("uint64", math.mininteger, "int64")
    refuses("int8", -1, "uint64")
  end)

  it("takes whole floats of any magnitude", function()
    for bit = 0, 62 do
      for _, whole in ipairs { 1 << bit, -(1 << bit), (1 << bit) - math.max(1, 1 << bit >> 53) } do
        converts("float64", whole, "int64", whole)
        if bit < 52 then refuses("float64", whole + 0.5, "int64") end
      end
    end
  end)

  it("rounds an integer to float32 only once", function()
    converts("int64", (1 << 60) + (1 << 36) + 1, "float32", 2.0 ^ 60 + 2.0 ^ 37)
  end)

  it("drops no fraction and no imaginary part", function()
    for _, misfit in ipairs { 0.5, NAN, INFINITY } do refuses("float32", misfit, "int32") end
    refuses("complex64", { 1, 1 }, "float64")
    converts("complex128", { 3, -0.0 }, "uint8", 3)
    converts("complex128", { 0, 2 }, "bool", true)
    converts("float64", NAN, "bool", true)
  end)
end)

describe("map", function()
  it("calls a function on each element", function()
    local a = sequence("int16", 4):reshape(2, 2)
    same(a * a, a:map(function(x) return x * x end))
    same({ { 0.5, 1.0 }, { 1.5, 2.0 } }, a:map(function(x) return x / 2 end, "float32"):totable())
    same(a + 1, a:map(setmetatable({}, { __call = function(_, x) return x + 1 end })))
  end)

  it("passes errors on, and names an element whose result does not fit", function()
    local a = sequence("uint8", 100)
    raises(function() a:map(function(x) return x * 3 end) end, "element 86", "258", "uint8")
    raises(function() a:map(function() error("mine") end) end, "mine")
    raises(function() a:map(5) end, "function expected")
  end)
end)

describe("a change in place", function()
  it("returns the array", function()
    local a = mpi.zeros("int8", 2)
    assert.is_true(rawequal(a, a:fill(1):assign({ 1, 2 }):set_block({ 1 }, a):axpby(1, a)))
  end)

  it("reads an overlapping source as it was", function()
    local changes = {
      function(to, from) to:assign(from) end,
      function(to, from) to:axpby(3, from, 2) end,
      function(to, from) to:set_block({ 1, 1 }, from) end,
      function(to, from) to:set_block({ 1, 2 }, from:reshape(6000, 1):slice(1, 3000)) end,
      function(to, from)
        from:block({ 1, 2 }, { 3000, 2 }, { out = to:reshape(6000, 1):slice(3001) })
      end,
    }
    for _, change in ipairs(changes) do
      for first = 1, 3 do
        local a = sequence("float64", 6004):reshape(3002, 2)
        local wanted = a:copy()
        change(wanted:slice(2, 3001), a:slice(first, first + 2999):copy())
        change(a:slice(2, 3001), a:slice(first, first + 2999))
        same(wanted, a)
      end
    end
  end)

  it("changes nothing when it fails", function()
    local a = sequence("int8", 3)
    raises(function() a:assign { 7, 8, 300 } end, "300")
    raises(function() a:assign(mpi.array("float64", { 7, 8, 0.5 })) end, "0.5")
    raises(function() a:assign { 7, 8 } end, "shapes differ")
    raises(function() a:fill(1.5) end, "1.5")
    raises(function() a:fill() end, "nil")
    same(sequence("int8", 3), a)
  end)
end)

describe("a block", function()
  local a = sequence("int32", 12):reshape(3, 4)

  it("lands in out", function()
    local out = mpi.zeros("int32", 3, 1)
    assert.is_true(rawequal(out, a:block({ 1, 4 }, { 3, 4 }, { out = out })))
    same({ { 4 }, { 8 }, { 12 } }, out:totable())
    raises(function() a:block({ 1, 1 }, { 1, 3 }, { out = out }) end, "int32[1, 3]", "int32[3, 1]")
    raises(function() a:block({ 1, 1 }, { 1, 3 }, { into = out }) end, "unknown option 'into'")
  end)

  it("may be empty, but not outside", function()
    same({ 0, 0 }, a:block({ 4, 5 }, { 3, 4 }).shape)
    raises(function() a:block({ 0, 1 }, { 1, 1 }) end, "0 to 1", "axis 1")
    raises(function() a:block({ 1, 1 }, { 1, 5 }) end, "1 to 5", "axis 2")
    raises(function() a:block({ 1 }, { 1, 1 }) end, "each axis")
    raises(function() a:set_block({ 3, 4 }, { { 1, 2 } }) end, "4 to 5", "axis 2")
    raises(function() a:set_block({ math.maxinteger, 1 }, { { 1 }, { 2 } }) end, "outside")
    raises(function() a:set_block({ 1, 1 }, { 1, 2 }) end, "as many axes")
  end)
end)

describe("transpose", function()
  it("needs each axis once", function()
    local a = mpi.zeros("int8", 2, 3)
    for _, axes in ipairs { { 1, 1 }, { 0, 1 }, { 2, 3 } } do
      raises(function() a:transpose(axes) end, "each of 1 to 2 once")
    end
    raises(function() a:transpose { 1, 2, 3 } end, "each axis")
  end)
end)
