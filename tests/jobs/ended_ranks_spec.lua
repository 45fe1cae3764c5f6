local launch = require "tests.support.launch"
local scripted = require "tests.support.scripted"

for _, stock_lua in ipairs { false, true } do
  describe("a rank that ends early under " .. (stock_lua and "lua5.4" or "mpilua"), function()
    it("ends the job of a rank that waits for it, naming both and the line", function()
      local job = scripted.run { ranks = 2, stock_lua = stock_lua, script = [[
        if world.rank == 1 then return end
        world:barrier()
      ]] }
      assert.equal(1, job.status)
      for _, words in ipairs { "job.lua:2:", "barrier", "rank 0", "rank 1", "ended" } do
        assert.matches(words, job.stderr, 1, true)
      end
    end)

    it("is an error, within a second, in every kind of wait and on any communicator", function()
      scripted.succeed { ranks = 5, stock_lua = stock_lua, script = [[
        local reversed, grid = world:split(0, -world.rank), world:cart { 0, 0 }
        local rest = world:split(world.rank == 3 and 1 or 0)
        local large = mpi.zeros("int8", 1 << 20)
        if world.rank == 3 then return mpi.sleep(0.05) end
        for _, wait in ipairs {
          function() world:allreduce(1, mpi.SUM) end,
          function() world:bcast(large) end,
          function() reversed:barrier() end,
          function() grid:gather(1) end,
          function() world:exchange {} end,
          function() world:dup() end,
          function() world:recv(3) end,
          function() world:probe(3) end,
          function() world:send(large, 3) end,
          function() world:sendrecv(1, { dest = mpi.PROC_NULL, source = 3 }) end,
          function() world:irecv(3):wait() end,
          function() mpi.waitall { world:isend(large, 3) } end,
          function() mpi.waitany { world:irecv(3) } end,
        } do
          local start = mpi.wtime()
          expect.raises(wait, "job.lua:" .. debug.getinfo(wait).linedefined, "rank 3", "ended")
          assert(mpi.wtime() - start < 1)
        end
        expect.same(4, rest:allreduce(1, mpi.SUM))
      ]] }
    end)

    it("still delivers what it sent, also by os.exit and from dropped requests", function()
      local job = scripted.succeed { ranks = 4, stock_lua = stock_lua, script = [[
        local samples = require "tests.support.samples"
        local function values(rank)
          return { rank, samples.text(rank, 1 << 20), samples.array(rank, "int32", 1 << 18),
                   { samples.array(rank, "int8", 1 << 16) } }
        end
        if world.rank > 0 then
          for _, value in ipairs(values(world.rank)) do world:isend(value, 0) end
          if world.rank > 1 then os.exit(0, world.rank == 3) end
          return
        end
        mpi.sleep(0.2)
        for rank = 1, 3 do
          for _, value in ipairs(values(rank)) do expect.same(value, (world:recv(rank))) end
          expect.raises(function() world:recv(rank) end, "rank " .. rank, "ended")
        end
        print("received")
      ]] }
      assert.equal("received\n", job.stdout)
    end)
  end)
end

describe("a rank that has ended", function()
  it("fails a receive from anyone only when nobody is left to send", function()
    scripted.succeed { ranks = 3, script = [[
      if world.rank == 2 then
        mpi.sleep(0.2)
        world:send("late", 0)
      elseif world.rank == 0 then
        expect.same("late", (world:recv()))
        expect.raises(function() world:recv() end, "ended")
      end
    ]] }
  end)

  it("does not fail waitany while another request can finish", function()
    scripted.succeed { ranks = 3, script = [[
      if world.rank == 2 then
        mpi.sleep(0.2)
        world:send("late", 0)
      elseif world.rank == 0 then
        expect.same(2, (mpi.waitany { world:irecv(1), world:irecv(2) }))
      end
    ]] }
  end)

  it("does not fail a collective that it took part in, however slow the others are", function()
    scripted.succeed { ranks = 5, script = [[
      local total = world:scan(world.rank, function(a, b)
        mpi.sleep(0.02 * world.rank)
        return a + b
      end)
      expect.same(world.rank * (world.rank + 1) // 2, total)
    ]] }
  end)

  it("fails comm:try on the others, and does not hang it", function()
    scripted.succeed { ranks = 3, script = [[
      if world.rank == 1 then return end
      local caught, ok, message = pcall(world.try, world, world.barrier, world)
      assert(not (caught and ok))
      expect.mentions(caught and message or ok, "rank 1", "ended")
    ]] }
  end)

  it("is named at the end of a chain of waiting ranks", function()
    local job = scripted.run { ranks = 4, script = [[
      if world.rank < 3 then world:recv(world.rank + 1) end
    ]] }
    assert.equal(1, job.status)
    assert.matches("rank 3", job.stderr, 1, true)
  end)
end)

describe("a killed rank", function()
  local function is_running(pid)
    local stat <close> = io.open("/proc/" .. pid .. "/stat")
    return stat ~= nil and (stat:read("a") or ""):match("%) [^Z]") ~= nil
  end

  it("ends the job with a nonzero status and leaves no process behind", function()
    local job = scripted.run { ranks = 4, script = [[
      local pid = io.open("/proc/self/stat"):read("n")
      assert(io.open("pid" .. world.rank, "w")):write(pid):close()
      world:barrier()
      if world.rank == 2 then os.execute("kill -KILL " .. pid) end
      while world.rank == 3 do math.random() end
      world:barrier()
    ]] }
    assert.not_equal(0, job.status)
    for rank = 0, 3 do
      local pid = launch.read(job.folder .. "/pid" .. rank)
      for _ = 1, 50 do
        if is_running(pid) then os.execute("sleep 0.1") end
      end
      assert.is_false(is_running(pid))
    end
  end)
end)

describe("comm:try around raw calls", function()
  it("ends the job and says why if a raw collective is left half done", function()
    local job = scripted.run { ranks = 2, script = [[
      world:try(function()
        if world.rank == 1 then error("broken") end
        world.raw:ibarrier():wait()
      end)
      world:barrier()
      print("went on")
    ]] }
    assert.equal(1, job.status)
    assert.matches("raw", job.stderr)
    assert.equal("", job.stdout)
  end)
end)
