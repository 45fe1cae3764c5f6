local launch = require "tests.support.launch"

describe("math.random", function()
  it("differs between ranks whose addresses are the same", function()
    if launch.shell("setarch -R true").status ~= 0 then pending("addresses stay randomized") end
    for _, stock_lua in ipairs { false, true } do
      local job = { ranks = 5, stock_lua = stock_lua, script = [[
        math.random()
        local world = require("mpilua").world
        local first = math.random(0)
        math.randomseed()
        world:print(first .. "\n" .. math.random(0))]] }
      local result = launch.shell("setarch -R " .. launch.command(job),
        { cwd = launch.folder { ["job.lua"] = job.script } })
      local numbers = launch.sorted_lines(result.stdout)
      assert.equal(10, #numbers, result.stderr)
      for i = 2, #numbers do assert.not_equal(numbers[i - 1], numbers[i]) end
    end
  end)

  it("goes on from a seed of the script's, as without mpilua", function()
    local script = [[
      math.randomseed(42)
      print(math.random(0))
      if ... then require "mpilua" end
      print(math.random(0), math.randomseed(1, 7))
      print(math.random(0), pcall(math.randomseed, {}))
      local seed = { math.randomseed() }
      local drawn = math.random(0)
      math.randomseed(table.unpack(seed))
      print(drawn == math.random(0))]]
    local expected = launch.succeed { stock_lua = true, script = script }.stdout
    for _, stock_lua in ipairs { false, true } do
      local job = launch.succeed { stock_lua = stock_lua, script = script, args = { "load" } }
      assert.equal(expected, job.stdout)
    end
  end)
end)
