local mpi = require "mpilua"
local expect = require "tests.support.expect"

local same, raises = expect.same, expect.raises
local nan = 0 / 0

local function refuses(op, left, right, ...)
  raises(function() return op(left, right) end, ...)
end

describe("a built-in", function()
  it("prints as its name and keeps its identity when sent", function()
    for name in ("SUM PROD MIN MAX LAND LOR LXOR BAND BOR BXOR MINLOC MAXLOC"):gmatch "%S+" do
      same("mpi." .. name, tostring(mpi[name]))
      assert.is_true(rawequal(mpi[name], mpi.copy(mpi[name])))
    end
  end)

  it("hides its metatable, as an elementwise operator does", function()
    assert.is_string(getmetatable(mpi.SUM))
    assert.is_string(getmetatable(mpi.elementwise(math.max)))
  end)

  it("follows Lua on numbers", function()
    same(5, mpi.SUM(2, 3))
    same(5.0, mpi.SUM(2, 3.0))
    same(math.mininteger, mpi.SUM(math.maxinteger, 1))
    same(-1.5, mpi.PROD(3, -0.5))
    same({ 8, 14, 6 }, { mpi.BAND(12, 10.0), mpi.BOR(12, 10), mpi.BXOR(12, 10) })
    same((1 << 53) + 1, mpi.MAX(2.0 ^ 53, (1 << 53) + 1))
  end)

  it("orders strings, NaN and zeros, and keeps the left of a tie", function()
    same({ "apple", "pear" }, { mpi.MIN("pear", "apple"), mpi.MAX("pear", "apple") })
    same({ nan, nan }, mpi.MIN({ 1, nan }, { nan, 1 }))
    same({ nan, nan }, mpi.MAX({ 1, nan }, { nan, 1 }))
    same({ -0.0, -0.0, -0.0 }, { mpi.MIN(0.0, -0.0), mpi.MIN(-0.0, 0.0), mpi.MIN(0, -0.0) })
    same({ 0.0, 0.0 }, { mpi.MAX(0.0, -0.0), mpi.MAX(-0.0, 0.0) })
    same({ 1, 1.0, 1, 1.0 }, { mpi.MIN(1, 1.0), mpi.MIN(1.0, 1), mpi.MAX(1, 1.0), mpi.MAX(1.0, 1) })
  end)

  it("has the logical truth tables", function()
    local left, right = { true, true, false, false }, { true, false, true, false }
    same({ true, false, false, false }, mpi.LAND(left, right))
    same({ true, true, true, false }, mpi.LOR(left, right))
    same({ false, true, true, false }, mpi.LXOR(left, right))
  end)

  it("picks a pair by value, then by the lower location", function()
    same({ 1, 7 }, mpi.MINLOC({ 2, 0 }, { 1, 7 }))
    same({ 2, 0 }, mpi.MAXLOC({ 2, 0 }, { 1, 7 }))
    for _, op in ipairs { mpi.MINLOC, mpi.MAXLOC } do
      same({ 5, 2, "kept" }, op({ 5, 3 }, { 5, 2, "kept" }))
      same({ "x", "a.txt" }, op({ "x", "a.txt" }, { "x", "b.txt" }))
      same({ nan, 9 }, op({ 1, 0 }, { nan, 9 }))
      same({ nan, 1 }, op({ nan, 4 }, { nan, 1 }))
      same({ { 5, 3 }, { 5, 3 } }, { op({}, { 5, 3 }), op({ 5, 3 }, {}) })
    end
    same({ { 1, 0 }, { 2, 1 }, low = { 0, 1 } },
      mpi.MINLOC({ { 1, 0 }, { 3, 0 } }, { { 4, 1 }, { 2, 1 }, low = { 0, 1 } }))
  end)

  it("goes through arrays element by element", function()
    local left, right = mpi.array("uint8", { { 200, 1 } }), mpi.array("uint8", { { 100, 2 } })
    same(mpi.array("uint8", { { 44, 3 } }), mpi.SUM(left, right))
    same({ x = mpi.array("uint8", { { 200, 2 } }) }, mpi.MAX({ x = left }, { x = right }))
    same({ { { 200, 1 } }, { { 100, 2 } } }, { left:totable(), right:totable() })
  end)

  it("goes through tables key by key", function()
    same({ the = 5, a = 1, of = 4 }, mpi.SUM({ the = 2, a = 1 }, { the = 3, of = 4 }))
    same({ 11, 2, 3 }, mpi.SUM({ 1, 2, 3 }, { 10 }))
    same({ [true] = { [0.5] = 6, 1 } },
      mpi.PROD({ [true] = { [0.5] = 2 } }, { [true] = { [0.5] = 3, 1 } }))
  end)

  it("keeps a metatable from either side, and ignores its __index", function()
    local Counter = { __index = function() return 100 end }
    local counter = setmetatable({ a = 1 }, Counter)
    for _, sum in ipairs { mpi.SUM(counter, { b = 2 }), mpi.SUM({ b = 2 }, counter) } do
      same({ a = 1, b = 2 }, sum)
      assert.is_true(getmetatable(sum) == Counter)
    end
  end)

  it("uses a metamethod where there is one", function()
    local Word = {}
    local function word(text) return setmetatable({ text = text }, Word) end
    function Word.__add(a, b) return word(a.text .. (tonumber(b) or b.text)) end
    function Word.__lt(a, b) return #a.text < #b.text end
    same({ x = { text = "abc" } }, mpi.SUM({ x = word "ab" }, { x = word "c" }))
    same("ab1", mpi.SUM(word "ab", 1).text)
    same({ "c", "ab", "x" }, { mpi.MIN(word "ab", word "c").text, mpi.MAX(word "ab", word "c").text,
      mpi.MAX(word "x", word "y").text })
    same(4, mpi.MINLOC({ word "ab", 1 }, { word "c", 4 })[2])
  end)

  it("copies an object that has hooks through them", function()
    local Sealed, contents = {}, {}
    local function seal(value)
      local object = setmetatable({}, Sealed)
      contents[object] = value
      return object
    end
    function Sealed.__add(a, b) return seal(contents[a] + contents[b]) end
    mpi.register("Sealed", Sealed, { encode = function(x) return contents[x] end, decode = seal })
    local sum = mpi.SUM({ seal(1) }, { seal(2), seal(4) })
    same({ 3, 4 }, { contents[sum[1]], contents[sum[2]] })
  end)
end)

describe("an operand", function()
  it("that the operator has no meaning for is refused", function()
    refuses(mpi.SUM, nil, 1, "mpi.SUM", "nil")
    refuses(mpi.SUM, "1", "2", "a string")
    refuses(mpi.LOR, true, 1, "mpi.LOR", "a number")
    refuses(mpi.BAND, 1, 1.5, "1.5", "integer representation")
    refuses(mpi.BAND, mpi.zeros("float64", 2), mpi.zeros("float64", 2), "mpi.BAND", "float64[2]")
    refuses(mpi.MAX, mpi.zeros("complex64", 0), mpi.zeros("complex64", 0), "complex64[0]")
    refuses(mpi.MINLOC, 1, 2, "{value, location}", "a number")
    refuses(mpi.MINLOC, { 1 }, { 2, 0 }, "the location is nil")
    refuses(mpi.MINLOC, { true, 0 }, { 2, 0 }, "the value is a boolean")
    raises(function() return mpi.SUM(1, 2, 3) end, "two operands")
  end)

  it("that is registered is refused, since a reduction would change the receiver's own", function()
    local weights = { x = 1 }
    mpi.register("operator_spec.weights", weights)
    raises(function() mpi.world:allreduce(weights, mpi.SUM) end, "registered table")
    refuses(mpi.elementwise(math.max), {}, { inner = weights }, "registered table", "(at inner)")
    same({ x = 1 }, weights)
    same(3, mpi.SUM(setmetatable({ x = 1 }, weights), { x = 2 }).x)
  end)

  it("that does not match the other is refused", function()
    refuses(mpi.MIN, 1, "1", "a number with a string")
    refuses(mpi.SUM, { x = { 1 } }, { x = 1 }, "a table with a number", "(at x)")
    refuses(mpi.SUM, mpi.zeros("int32", 2), mpi.zeros("int32", 3), "int32[2]", "int32[3]")
    refuses(mpi.SUM, { mpi.zeros("int32", 2) }, { mpi.zeros("int64", 2) }, "int64[2]", "(at [1])")
    refuses(mpi.MINLOC, { 1, 0 }, { { 1, 0 } }, "a table of them")
  end)

  it("is refused with the path to the trouble, also where the other side lacks it", function()
    refuses(mpi.SUM, {}, { stats = { 1, { ["a b"] = print } } }, "a function", 'stats[2]["a b"]')
    refuses(mpi.SUM, { set = { [{}] = 1 } }, {}, "keys that are tables", "(at set)")
    local ring = { inner = {} }
    ring.inner.back = ring
    refuses(mpi.SUM, ring, {}, "contains itself", "inner.back")
    refuses(mpi.SUM, {}, { { ring } }, "contains itself", "[1][1].inner.back")
  end)

  it("passes on what its metamethod raises", function()
    local function raising(value)
      return { x = setmetatable({}, { __add = function() error(value) end }) }
    end
    refuses(mpi.SUM, raising "boom", raising "boom", "boom (at x)")
    local object = {}
    assert.is_true(object == select(2, pcall(mpi.SUM, raising(object), raising(object))))
  end)

  local function nest(depth, leaf)
    for _ = 1, depth do leaf = { leaf } end
    return leaf
  end

  it("may be nested very deeply", function()
    local sum = mpi.SUM(nest(100000, 1), nest(100000, 2))
    for _ = 1, 100000 do sum = sum[1] end
    same(3, sum)
    assert.is_true(#raises(function() return mpi.SUM(nest(10000, "x"), {}) end, "a string") < 250)
    refuses(mpi.SUM, nest(510000, 1), {}, "nested too deeply")
  end)

  it("takes time by its tables and not by its paths", function()
    local left, right = 1, 2
    for _ = 1, 200 do left, right = { left, left }, { right, right } end
    local sum = mpi.SUM(left, right)
    for level = 1, 200 do sum = sum[level % 2 + 1] end
    same(3, sum)
  end)
end)

describe("operands that hold a table or an array twice", function()
  -- All values at one height have one shape, so any of them can stand in several places.
  local function generate(height, pools)
    pools[height] = pools[height] or {}
    local pool = pools[height]
    if #pool > 0 and math.random(3) == 1 then return pool[math.random(#pool)] end
    local value = { count = math.random(1000) }
    if height == 0 then value = mpi.array("int64", { math.random(1000), math.random(1000) }) end
    for key = 1, height > 0 and 3 or 0 do
      value[key] = math.random(4) > 1 and generate(height - 1, pools) or nil
    end
    pool[#pool + 1] = value
    return value
  end

  local function subtract(left, right)
    if left == nil or right == nil then return left or right end
    if type(left) ~= "table" then return left - right end
    local result = {}
    for _, key in ipairs { 1, 2, 3, "count" } do result[key] = subtract(left[key], right[key]) end
    return result
  end

  local function collect_parts(value, parts)
    if type(value) ~= "number" then parts[value] = true end
    for _, inner in pairs(type(value) == "table" and value or {}) do collect_parts(inner, parts) end
    return parts
  end

  it("give what their unshared copies would, and stay apart from the result", function()
    math.randomseed(7)
    local op = mpi.elementwise(function(a, b) return a - b end)
    for _ = 1, 300 do
      local pools, height = {}, math.random(4)
      local operands = { generate(height, pools), generate(height, pools) }
      local before = mpi.copy(operands)
      local result = op(operands[1], operands[2])
      same(before, operands)
      same(subtract(operands[1], operands[2]), result)
      local theirs = collect_parts(operands, {})
      for part in pairs(collect_parts(result, {})) do same(nil, theirs[part]) end
    end
  end)
end)

describe("an elementwise operator", function()
  local join = mpi.elementwise(function(a, b) return a .. b end)

  it("lifts its function to tables and arrays, left before right", function()
    same("ab", join("a", "b"))
    same({ x = { "ac", "b" }, y = "d" }, join({ x = { "a", "b" } }, { x = { "c" }, y = "d" }))
    local digits = mpi.elementwise(function(a, b) return tonumber(a .. b) end)
    same(mpi.array("int16", { 13, 24 }),
      digits(mpi.array("int16", { 1, 2 }), mpi.array("int16", { 3, 4 })))
    local cross = mpi.elementwise(function(a, b) return { a[1], b[2] } end)
    local function complex(re, im) return mpi.array("complex64", { { re, im } }) end
    same(complex(1, 4), cross(complex(1, 2), complex(3, 4)))
  end)

  it("takes anything that can be called, and nothing else", function()
    local callable = setmetatable({}, { __call = function(_, a, b) return a + b end })
    same({ 3 }, mpi.elementwise(callable)({ 1 }, { 2 }))
    local ring = {}
    setmetatable(ring, { __call = ring })
    for _, value in ipairs { 5, {}, ring } do
      raises(function() return mpi.elementwise(value) end, "function expected")
    end
    raises(mpi.elementwise, "function expected")
  end)

  it("travels as a value and as an upvalue", function()
    same({ "ab" }, mpi.copy(join)({ "a" }, { "b" }))
    same({ "aa" }, mpi.copy(function(x) return join(x, x) end) { "a" })
    expect.mentions(tostring(mpi.copy(join)), "mpi.elementwise(", "operator_spec.lua:")
  end)

  it("says where it failed", function()
    local add = mpi.elementwise(function(a, b) return a + b end)
    local bytes = { data = mpi.array("uint8", { 1, 150 }) }
    refuses(add, bytes, bytes, "300 does not fit", "uint8", "150 and 150", "(at data)")
    refuses(add, { 1, true }, { 1, 2 }, "arithmetic", "(at [2])")
    refuses(add, nil, 1, "no meaning for nil")
    refuses(add, { 1 }, 1, "a table with a number")
    refuses(mpi.elementwise(function() end), { x = 1 }, { x = 1 }, "returned nil", "(at x)")
  end)
end)
