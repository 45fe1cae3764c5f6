-- The edges of the methods that go by index, by axis or by a function, and of those that make
-- arrays. tests/jobs/array_numpy_spec.lua compares their results at large.
local mpi = require "mpilua"
local expect = require "tests.support.expect"

local same, raises = expect.same, expect.raises
local NAN, INFINITY = 0 / 0, math.huge

local function count(dtype, last) return mpi.sequence(dtype, 1, last) end
local function integers(list) return mpi.array("int64", list) end

describe("mpi.sequence", function()
  it("counts as a for loop does", function()
    local top, bottom = math.maxinteger, math.mininteger
    for _, case in ipairs {
      { 1, 5, 1 }, { 5, 1, -2 }, { 1, 0, 1 }, { 0, 1, -1 }, { 1, 3.7, 1 }, { 3, -0.5, -1 },
      { top - 3, top, 2 }, { top - 1, 1e300, 1 }, { bottom, top, top }, { top, bottom, bottom },
      { 1, -1e300, 1 }, { 0, 1, 0.1 }, { 0, 0.3, 0.1 }, { 1, 0, -0.001 }, { 0, 70, 0.07 },
      { 1.0, 1024, 1 }, { 2.5, 1, 1 }, { 0, 0.7, 0.1 }, { 0, 2, 0.1 },
      { -3, 5, 1 / 3001 }, { 2 ^ 52 + 1, 2 ^ 52 + 9000, 2.5 }, { 2 ^ 52 + 9001, 2 ^ 52 - 9, -1.5 },
    } do
      local wanted = {}
      for x = case[1], case[2], case[3] do wanted[#wanted + 1] = x end
      local dtype = math.type(case[1] + case[3]) == "float" and "float64" or "int64"
      same(wanted, mpi.sequence(dtype, table.unpack(case)):totable(), table.concat(case, ", "))
    end
    same({ 254, 255 }, mpi.sequence("uint8", 254.0, 255):totable())
  end)

  it("refuses what has no end or does not fit", function()
    raises(function() mpi.sequence("int8", 1, 200) end, "element 128", "int8")
    raises(function() mpi.sequence("int32", 0, 1, 0.5) end, "element 2", "0.5")
    raises(function() mpi.sequence("int64", 1, 2, 0) end, "zero")
    raises(function() mpi.sequence("int64", 1) end, "number expected")
    raises(function() mpi.sequence("float64", 1, NAN) end, "not finite")
    raises(function() mpi.sequence("int64", math.mininteger, math.maxinteger) end, "overflows")
    raises(function() mpi.sequence("float64", -1e308, 1e308) end, "overflows")
    raises(function() mpi.sequence("float64", 1e16, 1e16 + 100, 0.5) end, "no end")
  end)
end)

describe("mpi.concat", function()
  it("joins an array without rows to anything", function()
    local none, m = mpi.zeros("bool", 0), count("int8", 4):reshape(2, 2)
    same(m, mpi.concat { none, m, none })
    same(none, mpi.concat { none, m:slice(1, 0) })
  end)

  it("names what does not join", function()
    local a = count("int8", 4)
    raises(function() mpi.concat { a, a:astype("int16") } end, "entry 2", "int16[4]", "int8[4]")
    raises(function() mpi.concat { a, a:reshape(2, 2) } end, "entry 2", "int8[2, 2]")
    raises(function() mpi.concat { a, { 1 } } end, "entry 2", "table")
    raises(function() mpi.concat { [0] = a, a } end, "count from 1")
    raises(function() mpi.concat {} end, "empty")
    raises(function() mpi.concat(a, a) end, "list of arrays")
    raises(function() mpi.concat({ a, a }, 2) end, "first axis")
    local tall = mpi.zeros("int8", math.maxinteger, 0)
    raises(function() mpi.concat { tall, tall, tall } end, "overflows")
  end)
end)

describe("random arrays", function()
  it("join to one array, however they are cut", function()
    for _, draw in ipairs { mpi.uniform, mpi.normal } do
      local blocks = {}
      for part = 0, 6 do
        local first, last = mpi.partition(703, 7, part)
        local options = { seed = 9, offset = 3 * (first - 1) }
        blocks[part + 1] = draw("float64", { last - first + 1, 3 }, options)
      end
      same(draw("float64", { 703, 3 }, { seed = 9 }), mpi.concat(blocks))
    end
  end)

  it("keep their streams to the last bit", function()
    same(0x1.86a939b81221ep+15, mpi.self:exact_sum(mpi.uniform("float64", 100000, { seed = 1 })))
    same(-0x1.4e9637490509bp+6, mpi.self:exact_sum(mpi.normal("float64", 100000, { seed = 1 })))
  end)

  it("stay below high, even where rounding would reach it", function()
    local draws = mpi.uniform("float32", 100, { seed = 1, low = 1, high = 1 + 2 ^ -23 })
    same({ 1.0, 1.0 }, { draws:min(), draws:max() })
  end)

  it("refuse bad options", function()
    raises(function() mpi.uniform("float64", 3) end, "seed")
    raises(function() mpi.normal("float64", 3, 4, { seed = 1 }) end, "one length or a list")
    raises(function() mpi.normal("float64", 3, { seed = 0.5 }) end, "'seed'")
    raises(function() mpi.normal("float64", 3, { seed = 1, offset = -1 }) end, "negative")
    raises(function() mpi.normal("float64", 3, { seed = 1, low = 0 }) end, "unknown option 'low'")
    raises(function() mpi.normal("int32", 3, { seed = 1 }) end, "float dtype")
    raises(function() mpi.uniform("int8", 3, { seed = 1 }) end, "'low' and 'high'")
    raises(function() mpi.uniform("int8", 3, { seed = 1, low = 0, high = 200 }) end, "200")
    raises(function() mpi.uniform("int8", 3, { seed = 1, low = 1, high = -1 }) end, "above")
    raises(function() mpi.uniform("float64", 3, { seed = 1, high = INFINITY }) end, "not finite")
  end)
end)

describe("//, % and ^", function()
  it("are Lua's own, on both sides of where integers are divided as floats", function()
    local values = { 1, 2, 3, 7, 49, math.maxinteger }
    for bit = 46, 54 do table.move({ (1 << bit) - 1, 1 << bit }, 1, 2, #values + 1, values) end
    for i = 1, #values do values[#values + 1] = -values[i] end
    values[#values + 1] = math.mininteger
    for _, b in ipairs(values) do
      for _, x in ipairs(values) do
        for _, a in ipairs { x, x - x % b, x - x % b - 1 } do
          local left, right = integers { a, a }, integers { b, b }
          same({ a // b, a // b, a % b, a % b },
            { (left // b)[1], (left // right)[1], (left % b)[1], (left % right)[1] })
        end
      end
    end
    local floats = { 0.0, -0.0, 0.1, 1.0, 2.0, -7.5, 1e300, 5e-324, INFINITY, -INFINITY, NAN }
    for _, a in ipairs(floats) do
      for _, b in ipairs(floats) do
        local array = mpi.array("float64", { a })
        same({ a // b, a % b, a ^ b }, { (array // b)[1], (array % b)[1], (array ^ b)[1] })
      end
    end
    same({ 2.0, 4.0 }, (2 ^ count("int8", 2)):totable())
    same({ -128 }, (mpi.array("int8", { -128 }) // -1):totable())
  end)

  it("are left to an object on the right that has them, as is <", function()
    local function left_size(left) return left.size end
    local a, object = count("int8", 3), setmetatable({}, {
      __pow = left_size, __idiv = left_size, __mod = left_size, __lt = left_size, __le = left_size,
    })
    same({ 3, 3, 3, true, true }, { a ^ object, a // object, a % object, a < object, a <= object })
  end)

  it("refuse an integer zero as the divisor, and complex numbers", function()
    local a = count("int16", 5000)
    raises(function() return a // 0 end, "'//'", "zero")
    raises(function() return 1 % (a - 4999) end, "'%'", "zero")
    raises(function() return a:astype("complex64") // 2 end, "complex")
  end)
end)

describe("a near miss", function()
  local a = count("int32", 20)

  it("is told the way forward, with the file and line", function()
    local here = "array_methods_spec.lua:"
    raises(function() return a * 0.5 end, here, "astype")
    raises(function() return a + a:astype("int8") end, here, "astype")
    raises(function() return math.max(a, a) end, here, "mpi.MAX")
    raises(function() return a < 3 end, here, "mask")
    raises(function() return a >= 3 end, here, "mask")
    raises(function() a:map(math.sqrt) end, here, "element 2", "dtype of its result")
    raises(function() a:map(math.max, a) end, here, "mpi.map")
    raises(function() a:reshape(4, 5):dot(a:reshape(5, 4)) end, here, "matmul")
    local halved = mpi.elementwise(function(x, y) return x / y / 2 end)
    raises(function() halved(a, a) end, here, "0.5", "astype")
  end)

  it("is not mended by broadcasting in a reduction", function()
    raises(function() mpi.SUM(a, a:slice(1, 1)) end, "int32[20]", "int32[1]")
    raises(function() a:slice(1, 1):axpby(1, a) end, "int32[20]", "int32[1]")
    raises(function() mpi.MINLOC({ a, 1 }, { a, 2 }) end, "the value is an array")
  end)
end)

describe("mpi.map", function()
  local function add(x, y) return x + y end

  it("has the dtype of the first array, unless told", function()
    local a = count("int8", 20)
    same(a + 1, mpi.map(add, 1, a))
    same(a:astype("float32") + 0.5, mpi.map(add, a, 0.5, { dtype = "float32" }))
    local out = mpi.zeros("float64", 20)
    assert.is_true(rawequal(out, mpi.map(add, a, 0.5, { out = out })))
    same(20.5, out[20])
    same({ { 2.0, 1.0 } }, mpi.map(function(z, x) return { z[2], x } end,
      mpi.array("complex64", { { 1, 2 } }), 1):totable())
  end)

  it("reads an input that overlaps out as it was", function()
    for _, f in ipairs { add, function(...) return add(...) end } do
      for first = 1, 3 do
        local a = count("float64", 3002)
        local out, input = a:slice(2, 3001), a:slice(first, first + 2999)
        local wanted = input + a:slice(2, 2)
        same(wanted, mpi.map(f, input, a:slice(2, 2), { out = out }))
      end
    end
  end)

  it("goes on by calls from the element at which the steps stop", function()
    local rows, columns = count("int32", 900):reshape(900, 1), count("int32", 3)
    raises(function()
      mpi.map(function(x, y) return x * y < 2000 and x or error("too large") end, rows, columns)
    end, "too large")
    raises(function() mpi.map(add, rows, columns, { dtype = "uint8" }) end, "element 759", "256")
  end)

  it("takes 16 arguments, and says whether it translates", function()
    local arguments = {}
    for i = 1, 16 do arguments[i] = count("int32", 20) + i end
    same(arguments[16], mpi.map(math.max, table.unpack(arguments)))
    raises(function() mpi.map(math.max, 1, table.unpack(arguments)) end, "at most 16")
    same(true, mpi.translated(add, { "int8", "float32" }, "float64"))
    same(false, (mpi.translated(add, { "int8", "bool" })))
    local function scaled(x) return x * mpi.self.size + mpi.self.rank end
    same({ true, arguments[1] }, { mpi.translated(scaled, "int32"), arguments[1]:map(scaled) })
    same(false, (mpi.translated(function(x) return x + arguments[1][1] end, "int32")))
  end)

  it("refuses bad arguments", function()
    local a = count("int8", 3)
    raises(function() mpi.map(a, a) end, "function expected")
    raises(function() mpi.map(add, 1, 2) end, "at least one array")
    raises(function() mpi.map(add, a, { 1, 2, 3 }) end, "array or number expected")
    raises(function() mpi.map(add, a, a, "int8") end, "array or number expected")
    raises(function() mpi.map(add, a, count("int8", 2)) end, "int8[2]", "int8[3]")
    raises(function() mpi.map(add, a, a, { type = "int8" }) end, "unknown option 'type'")
    raises(function() mpi.map(add, a, a, { dtype = "int16", out = a }) end, "int16[3]", "int8[3]")
  end)
end)

describe("take and put", function()
  it("take lists, and read whatever overlaps as it was", function()
    local a = integers { 3, 1, 2 }
    same({ 2, 2, 3 }, a:take({ 3, 3, 1 }):totable())
    assert.is_true(rawequal(a, a:take(a, { out = a })))
    same({ 2, 3, 1 }, a:totable())
    assert.is_true(rawequal(a, a:put(a, a, mpi.SUM)))
    same({ 3, 5, 4 }, a:totable())
    same({ 3, 3, 5 }, a:put({ 2, 3 }, a:slice(1, 2)):totable())
    same({ 7, 3, 8 }, a:put({ 1, 3 }, { 7, 8 }):totable())
    same(mpi.zeros("int8", 3, 2), mpi.zeros("int8", 3, 2):put({}, {}))
  end)

  it("read a list of numbers as one complex element, whatever its length", function()
    local a = mpi.zeros("complex128", 3)
    same({ 3.0, 4.0 }, a:put({ 1, 2 }, { 3, 4 })[2])
    raises(function() a:put({ 1, 2, 3 }, { 3, 4, 5 }) end, "{re, im}")
  end)

  it("change nothing when they fail", function()
    local a, out = count("int8", 100), mpi.zeros("int8", 2000)
    local indices = mpi.zeros("int64", 2000):fill(5)
    for _, outside in ipairs { 0, 101, -1, math.mininteger, math.maxinteger } do
      indices[1999] = outside
      raises(function() a:put(indices, 0) end, "element 1999", "outside 1 to 100")
      raises(function() a:take(indices, { out = out }) end, "element 1999")
      raises(function() indices:bincount(100) end, "element 1999")
    end
    raises(function() a:put({ 1, 2 }, { 1, 300 }) end, "300")
    local add = mpi.elementwise(function(x, y) return x + y end)
    raises(function() a:put(count("uint8", 100), a, add) end, "128")
    same({ count("int8", 100), 0 }, { a, out:max() })
  end)

  it("refuse what is no index, no mask or no operator of theirs", function()
    local a = count("float64", 3)
    local mask = a:astype("bool")
    raises(function() a:take(a) end, "integer dtype", "astype")
    raises(function() a:take(mask) end, "nonzero")
    raises(function() a:take(1) end, "list or array expected")
    raises(function() a:slice(1, 0):take { 1 } end, "outside 1 to 0")
    raises(function() a:put({ 1, 2 }, a) end, "float64[2]", "float64[3]")
    raises(function() a:put { 1 } end, "nil")
    raises(function() a:put({ 1 }, 1, math.max) end, "mpi.elementwise")
    raises(function() a:put({ 1 }, 1, mpi.BAND) end, "no meaning")
    raises(function() integers({ 1 }):bincount(1, a) end, "int64[1]", "float64[3]")
    raises(function() a:compress(a) end, "bool", "astype")
    raises(function() a:compress(mask:slice(2)) end, "bool[2]", "each row")
    raises(function() a:compress(mask, 1) end, "no axis")
    raises(function() mask:reshape(3, 1):nonzero() end, "reshape")
  end)
end)

describe("reduce and scan", function()
  it("give a Lua function the rows from the left, as its own", function()
    local m = count("int32", 6):reshape(3, 2)
    local function accumulate(left, right) return left:axpby(1, right) end
    same({ 9, 12 }, m:reduce(accumulate):totable())
    same({ { 1, 3 }, { 3, 7 }, { 5, 11 } }, m:scan(accumulate, { axis = 2 }):totable())
    same(count("int32", 6):reshape(3, 2), m)
    same("1234", count("int8", 4):reduce(function(left, right) return left .. right end))
  end)

  it("bracket an elementwise operator as the collectives do", function()
    local difference = mpi.elementwise(function(x, y) return x - y end)
    same(((1 - 10) - (100 - 1000)) - 10000,
      integers({ 1, 10, 100, 1000, 10000 }):reduce(difference))
  end)

  it("have an identity for each built-in, which routes also start from", function()
    local identity = require("mpilua.serial").internal.identity
    for _, a in ipairs {
      mpi.array("int8", { -128, 127 }), mpi.array("uint64", { 0, -1 }),
      mpi.array("float32", { -INFINITY, INFINITY }), mpi.array("bool", { false, true }),
    } do
      for _, name in ipairs(a.dtype == "bool" and { "LAND", "LOR" } or { "PROD", "MIN", "MAX" }) do
        same(a, mpi[name](a:copy():fill(identity(mpi[name], a.dtype)), a))
      end
    end
  end)

  it("refuse a missing axis, an empty one without an identity, and a misfit", function()
    local m = mpi.zeros("float32", 2, 0)
    for _, axis in ipairs { 0, 3, -1, 1.5, "1" } do
      raises(function() m:sum { axis = axis } end, "are 1 to 2")
    end
    raises(function() m:sum { axes = 1 } end, "unknown option 'axes'")
    raises(function() m:argmax(1) end, "must be a table")
    raises(function() m:argmin { axis = 2 } end, "no minimum", "empty")
    raises(function() m:reduce(mpi.MAX, { axis = 2 }) end, "no maximum", "empty")
    raises(function() m:reduce(math.max, { axis = 2 }) end, "no identity")
    raises(function() m:scan(mpi.BOR) end, "no meaning")
    raises(function() m:reduce("sum") end, "operator expected")
    raises(function() count("int8", 3):scan(function(x, y) return x / y end) end, "0.5", "int8")
    raises(function() m:scan(function() end) end, "array_methods_spec.lua:", "must return a row")
  end)
end)

describe("sorting", function()
  it("searches for one number, or a list", function()
    local a = mpi.array("float64", { 1, 2, 2, NAN })
    same({ 1, 2, 4, 4 },
      { a:searchsorted(0), a:searchsorted(2), a:searchsorted(3), a:searchsorted(NAN) })
    same({ 3, 4 }, count("int8", 3):searchsorted({ 3, 100 }):totable())
  end)

  it("finds no float32 that is less than the value", function()
    local a = mpi.array("float32", { 0.7, 1 << 24 })
    same({ 2, 1 }, { a:searchsorted(0.7), a:searchsorted(a[1]) })
    same({ 2, 3 }, a:searchsorted({ 0.7, (1 << 24) + 1 }):totable())
  end)

  it("refuses what has no order, and arguments that it would drop", function()
    local a = count("int8", 4)
    raises(function() a:astype("complex64"):sorted() end, "no order")
    raises(function() a:reshape(2, 2):argsort() end, "one axis", "int8[2, 2]")
    raises(function() a:sorted(function(x, y) return x > y end) end, "no order and no options")
    raises(function() a:searchsorted(1, "right") end, "no options")
    raises(function() a:searchsorted(1.5) end, "1.5")
  end)
end)

describe("matmul", function()
  it("lands in out, even if that is an operand or holds NaN", function()
    local m = mpi.array("float64", { { 1, 2 }, { 3, 4 } })
    same({ 5.0, 11.0 }, m:matmul(m[1], { out = mpi.zeros("float64", 2):fill(NAN) }):totable())
    same(m:matmul(m), m:matmul(m, { out = m:copy():fill(NAN) }))
    assert.is_true(rawequal(m, m:matmul(m, { out = m })))
    same({ { 7.0, 10.0 }, { 15.0, 22.0 } }, m:totable())
  end)

  it("refuses what it cannot multiply", function()
    local m = mpi.zeros("float32", 2, 3)
    raises(function() m:matmul(m) end, "float32[2, 3]", "inner lengths")
    raises(function() m:astype("int32"):matmul(m[1]:astype("int32")) end, "astype")
    raises(function() m:matmul(m:reshape(3, 2, 1)) end, "matrices or vectors")
    raises(function() m[1]:matmul(m[2], { out = m[1] }) end, "a number")
    local tall = mpi.zeros("float32", 1 << 31, 0)
    raises(function() tall:matmul(tall:slice(1, 0)) end, "2^31")
  end)
end)

describe("mpi.owner", function()
  it("is the inverse of mpi.partition", function()
    for n = 0, 12 do
      for parts = 1, 7 do
        for rank = 0, parts - 1 do
          local first, last = mpi.partition(n, parts, rank)
          for i = first, last do same(rank, mpi.owner(n, parts, i)) end
        end
      end
    end
    same(2, mpi.owner(math.maxinteger, 3, math.maxinteger))
    raises(function() mpi.owner(5, 2, 0) end, "outside 1 to 5")
    raises(function() mpi.owner(5, 0, 1) end, "at least one part")
  end)
end)

it("mpi.offsets takes an array of counts", function()
  same({ 0, 2, 5 }, mpi.offsets(mpi.array("uint8", { 2, 3 })))
  raises(function() mpi.offsets(integers { 2, -3 }) end, "entry 2")
end)
