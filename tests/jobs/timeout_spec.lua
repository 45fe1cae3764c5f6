local launch = require "tests.support.launch"

local function run(ranks, seconds, script)
  return launch.run {
    ranks = ranks,
    options = { "--timeout", seconds },
    env = { MPILUA_DEADLOCK_SECONDS = 1000 }, -- or that report could come first
    script = "local mpi = require 'mpilua' local world = mpi.world local rank = world.rank "
      .. script,
  }
end

-- The lines that say where the ranks are.
local function report(job)
  assert.equal(1, job.status, job.stderr)
  assert.equal(1, launch.count(job.stderr, "mpilua: time-out: rank"), job.stderr)
  local lines = {}
  for line in job.stderr:gmatch("\n  (rank[^\n]*)") do lines[#lines + 1] = line end
  return lines
end

describe("--timeout", function()
  it("says where every rank is, whatever it is doing", function()
    local lines = report(run(7, 1, [[world:barrier()
      if rank <= 1 then world:recv(3) end
      if rank == 2 then world:recv() end
      if rank == 3 then while true do end end
      if rank == 4 then io.popen("sleep 5"):read("a") end
      if rank == 5 then mpi.sleep(100) end]]))
    assert.same({
      "ranks 0-1: waiting in recv at job.lua:2 for rank 3",
      "rank 2: waiting in recv at job.lua:3 for any rank",
      "rank 3: busy at job.lua:4",
      "rank 4: busy in read at job.lua:5",
      "rank 5: busy in sleep at job.lua:6",
      "rank 6: ended, last in barrier at job.lua:1",
    }, lines)
  end)

  it("names the rank that holds up a collective, though that is rank 0 and stuck in C", function()
    assert.same({
      "rank 0: busy in read at job.lua:1",
      "ranks 1-3: waiting in allreduce at job.lua:2 for rank 0",
    }, report(run(4, 0.5, [[if rank == 0 then io.popen("sleep 5"):read("a") end
      world:allreduce(1, mpi.SUM)]])))
  end)

  it("has every rank flush its files", function()
    local job = run(2, 0.3, [[FILE = io.open("log" .. rank, "w"):write("data")
      while rank == 1 do end world:barrier()]])
    assert.equal(2, #report(job))
    for rank = 0, 1 do assert.equal("data", launch.read(job.folder .. "/log" .. rank)) end
  end)

  it("shows a ring of ranks that wait for each other", function()
    assert.same({ "ranks 0-2: waiting in recv at job.lua:1: 0 for 1, 1 for 2, 2 for 0" },
      report(run(3, 0.5, "world:recv((rank + 1) % 3)")))
  end)

  it("finds an operator that never returns", function()
    local lines = report(run(2, 0.5, [[world:reduce(1, function()
      while true do end
    end)]]))
    assert.equal("rank 0: busy at job.lua:2", lines[1])
  end)

  it("covers the raw layer", function()
    local lines = report(run(2, 0.5, "world.raw:recv(mpi.zeros('int8', 1), 1 - rank)"))
    assert.matches("^ranks 0%-1: waiting in [%a:.]*recv at job.lua:1", lines[1])
  end)

  it("does without a rank 0 that is frozen", function()
    assert.same({ "rank 0: not answering", "rank 1: waiting in recv at job.lua:2 for rank 0" },
      report(run(2, 0.5, [[world:barrier() if rank == 0 then os.execute "kill -STOP $PPID" end
        world:recv(0)]])))
  end)

  it("limits each wait, and not their sum, sleep, or the work after others have ended", function()
    local job = run(2, 1, [[
      for _ = 1, 6 do
        if rank == 0 then mpi.sleep(0.2) end
        world:barrier()
      end
      if rank == 0 then mpi.sleep(1.2) print "done" end]])
    assert.same({ 0, "done\n" }, { job.status, job.stdout })
  end)
end)
