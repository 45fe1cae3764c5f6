local launch = require "tests.support.launch"
local scripted = require "tests.support.scripted"

local QUICKLY = { MPILUA_DEADLOCK_SECONDS = 0.05 }

-- The lines that say where the ranks are.
local function report(ranks, script, settings)
  settings = settings or { env = QUICKLY }
  settings.ranks, settings.script = ranks, "local rank = world.rank " .. script
  local job = scripted.run(settings)
  assert.equal(1, job.status, job.stderr)
  assert.equal(1, launch.count(job.stderr, "deadlock"), job.stderr)
  local lines = {}
  for line in job.stderr:gmatch("\n  (rank[^\n]*)") do lines[#lines + 1] = line end
  return lines
end

describe("a deadlock ends the job with a report:", function()
  for _, stock_lua in ipairs { false, true } do
    it("a ring of receives, under " .. (stock_lua and "lua5.4" or "mpilua"), function()
      assert.same({
        "rank 0: waiting in recv at job.lua:1 for rank 1",
        "rank 1: waiting in recv at job.lua:1 for rank 2",
        "rank 2: waiting in recv at job.lua:1 for rank 0",
      }, report(3, "world:recv((rank + 1) % 3)", { stock_lua = stock_lua }))
    end)
  end

  it("large and synchronous sends, while another rank computes and one has ended", function()
    assert.same({
      "rank 1: waiting in send at job.lua:2 for rank 2",
      "rank 2: waiting in ssend at job.lua:3 for rank 1",
    }, report(4, [[while rank == 0 do end
      if rank == 1 then world:send(("x"):rep(20000), 2) end
      if rank == 2 then world:ssend(1, 1) end]]))
  end)

  it("collectives that cross on two communicators", function()
    assert.same({
      "rank 0: waiting in barrier at job.lua:2 for rank 1",
      "rank 1: waiting in wait at job.lua:3 for rank 0",
    }, report(2, [[local other = world:split(0, -rank)
      if rank == 0 then world:barrier() end
      other:iallreduce(1, mpi.SUM):wait()]]))
  end)

  it("a receive against a collective, with the ranks that wait behind them", function()
    assert.same({
      "rank 0: waiting in recv at job.lua:1 for rank 4",
      "ranks 1-2,4: waiting in allgather at job.lua:2 for rank 0",
      "rank 3: waiting in allgather at job.lua:2 for rank 1",
    }, report(5, [[world:barrier() if rank == 0 then world:recv(4) end
      world:allgather(rank)]], {})) -- not quickly, since a rank that is late is left out
  end)

  it("receives, while a collective is pending that a busy rank has yet to start", function()
    assert.same({
      "rank 0: waiting in recv at job.lua:3 for rank 1",
      "rank 1: waiting in recv at job.lua:3 for rank 0",
    }, report(3, [[while rank == 2 do mpi.sleep(0.01) end
      world:ibarrier()
      world:recv(1 - rank)]]))
  end)

  it("wildcards, probes and waitany, though messages that nobody wants are waiting", function()
    assert.same({
      "ranks 0,3: waiting in recv at job.lua:4 for any rank",
      "rank 1: waiting in waitany at job.lua:2 for any of ranks 0,2",
      "rank 2: waiting in probe at job.lua:3 for rank 1",
    }, report(5, [[world:send("other", (rank + 1) % 4, 7)
      if rank == 1 then mpi.waitany { world:irecv(0, 1), world:irecv(2, 1) } end
      if rank == 2 then world:probe(1, 1) end
      if rank < 4 then world:recv { tag = 1 } end]]))
  end)
end)

describe("a deadlock", function()
  it("leaves the ranks' files complete", function()
    local job = scripted.run { ranks = 3, env = QUICKLY, script = [[
      FILE = io.open("log" .. world.rank, "w"):write("data")
      world:recv()]] }
    assert.matches("^mpilua: deadlock", job.stderr)
    for rank = 0, 2 do assert.equal("data", launch.read(job.folder .. "/log" .. rank)) end
  end)
end)

describe("a deadlock inside comm:try", function()
  it("fails the innermost scope, names its lowest stuck rank, and the job goes on", function()
    scripted.succeed { ranks = 5, env = QUICKLY, script = [[
      local rank = world.rank
      local half = world:split(rank < 3 and 0 or 1)
      local outcome = { world:try(function()
        local ok, message, culprit = half:try(function()
          -- Catching the error does not save the scope.
          local other = 2 * half.size - 3 - half.rank
          if half.rank >= half.size - 2 then pcall(half.recv, half, other) end
        end)
        expect.mentions(message, "deadlock", "job.lua:7")
        world:barrier()
        return ok, culprit
      end) }
      expect.same({ true, false, half.size - 2 }, outcome)
      expect.same(5, world:allreduce(1, mpi.SUM))
    ]] }
  end)
end)

describe("no deadlock is reported", function()
  it("while a partner computes, sleeps, polls, waits with a limit or is in a raw call", function()
    scripted.succeed { ranks = 3, env = { MPILUA_DEADLOCK_SECONDS = 0.002 }, script = [[
      local function for_a_while(f)
        local finish = mpi.wtime() + 0.15
        repeat f() until mpi.wtime() > finish
      end
      local never, byte = world:irecv(0, 9), mpi.zeros("int8", 1)
      for index, busy in ipairs {
        function() for_a_while(os.clock) end,
        function() mpi.sleep(0.15) end,
        function() for_a_while(function() never:test() world:iprobe(0) end) end,
        function() never:test { timeout = 0.15 } end,
        function() world.raw:recv(byte, 1) end,
      } do
        if world.rank == 2 then
          busy()
          world:send("go", 0)
        elseif world.rank == 0 then
          world:recv()
        elseif index == 5 then
          mpi.sleep(0.15)
          world.raw:send(byte, 2)
        end
        world:barrier()
      end
    ]] }
  end)

  it("in a random program with delays, whose planted ones are all found", function()
    scripted.succeed { ranks = 5, env = { MPILUA_DEADLOCK_SECONDS = 0.001 }, timeout = 180,
      script = [[require("tests.support.random_program")(11, 400)]] }
  end)
end)
