local launch = require "tests.support.launch"
local scripted = require "tests.support.scripted"

describe("communicators", function()
  it("run out of nothing when 10,000 are closed, and 10,000 dropped", function()
    scripted.succeed { ranks = 2, timeout = 120, script = [[
      local function use(comm)
        expect.same(3, comm:allreduce(world.rank + 1, mpi.SUM))
        return comm
      end
      for _ = 1, 10000 do
        local _ <close> = use(world:dup())
      end
      -- With a large heap the collector is in no hurry, and on each rank at another pace.
      local ballast = ("x"):rep(world.rank << 26)
      for i = 1, 10000 do use(i % 2 == 0 and world:dup() or world:split(0)) end
      return ballast
    ]] }
  end)

  it("are an error, not a crash, if a finalizer frees one in the middle of a call", function()
    scripted.succeed { env = { MALLOC_PERTURB_ = 165 }, script = [[
      local buffer, one, zero = mpi.zeros("int8", 1), { 1 }, { 0 }
      for _, call in ipairs {
        function(comm) comm.raw:ibarrier() end,
        function(comm) comm.raw:allgatherv(buffer, buffer, one, zero) end,
        function(comm) comm.raw:sendrecv(buffer, 0, 0, buffer) end,
        function(comm) comm:group() end,
      } do
        local comm = world:dup()
        call(comm)
        -- The next allocation runs a whole cycle.
        collectgarbage("incremental", 100, 1000, 40)
        collectgarbage("stop")
        setmetatable({}, { __gc = function() comm:free() end })
        expect.raises(function()
          collectgarbage("restart")
          call(comm)
        end, "freed")
      end
    ]] }
  end)

  it("are split by node", function()
    scripted.succeed { ranks = 3, script = [[
      local neighbors = {}
      for index, host in ipairs(world:allgather(mpi.hostname())) do
        if host == mpi.hostname() then neighbors[#neighbors + 1] = index - 1 end
      end
      expect.same(neighbors, world:split_shared():allgather(world.rank))
    ]] }
  end)

  it("are a clear error on all ranks if too many are held, until some are freed", function()
    scripted.succeed { ranks = 2, timeout = 120, script = [[
      local held = {}
      local ok, message = pcall(function()
        for i = 1, 100000 do held[i] = world:dup() end
      end)
      assert(#held >= 500, #held)
      expect.same({ #held, #held }, world:allgather(#held))
      if not ok then expect.all_raise(world, function() error(message, 0) end, "communicators") end
      expect.same(2, held[#held]:allreduce(1, mpi.SUM))
      for i = 1, 10 do held[i]:free() end
      expect.same(2, world:dup():allreduce(1, mpi.SUM))
    ]] }
  end)
end)

describe("10,000 pending requests", function()
  it("match by tag in any order, whichever side comes first", function()
    scripted.succeed { ranks = 2, script = [[
      local count, other = 10000, 1 - world.rank
      local function value(tag) return tag % 100 == 0 and ("x"):rep(10000 + tag) or tag end
      for _, receive_first in ipairs { true, false } do
        local receives, sends = {}, {}
        local function receive()
          for tag = 1, count do receives[tag] = world:irecv(tag % 2 == 0 and other or nil, tag) end
        end
        if receive_first then receive() end
        world:barrier()
        for i = 1, count do sends[i] = world:isend(value(count + 1 - i), other, count + 1 - i) end
        world:barrier()
        if not receive_first then receive() end
        for tag, got in ipairs(mpi.waitall(receives)) do expect.same(value(tag), got) end
        expect.same(count, #mpi.waitall(receives))
        mpi.waitall(sends)
      end
    ]] }
  end)

  it("match wildcards in order, and can be cancelled", function()
    scripted.succeed { ranks = 2, script = [[
      local receives = {}
      for i = 1, 10000 do receives[i] = world:irecv() end
      for i = 2, 10000, 2 do assert(receives[i]:cancel()) end
      world:barrier()
      for i = 1, 10000, 2 do world:send(i, 1 - world.rank, i % 7) end
      for i = 1, 10000, 2 do expect.same(i, (receives[i]:wait())) end
    ]] }
  end)
end)

for _, stock_lua in ipairs { false, true } do
  describe("an exit under " .. (stock_lua and "lua5.4" or "mpilua"), function()
    local function expect_clean(script)
      local job = scripted.run { ranks = 3, stock_lua = stock_lua, script = script }
      assert.same({ 0, "", "" }, { job.status, job.stdout, job.stderr })
    end

    it("is clean with live communicators, and requests that nobody matches", function()
      expect_clean [[
        kept = { world:dup(), world:split(world.rank % 2), world:cart { 0 }, world:group() }
        local right = (world.rank + 1) % world.size
        for _, comm in ipairs { world, kept[1] } do
          kept[#kept + 1] = comm:irecv(nil, 1)
          kept[#kept + 1] = comm:isend("small", right, 2)
          kept[#kept + 1] = comm:isend(mpi.zeros("int8", 1 << 22), right, 3)
          comm:isend(("x"):rep(1 << 20), world.rank, 4)
          comm:irecv { tag = 5, out = mpi.zeros("int8", 1 << 20) }
          comm:isend(mpi.zeros("int8", 1 << 20), right, 5)
        end
        if world.rank == 1 then os.exit(true) end
      ]]
    end)

    it("is clean with finalizers that call MPI", function()
      expect_clean [[
        local comm, request
        local function finalizer()
          pcall(world.allreduce, world, 1, mpi.SUM)
          pcall(comm.barrier, comm)
          pcall(comm.free, comm)
          pcall(request.test, request)
          pcall(world.isend, world, ("x"):rep(1 << 20), 0)
          pcall(world.dup, world)
        end
        older = setmetatable({}, { __gc = finalizer })
        comm, request = world:dup(), world:irecv(nil, 9)
        newer = setmetatable({}, { __gc = finalizer })
      ]]
    end)

    it("lets a finalizer wait for requests, and start new ones", function()
      local job = scripted.succeed { ranks = 2, stock_lua = stock_lua,
                                     env = { MALLOC_PERTURB_ = 165 }, script = [[
        local text = ("x"):rep(1 << 20)
        if world.rank == 0 then
          logger = setmetatable({}, { __gc = function(self)
            world:isend(text .. self.request:wait(), 1)
            world:irecv(1, 9)
          end })
          logger.request = world:irecv(1)
        else
          mpi.sleep(0.1)
          world:send("last words", 0)
          mpi.sleep(0.1)
          print(world:recv(0) == text .. "last words")
        end
      ]] }
      assert.equal("true\n", job.stdout)
    end)
  end)
end

-- The sanitizer has an allocator of its own, and cannot run under a cap on address space.
if not launch.sanitizer then
  describe("sends whose requests are dropped", function()
    it("do not pile up while a large heap keeps the collector idle", function()
      scripted.succeed { ranks = 2, script = [[
        local memory = require "tests.support.memory"
        local ballast, value = ("x"):rep(32 << 20), { ("y"):rep(8000) }
        collectgarbage()
        local before = memory.resident()
        for round = 1, 10000 do
          if world.rank == 0 then world:isend(value, 1) else world:recv(0) end
          if round % 100 == 0 then world:barrier() end
        end
        assert(world.rank == 1 or memory.resident() - before < 30, memory.resident() - before)
        return ballast
      ]] }
    end)
  end)

  describe("memory that one rank cannot have", function()
    it("is survived or reported at each allocation of a bcast", function()
      assert.is_true(require "tests.support.allocation_failures"(2) > 10)
    end)

    it("fails a collective on all ranks, and a receive on the receiver", function()
      scripted.succeed { ranks = 3, memory = 1536, script = [[
        local large, ballast = mpi.zeros("int8", 96 << 20), {}
        local text = world.rank == 0 and large:tobytes() or ""
        if world.rank == 1 then
          repeat until not pcall(function() ballast[#ballast + 1] = mpi.zeros("int8", 16 << 20) end)
          for _ = 1, 3 do table.remove(ballast) end
          collectgarbage()
        end
        local each = { large, large, large }
        for _, call in ipairs {
          { "bcast", large }, { "bcast", text }, { "bcast", { text } }, { "gather", large, 1 },
          { "allgather", text }, { "scatter", each }, { "alltoall", each }, { "exchange", each },
          { "reduce", large, mpi.SUM, 1 }, { "allreduce", large, mpi.SUM },
          { "allreduce", text, function(a) return a end }, { "scan", large, mpi.SUM },
          { "exscan", large, mpi.SUM }, { "reduce_scatter", each, mpi.SUM },
          { "gatherv", large, 1 }, { "allgatherv", large }, { "alltoallv", each },
          { "scatterv", large, { counts = { 0, #large, 0 } } },
        } do
          expect.all_raise(world, function() world[call[1] ](world, table.unpack(call, 2)) end,
                           call[1], "rank 1", "memory")
          collectgarbage()
        end
        if world.rank == 0 then
          for _, value in ipairs { large, text, "next" } do world:send(value, 1) end
        elseif world.rank == 1 then
          for _ = 1, 2 do expect.raises(function() world:recv() end, "memory") end
          expect.same("next", (world:recv()))
        end
      ]] }
    end)
  end)
end
