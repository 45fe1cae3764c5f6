local launch = require "tests.support.launch"

local PRELUDE = "local mpi = require 'mpilua' local world = mpi.world "

-- Runs `command` in a shell whose `$$` becomes the job, once the ranks have called `ready`.
local function signalled(job, command)
  job.script = PRELUDE
    .. "local function ready() world:barrier() io.open('ready', 'a'):write('\\n'):close() end "
    .. job.script
  local folder = launch.folder { ["job.lua"] = job.script }
  local result = launch.shell(
    (": >ready; { until [ $(wc -l <ready) = %d ]; do sleep 0.02; done; sleep 0.2; %s; } & exec %s")
      :format(job.ranks or 1, command, launch.command(job)), { cwd = folder })
  result.folder = folder
  return result
end

describe("Ctrl-C", function()
  -- Once every rank runs `statement`, signals the launcher, which passes it on.
  local function interrupt(ranks, statement)
    return signalled({ ranks = ranks, script = "ready()\n\n" .. statement }, "kill -INT $$")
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

describe("SIGTERM", function()
  it("says where the ranks were, and leaves their files complete", function()
    if launch.is_open_mpi() then pending("Open MPI's launcher ends the ranks itself") end
    local job = signalled({ ranks = 5, script = [[local rank = world.rank
      FILE = io.open("log" .. rank, "w"):write("data") ready()
      if rank <= 1 then world:recv(2) end
      if rank == 2 then while true do end end
      if rank == 3 then ("a"):rep(5000):find(".-.-.-.-b") end]] }, "kill $$")
    assert.equal(143, job.status)
    for _, line in ipairs {
      "  ranks 0-1: waiting in recv at job.lua:3 for rank 2\n",
      "  rank 2: busy at job.lua:4\n",
      "mpilua: rank 3: terminated by SIGTERM, busy in find at job.lua:5\n",
      "  rank 4: ended\n",
    } do assert.matches(line, job.stderr, 1, true) end
    for rank = 0, 4 do assert.equal("data", launch.read(job.folder .. "/log" .. rank)) end
  end)

  it("to one rank ends the job likewise", function()
    local job = launch.run { ranks = 3, script = PRELUDE .. [[world:barrier()
      if world.rank == 1 then os.execute "sleep 0.2; kill $PPID" end
      world:recv(1)]] }
    assert.equal(143, job.status)
    assert.matches("^mpilua: rank 1: terminated by SIGTERM\n  ranks 0,2: waiting", job.stderr)
  end)

  it("names mpi.run, and not what that calls", function()
    local job = launch.run { script = PRELUDE .. [[mpi.run { "sh", "-c",
      "kill " .. io.open("/proc/self/stat"):read("n") .. "; sleep 10" }]] }
    assert.equal(143, job.status)
    assert.matches("busy in run at job.lua:1\n", job.stderr)
  end)

  it("stays ignored if it was", function()
    local job = launch.succeed { script = "os.execute 'kill $PPID' print 'on'",
      program = { "sh", "-c", 'trap "" TERM; exec "$0" "$1"', launch.binary } }
    assert.equal("on\n", job.stdout)
  end)
end)

describe("comm:should_stop", function()
  for _, stock_lua in ipairs { false, true } do
    local where = stock_lua and " in stock Lua" or ""

    it("tells all ranks of a signal to one, until a second SIGTERM" .. where, function()
      local job = launch.run { ranks = 3, stock_lua = stock_lua, script = PRELUDE .. [[
        for _, step in ipairs { { -1 }, { 2, "USR1" }, { -1 }, { 1, "TERM" }, { 1, "TERM" } } do
          if world.rank == step[1] then os.execute("kill -" .. step[2] .. " $PPID") end
          local names = world:gather(tostring(world:should_stop()))
          if names then print(table.concat(names, " ")) end
          world:barrier()
        end]] }
      assert.not_equal(0, job.status)
      assert.same({ "nil nil nil", "USR1 USR1 USR1", "USR1 USR1 USR1", "TERM TERM TERM" },
        table.move(launch.lines(job.stdout), 1, 4, 1, {}))
      assert.equal(1, launch.count(job.stdout, "TERM TERM TERM"))
    end)
  end

  it("takes the launcher's copy of a SIGTERM for the same one", function()
    if launch.is_open_mpi() or os.getenv("HYDRA_HOST_FILE") then pending("needs Hydra, here") end
    local job = signalled({ ranks = 2, script = [[
      world:should_stop()
      os.execute("echo $PPID >>pids") ready()
      repeat mpi.sleep(0.01) until world:should_stop()
      mpi.sleep(0.4)
      world:print("saved")]] }, "kill $(cat pids); sleep 0.02; kill $$")
    assert.same({ 0, "saved\nsaved\n" }, { job.status, job.stdout })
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
