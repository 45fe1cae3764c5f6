-- What comm:shared costs a host, as Linux counts it.
local launch = require "tests.support.launch"

local PRELUDE = [[
  local mpi = require "mpilua"
  local world, MIB = mpi.world, 1 << 20
  local function read(path)
    local file <close> = assert(io.open(path))
    return file:read("a")
  end
]]

describe("a shared array", function()
  it("is counted once, and is unmapped when it is collected", function()
    local job = launch.succeed { ranks = 3, memory = 2048, script = PRELUDE .. [[
      local host = world:split_shared()
      local shared = world:shared("uint8", 96 * MIB)
      if host.rank == 0 then shared:fill(1) end
      world:barrier()
      assert(shared:sum() == #shared)
      world:barrier()
      local kib = read("/proc/self/smaps"):match("memfd:mpilua%-shared.-\nPss: *(%d+)")
      local total = host:allreduce(tonumber(kib), mpi.SUM)
      shared = nil
      for _ = 1, 3 do collectgarbage() end
      assert(not read("/proc/self/maps"):find("mpilua-shared", 1, true))
      if world.rank == 0 then print(total / 1024) end
    ]] }
    assert.near(96, tonumber(job.stdout), 1)
  end)

  it("has no name and no open file, so that kill -9 leaves nothing behind", function()
    local job = launch.run { ranks = 2, script = PRELUDE .. [[
      local shared = world:shared("uint8", MIB):fill(1)
      local pid = read("/proc/self/stat"):match("%d+")
      assert(not os.execute(("ls -l /proc/%s/fd | grep -q mpilua-shared"):format(pid)))
      world:print(read("/proc/self/maps"):match("%d+ +/memfd:mpilua%-shared %(deleted%)"))
      io.stdout:flush()
      world:barrier()
      os.execute("sleep 0.2; kill -9 " .. pid)
      mpi.sleep(#shared)
    ]] }
    assert.are_not.equal(0, job.status)
    local inode = assert(job.stdout:match("(%d+) +/memfd"), job.stdout .. job.stderr)
    local holders = "grep -ls ' %s  */memfd:mpilua-shared' /proc/[0-9]*/maps"
    assert.equal("", launch.shell(holders:format(inode)).stdout)
  end)
end)
