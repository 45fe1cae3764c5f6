local mpi = require "mpilua.serial"
local lab = require "mpilua.lab"
local launch = require "tests.support.launch"
local ops = require "mpilua.ops"

local NAMES = { "reduce", "allreduce", "scan", "exscan" }

local function bracket(a, b)
  return "(" .. a .. " " .. b .. ")"
end

local function values_for(size, make)
  local values = {}
  for rank = 0, size - 1 do values[rank + 1] = (make or tostring)(rank) end
  return values
end

local function trace_of(...)
  return select(2, lab.simulate(...))
end

-- The text of each <text> element, by way of a real XML parser.
local function svg_texts(svg)
  local program = "import sys, xml.etree.ElementTree as E; "
    .. "texts = E.parse(sys.stdin.buffer).findall('.//{*}text'); "
    .. "sys.stdout.buffer.write(''.join(t.text + chr(10) for t in texts).encode())"
  local parsed =
    launch.shell(os.getenv("MPILUA_PYTHON") .. " -c " .. launch.quote(program), { stdin = svg })
  assert.equal(0, parsed.status, parsed.stderr)
  return parsed.stdout
end

describe("lab.simulate", function()
  it("brackets a reduction by the binomial tree", function()
    local result, trace = lab.simulate("allreduce", values_for(5), bracket)
    assert.equal("(((0 1) (2 3)) 4)", result)
    assert.same({ 4, 3 }, { trace.calls, trace.rounds })
  end)

  it("gives a rank list for scans", function()
    local letters = { "a", "b", "c" }
    assert.same({ "a", "ab", "abc" }, (lab.simulate("scan", letters, ops.concat)))
    assert.same({ nil, "a", "ab" }, (lab.simulate("exscan", letters, ops.concat)))
    assert.same({ "_", "_a", "_ab" },
      (lab.simulate("exscan", letters, ops.concat, { initial = "_" })))
    assert.same({ false }, (lab.simulate("exscan", { true }, mpi.LOR, { initial = false })))
    assert.same({ nil, 1, 1 }, (lab.simulate("scan", { nil, 1, n = 3 }, ops.optional(mpi.SUM))))
  end)

  it("keeps values and trace safe from an operator that changes its operands", function()
    local values = { { 1 }, { 2 }, { 3 } }
    local results, trace = lab.simulate("scan", values, function(a, b)
      table.move(b, 1, #b, #a + 1, a)
      b[1] = "spoilt"
      return a
    end)
    assert.same({ { 1 }, { 1, 2 }, { 1, 2, 3 } }, results)
    assert.same({ { 1 }, { 2 }, { 3 } }, values)
    results[3][1], values[1][1] = "spoilt", "spoilt"
    assert.not_matches("spoilt", tostring(trace))
  end)

  it("handles 10,000 ranks", function()
    local values = values_for(10000, math.tointeger)
    assert.equal(9999 * 10000 // 2, (lab.simulate("reduce", values, mpi.SUM)))
    assert.equal(9998 * 9999 // 2, lab.simulate("exscan", values, mpi.SUM)[10000])
  end)

  it("names the rank and the operands when the operator raises", function()
    assert.error_matches(function() lab.simulate("reduce", { 1, 2, 3, {} }, function(a, b)
      return a + b
    end) end, "the operator raised on rank 2: .*\n  left:  %[2%] 3\n  right: %[3%] {}")
  end)

  it("refuses an initial value that the real call would", function()
    assert.error_matches(function() lab.simulate("exscan", { 1 }, mpi.SUM, { initial = "0" }) end,
      "the option initial: mpi.SUM has no meaning for a string")
  end)

  it("refuses bad arguments", function()
    for message, call in pairs {
      ['not "bcast"'] = { "bcast", { 1 }, bracket },
      ["must be a list"] = { "scan", {}, bracket },
      ["rank r's at r + 1"] = { "scan", { [0] = 1, 2 }, bracket },
      ["the field n"] = { "scan", { 1, nil, 3 }, bracket },
      ["the operator must be a function"] = { "scan", { 1 } },
      ['unknown option "initial"'] = { "scan", { 1 }, bracket, { initial = 0 } },
      ["rank 0: mpi.SUM"] = { "reduce", { "one" }, mpi.SUM },
      ["rank 1: "] = { "scan", { 1, coroutine.create(bracket) }, bracket },
    } do
      assert.error_matches(function() lab.simulate(table.unpack(call)) end, message, 1, true)
    end
  end)
end)

describe("a trace", function()
  it("prints a reduction as one tree", function()
    assert.equal([=[
reduce over 3 ranks: 2 operator calls in 2 rounds
[0-2] 7
├─ [0-1] 3
│  ├─ [0] 1
│  └─ [1] 2
└─ [2] 4]=], tostring(trace_of("reduce", { 1, 2, 4 }, mpi.SUM)))
  end)

  it("prints a scan as a tree for each rank, opening each step once", function()
    assert.equal([=[
exscan over 3 ranks: 2 operator calls in 2 rounds
rank 0: [initial] 10
rank 1: [initial, 0] 11
        ├─ [initial] 10
        └─ [0] 1
rank 2: [initial, 0-1] 13
        ├─ [initial, 0] 11
        └─ [1] 2]=], tostring(trace_of("exscan", { 1, 2, 4 }, mpi.SUM, { initial = 10 })))
  end)

  it("shows every step up to 9 ranks", function()
    for _, name in ipairs(NAMES) do
      local trace = trace_of(name, values_for(9), ops.concat)
      assert.equal(trace.calls, launch.count(tostring(trace), "├─"))
    end
  end)

  it("fits a terminal, and says what it left out", function()
    local values = values_for(100, function(rank) return { ("é"):rep(rank) } end)
    for _, name in ipairs(NAMES) do
      local trace = trace_of(name, values, ops.concat)
      for _, size in ipairs { {}, { width = 40, height = 24 }, { width = 120, height = 5 } } do
        local lines = launch.lines(trace:text(size))
        assert.is_true(#lines <= (size.height or 60))
        assert.matches("left out", lines[#lines])
        for _, line in ipairs(lines) do
          assert.is_true(utf8.len(line) <= (size.width or 80), line)
        end
      end
    end
  end)

  it("draws well-formed SVG whose values are text", function()
    local odd = setmetatable({}, { __tostring = function() return "\1\255]]>" end })
    local trace = trace_of("exscan", { "<a&", "é>", odd }, function(a, b) return a .. b end)
    local texts = svg_texts(trace:svg())
    for _, part in ipairs { '[0-1]\n"<a&é>"\n', "??]]>", "rank 2", "round 2", "[none]\nnil" } do
      assert.matches(part, texts, 1, true)
    end
  end)

  it("draws an edge for each operand, and of a large run the first ranks", function()
    local trace = trace_of("scan", values_for(40), ops.concat)
    local svg = trace:svg { ranks = 40 }
    -- The legend has one of each.
    assert.equal(1 + trace.calls, launch.count(svg, '<path class="left"'))
    assert.equal(1 + trace.calls, launch.count(svg, '<path class="right"'))
    assert.equal(1 + 40, launch.count(svg, '<rect class="result"'))
    assert.equal(1 + 16, launch.count(trace:svg(), '<rect class="result"'))
    assert.matches("the first 16 drawn", trace:svg())
    assert.error_matches(function() trace:svg("tree.svg") end, "the options must be a table")
  end)
end)
