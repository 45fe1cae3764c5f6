local mpi = require "mpilua"
local expect = require "tests.support.expect"
local translated = require "tests.support.translated"

-- With plain globals: those that busted gives a spec are behind an __index function.
local function compile(body, parameters, environment)
  local text = ("local upvalue, list = 0, { 1, 2 } return function(%s) %s end"):format(
    parameters or "a, b", body)
  return assert(load(text, "=case", "t", environment or _G))(), text
end

local function agrees(body, ...)
  for _, dtype in ipairs { ... } do
    local f, text = compile(body)
    local done, reason = translated.check { f = f, text = text, arity = 2, dtype = dtype }
    assert(done, ("%s on %s: %s"):format(body, dtype, reason))
  end
end

local function words(text)
  return text:gmatch "%S+"
end

describe("the translator", function()
  it("covers each operator on integers, floats and one of each", function()
    for operator in words "+ - * / // % ^ & | ~ << >>" do
      agrees(("return a %s b"):format(operator), "float64", "int64", "float32", "int8", "uint32")
      agrees(("return math.floor(a) %s b"):format(operator), "float64")
    end
    for operator in words "< <= > >= == ~=" do
      agrees(("return a %s b and 1 or 0"):format(operator), "float64", "int64")
      agrees(("return a %s b + 0.0 and 1 or 0"):format(operator), "int64")
      agrees(("return a %s math.floor(b) - 1 and 1 or 0"):format(operator), "float64")
    end
  end)

  it("covers each pure math function", function()
    for name in words "abs ceil floor sqrt exp sin cos tan asin acos atan log deg rad modf" do
      agrees(("return math.%s(a)"):format(name), "float64", "int64")
      agrees(("return math.%s(math.floor(a))"):format(name), "float64")
    end
    for name in words "max min fmod atan log" do
      agrees(("return math.%s(a, b)"):format(name), "float64", "int64")
    end
    agrees("return math.ult(a, b) and a or b", "uint64", "float64")
    agrees("return math.tointeger(a) or -b", "float64")
    agrees("local _, fraction = math.modf(a) return fraction", "float64", "int64")
    agrees("return math.type(math.max(a, 1, b)) == 'float' and 1 or 2", "float64", "int64")
    assert(translated.check { f = math.max, arity = 2, dtype = "float32" })
    assert(translated.check { f = math.floor, arity = 1, dtype = "float64", result_dtype = "int8" })
  end)

  it("covers bool arrays", function()
    agrees("return a and not b", "bool")
    agrees("return a ~= b or nil", "bool")
  end)

  it("raises only from the branch that an element takes", function()
    agrees("if b ~= 0 then return a // b end return a", "int64", "int8")
    agrees("return b == 0 and a % b or 1", "int64")
    agrees("if a < 0 then error(('%s is negative'):format(a)) end return a", "float64")
    agrees("assert(a <= b, 'out of order') return b", "int32")
    agrees("if a > 0 then return b end", "float64")
  end)

  it("raises the error that the function raises, at the first element that does", function()
    local f = compile "if a > 700 then error({ a }) end return a"
    local ramp = mpi.zeros("int64", 1000)
    for i = 1, #ramp do ramp[i] = i end
    expect.same({ false, { 701 } }, { pcall(mpi.elementwise(f), ramp, ramp) })
    expect.raises(function() ramp:map(compile("return a", "a"), "uint8") end, "element 256")
  end)

  it("joins branches, so that many in a row stay cheap", function()
    agrees(("if a > b then a = a - b else b = b / 2 + a end "):rep(25) .. "return a", "float64")
  end)

  it("is right for every length around a block", function()
    local op = mpi.elementwise((compile "return a > b and a - b or 7"))
    for _, dtype in ipairs { "float64", "int16" } do
      for _, length in ipairs { 0, 1, 15, 16, 17, 511, 512, 513, 1024, 1031 } do
        local left, right, wanted = mpi.zeros(dtype, length), mpi.zeros(dtype, length), {}
        for i = 1, length do
          left[i], right[i] = i, i * 37 % 101
          wanted[i] = left[i] > right[i] and left[i] - right[i] or 7
        end
        expect.same(mpi.array(dtype, wanted), op(left, right))
      end
    end
  end)

  describe("takes what is outside the function as it is at each call:", function()
    local threes = mpi.zeros("float64", 100):fill(-3)

    local function first_result(f, wanted_calls)
      local calls, _, result = translated.count_calls(f, function() return threes:map(f) end)
      expect.same(wanted_calls, calls)
      return result[1]
    end

    it("upvalues and fields", function()
      local factor, settings = 2, setmetatable({}, { __index = { shift = 1 } })
      local function f(x) return x * factor + settings.shift end
      expect.same(-5.0, first_result(f, 0))
      factor, settings.shift = 10, 0.5
      expect.same(-29.5, first_result(f, 0))
      factor = "100"
      expect.same(-299.5, first_result(f, 100))
    end)

    it("math functions, by value and not by name", function()
      local library = { abs = math.abs }
      local f = compile("return math.abs(a)", "a", { math = library })
      expect.same(3.0, first_result(f, 0))
      library.abs = math.floor
      expect.same(-3.0, first_result(f, 0))
      library.abs = function() return 42 end
      expect.same(42.0, first_result(f, 100))
    end)
  end)

  it("says why it leaves a function alone", function()
    local cases = {
      { "for _ = 1, 2 do a = a + b end return a", "loop" },
      { "while a < b do a = a + 1 end return a", "loop" },
      { "upvalue = upvalue + 1 return a", "assigns to an upvalue" },
      { "total = a return a", "assigns to a global" },
      { "return math.random()", "calls random" },
      { "return a > 0 and tonumber(a) or b", "calls tonumber" },
      { "return math.abs('1')", "calls abs" },
      { "return a + '1'", "other than numbers" },
      { "return list[a]", "computed key" },
      { "return a.x", "other than a table" },
      { "return ({ a })[1]", "makes a table" },
      { "return a .. b", "strings" },
      { "return a < b", "does not fit" },
      { ("a = a * b + 1 "):rep(100) .. "return a", "too long" },
      { "return a", "variable number", "a, ..." },
      { "return missing", "__index", nil, setmetatable({}, { __index = function() return 1 end }) },
    }
    for _, case in ipairs(cases) do
      local f = compile(case[1], case[3], case[4])
      local verdict, reason = mpi.elementwise(f):translated "float64"
      expect.same(false, verdict, case[1])
      expect.mentions(reason, case[2])
    end
    expect.mentions(select(2, mpi.translated(math.abs, "complex64")), "complex")
    expect.mentions(select(2, mpi.translated(tonumber, "int8")), "neither")
  end)

  it("is asked about one dtype, and refuses what is none", function()
    local is_small = compile("return a < 1", "a")
    expect.same({ true }, { mpi.translated(is_small, "int8", "bool") })
    expect.same(false, (mpi.translated(is_small, "int8")))
    expect.raises(function() mpi.translated(is_small, "double") end, "dtype")
    expect.raises(function() mpi.translated(1, "int8") end, "function expected")
  end)
end)
