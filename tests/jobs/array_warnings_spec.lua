-- Arguments that a call drops, which only a warning can point out.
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

  it("is passed over in silence without -W, or if it is nil", function()
    assert.same({}, warnings "m:copy('float32')")
    assert.same({}, warnings("m:copy(nil); m:slice(1, 2, nil)", { "-W" }))
  end)
end)
