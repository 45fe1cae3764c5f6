local launch = require "tests.support.launch"

-- The same plate on plain Lua tables, with its edges in row and column 0 and past the last.
local function serial_heat(rows, columns, steps)
  local function at(plate, i, j) return i == 0 and 100.0 or plate[i] and plate[i][j] or 0.0 end
  local plate, sum, hottest = {}, 0, 0
  for _ = 1, steps do
    local new = {}
    sum, hottest = 0, 0
    for i = 1, rows do
      new[i] = {}
      for j = 1, columns do
        local around = at(plate, i - 1, j) + at(plate, i + 1, j) + at(plate, i, j - 1)
          + at(plate, i, j + 1)
        new[i][j] = (at(plate, i, j) + around) / 5
        sum, hottest = sum + new[i][j], math.max(hottest, new[i][j])
      end
    end
    plate = new
  end
  return sum / (rows * columns), hottest
end

describe("examples/heat.lua", function()
  it("agrees with a serial result, and prints the same at any rank count", function()
    local mean, hottest = serial_heat(11, 7, 60)
    local first
    for _, ranks in ipairs { 1, 3, 6 } do
      local job = launch.succeed { ranks = ranks, file = "examples/heat.lua", args = { 11, 7, 60 } }
      local got_mean, got_hottest = job.stdout:match("^mean (%S+), hottest (%S+)\n$")
      assert.near(mean, tonumber(got_mean), 1e-12)
      assert.equal(hottest, tonumber(got_hottest))
      first = first or job.stdout
      assert.equal(first, job.stdout)
    end
  end)

  it("explains bad arguments, and a plate too small for its ranks", function()
    for words, args in pairs { usage = { "wide" }, ["at least"] = { 1, 1 } } do
      local job = launch.run { ranks = 2, file = "examples/heat.lua", args = args }
      assert.equal(2, job.status)
      assert.matches(words, job.stderr)
    end
  end)
end)
