-- Near misses that must stay legal, and that only a warning can therefore point out.
local launch = require "tests.support.launch"

local PRELUDE = 'local mpi = require "mpilua"; local m = mpi.array("int32", {{1, 2}, {3, 4}})\n'

local function warnings(script, options)
  return launch.lines(launch.succeed { script = PRELUDE .. script, options = options }.stderr)
end

describe("a dropped argument", function()
  it("changes no result, and is warned of once, with its place and the way forward", function()
    local cases = {
      { "#m:slice(1, 2, 2) == 2", "mpi.sequence" },
      { "m:copy('float32') == m", "astype" },
      { "m:sum(1) == 10", "axis = k" },
      { "m:sum { 1 } == 10", "axis = k" },
      { "m:max(m) == 4", "mpi.MAX" },
      { "m:min(setmetatable({ axis = 1 }, { __call = print })) == 1", "mpi.MIN" },
      { "mpi.world:exact_sum(m, 1) == 10", "all elements" },
      { "mpi.world:sort({ 2, 1 }, nil, true)[1] == 1", "descending" },
      { "m:dot(m, 1) == 30", "matmul" },
      { "m:copy():fill(0, 2):sum() == 0", "slice" },
      { "m:tobytes('F') == m:tobytes()", "transpose" },
      { "#mpi.frombytes('int8', 'abc', 2) == 3", "string.sub" },
      { "#mpi.array('int8', { 1 }, { 2 }) == 1", "one list" },
    }
    local lines = {}
    for i, case in ipairs(cases) do
      lines[i] = ("for _ = 1, 3 do assert(%s) end"):format(case[1])
    end
    local got = warnings(table.concat(lines, "\n"), { "-W" })
    assert.equal(#cases, #got, table.concat(got, "\n"))
    for i, case in ipairs(cases) do
      assert.matches(("job.lua:%d: "):format(i + 1), got[i], 1, true)
      assert.matches(case[2], got[i], 1, true)
    end
  end)

  it("is warned of again in a new statement of the prompt, which has the same place", function()
    local script = "for _ = 1, 2 do load('(...):sum(1)', '=stdin')(m) end"
    assert.equal(2, #warnings(script, { "-W" }))
    script = "for _ = 1, 2 do (function() m:sum(1) end)() end"
    assert.equal(1, #warnings(script, { "-W" }))
  end)

  it("is passed over in silence without -W, or if it is nil", function()
    assert.same({}, warnings "m:copy('float32')")
    assert.same({}, warnings("m:copy(nil); m:slice(1, 2, nil); m:sum {}", { "-W" }))
  end)
end)

describe("a name that arrays lack", function()
  it("is nil, with a warning if it is near one that they have, or is NumPy's", function()
    local got = warnings([[
      assert(m.argMax == nil and m.tranpsose == nil and m.shap == nil and m.cumsum == nil)
      assert(m.n == nil and m.colour == nil and m[""] == nil)]], { "-W" })
    assert.equal(4, #got, table.concat(got, "\n"))
    for i, instead in ipairs { "a:argmax", "a:transpose", "a.shape", "a:scan(mpi.SUM)" } do
      assert.matches("job.lua:2: ", got[i], 1, true)
      assert.matches(instead, got[i], 1, true)
    end
  end)
end)
