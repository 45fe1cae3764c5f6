local launch = require "tests.support.launch"

local READ = [[print(require("mpilua").world.rank .. ":" .. io.read("a"))]]

describe("the standard input", function()
  it("is empty on all ranks but the first", function()
    for _, stock_lua in ipairs { false, true } do
      local job = launch.succeed { ranks = 3, script = READ, stdin = "text", stock_lua = stock_lua }
      assert.same({ "0:text", "1:", "2:" }, launch.sorted_lines(job.stdout))
    end
  end)

  it("stays what a wrapper has made it", function()
    local job = launch.succeed { ranks = 2, script = READ,
      program = { "sh", "-c", 'printf own | "$0" "$1"', launch.binary } }
    assert.same({ "0:own", "1:own" }, launch.sorted_lines(job.stdout))
  end)
end)

if not launch.is_open_mpi() then
  describe("an MPI program that a rank runs", function()
    it("is a job of its own", function()
      local job = launch.succeed { ranks = 2, args = { launch.quote(launch.binary) }, script = [[
        local world = require("mpilua").world
        local report = " -e 'if world.rank == 0 then print(world.size) end'"
        assert(os.execute(... .. (world.rank == 0 and "" or " -n 3") .. report))
        world:barrier()]] }
      assert.same({ "1", "3" }, launch.sorted_lines(job.stdout))
    end)
  end)
end
