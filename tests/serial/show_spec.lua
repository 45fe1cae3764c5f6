require "mpilua.serial"
local show = require "mpilua.show"

local function list_to(n)
  local list = {}
  for i = 1, n do list[i] = i end
  return list
end

describe("show", function()
  it("tells integers from floats, and a float from its neighbours", function()
    assert.equal("{1, 1.0, -0.0, 0.1, 0.30000000000000004, 1e+100, inf, -inf, nan, nan}",
      show { 1, 1.0, -0.0, 0.1, 0.1 + 0.2, 1e100, 1 / 0, -1 / 0, 0 / 0, -(0 / 0) })
  end)

  it("quotes strings, keeping accents and escaping what a terminal would act on", function()
    assert.equal([["é\n\"\x1B"]], show 'é\n"\27')
    assert.equal([["\xFFa"]], show "\255a")
    assert.equal('"éé"... (8 bytes)', show("éééé", { characters = 2 }))
    assert.equal('"éé"', show("éé", { characters = 3 }))
  end)

  it("puts the list first and sorts the other keys", function()
    local value = { "x", b = 1, a = 2, ["end"] = 3, [7] = 4, [false] = 5, [{ 2 }] = 6, [{ 1 }] = 7 }
    assert.equal('{"x", [7] = 4, a = 2, b = 1, ["end"] = 3, [false] = 5, [{1}] = 7, [{2}] = 6}',
      show(value))
  end)

  it("marks cycles, also through keys, but not tables that are merely shared", function()
    local shared, cycle = { 1 }, {}
    cycle.self = cycle
    assert.equal("{{1}, {1}, {self = <cycle>}}", show { shared, shared, cycle })
    local keyed = {}
    keyed[keyed] = 1
    assert.matches("^{%[.*%] = 1}$", show(keyed))
  end)

  it("shows no address", function()
    assert.equal("{<C function>, <thread>, <file>}",
      show { print, coroutine.create(print), io.stdout })
    assert.matches("^<function .*show_spec.lua:%d+>$", show(list_to))
  end)

  it("uses __tostring and survives hostile metamethods", function()
    assert.equal("{it}", show { setmetatable({}, { __tostring = function() return "it" end }) })
    local hostile = { __tostring = error, __index = error, __len = error, __pairs = error }
    assert.equal("{1}", show(setmetatable({ 1 }, hostile)))
  end)

  it("says how many entries it left out", function()
    assert.equal("{1, 2, 3, ... 97 more}", show(list_to(100), { entries = 3 }))
    local map = {}
    for i = 1000, 9999 do map["k" .. i] = true end
    assert.equal("{k1000 = true, k1001 = true, ... 8998 more}", show(map, { entries = 2 }))
    assert.equal("{{{...}}}", show({ { { 1 } } }, { depth = 2 }))
  end)

  it("stays short on a value whose paths multiply", function()
    local value = {}
    for _ = 1, 50 do value = { value, value, value, value, value, value, value, value } end
    assert.is_true(#show(value) < 20000)
  end)

  it("breaks lines at the width", function()
    assert.equal('{\n  list = {\n    1, 2, 3, 4,\n    5, 6,\n  },\n  name = "x",\n}',
      show({ name = "x", list = list_to(6) }, { width = 16 }))
  end)

  it("fits one line of any width when asked", function()
    assert.equal("{1, 2, 3, ...}", show(list_to(100), { oneline = true, width = 15 }))
    local value = { { name = ("é"):rep(50), list = list_to(30) }, { 1, 2 }, x = 1 }
    for width = 3, 120 do
      assert.is_true(utf8.len(show(value, { oneline = true, width = width })) <= width)
    end
  end)
end)
