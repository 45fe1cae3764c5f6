local launch = require "tests.support.launch"

describe("comm:print", function()
  local script = [[
    local mpi = require "mpilua"
    local world = mpi.world
    mpi.sleep((world.size - world.rank) * 0.01)
    for round = 1, 30 do world:print(round, world.rank, ("x"):rep(round * 300), nil) end
  ]]
  local expected = {}
  for round = 1, 30 do
    for rank = 0, 4 do
      expected[#expected + 1] = ("%d\t%d\t%s\tnil"):format(round, rank, ("x"):rep(round * 300))
    end
  end

  it("comes out whole and in rank order, though the last rank is first", function()
    assert.same(expected, launch.lines(launch.succeed { ranks = 5, script = script }.stdout))
  end)

  it("does so under stock Lua", function()
    local job = launch.succeed { ranks = 5, script = script, stock_lua = true }
    assert.same(expected, launch.lines(job.stdout))
  end)

  it("follows the order of its own communicator", function()
    local job = launch.succeed { ranks = 3, script = [[
      local world = require("mpilua").world
      local reversed = world:split(0, -world.rank)
      reversed:print(setmetatable({}, { __tostring = function() return "w" .. world.rank end }))
      reversed:print()
    ]] }
    assert.equal("w2\nw1\nw0\n\n\n\n", job.stdout)
  end)

  it("raises if the output cannot be written", function()
    local folder = launch.folder { ["job.lua"] = [[require("mpilua").world:print("lost")]] }
    local job = launch.shell(launch.command { file = folder .. "/job.lua" } .. " >/dev/full")
    assert.equal(1, job.status)
    assert.matches("job.lua:1: print failed on rank 0: No space left", job.stderr, 1, true)
  end)
end)
