local launch = require "tests.support.launch"

local PRELUDE = "local mpi = require 'mpilua' local world = mpi.world "

describe("Ctrl-C", function()
  -- Once every rank runs `statement`, signals the launcher, which passes it on.
  local function interrupt(ranks, statement)
    local script = [[
      world:barrier()
      if world.rank == 0 then io.open("ready", "w"):close() end
      ]] .. statement
    local job = { ranks = ranks, script = PRELUDE .. script }
    return launch.shell(
      "{ until [ -e ready ]; do sleep 0.02; done; sleep 0.2; kill -INT $$; } & exec "
        .. launch.command(job),
      { cwd = launch.folder { ["job.lua"] = job.script } })
  end

  for _, statement in ipairs {
    "while true do pcall(function() while true do end end) end",
    "if world.size > 1 then world:recv() else mpi.sleep(100) end",
    "coroutine.wrap(function() while true do end end)()",
    "for _ = 1, 100 do os.execute 'sleep 2' end",
  } do
    it("ends " .. statement, function()
      local job = interrupt(nil, statement)
      assert.same({ 130, "mpilua: interrupted at job.lua:3\n" }, { job.status, job.stderr })
    end)

    it("through the launcher ends " .. statement, function()
      if launch.is_open_mpi() then pending("Open MPI's launcher picks its own status") end
      local job = interrupt(3, statement)
      assert.equal(130, job.status)
      assert.matches("interrupted at job.lua:3", job.stderr)
    end)
  end

  it("on one rank ends the job, and flushes that rank's files", function()
    local job = launch.run { ranks = 3, script = PRELUDE .. [[
      if world.rank == 1 then
        FILE = io.open("out", "w"):write("data")
        os.execute "kill -INT $PPID"
      end
      world:barrier()]] }
    assert.equal(130, job.status)
    assert.matches("^mpilua: rank 1: interrupted at job.lua:3\n", job.stderr)
    assert.equal("data", launch.read(job.folder .. "/out"))
  end)
end)

describe("a hang-up", function()
  local command = launch.command { options = { "-e", "os.execute 'kill -HUP $PPID' print 'on'" } }

  it("ends a job", function()
    local job = launch.shell(command)
    assert.same({ 129, "" }, { job.status, job.stdout })
  end)

  it("does not under nohup", function()
    local job = launch.shell("nohup " .. command)
    assert.same({ 0, "on\n" }, { job.status, job.stdout })
  end)
end)
