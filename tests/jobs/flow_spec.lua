-- Messages under pressure: flow control, MPI's requests, raw collectives, finalizers, the exit.
local launch = require "tests.support.launch"
local scripted = require "tests.support.scripted"

-- The sanitizer keeps freed memory aside.
local MEASURE = ([[local memory = require "tests.support.memory" local before = memory.resident()
  local function expect_flat(mib)
    assert(%s or memory.peak() - before < mib, memory.peak() - before)
  end ]]):format(launch.sanitizer ~= nil)

describe("a producer", function()
  for _, send in ipairs { "send", "isend" } do
    it("that uses " .. send .. " is held back by a slow consumer, which polls", function()
      scripted.succeed { ranks = 2, memory = 1024, script = MEASURE .. ([[
        local count, padding, stop = 15000, ("x"):rep(8000), world:irecv(nil, 1)
        for i = 1, count do
          if world.rank == 0 then
            world:%s({ i, padding }, 1)
          else
            expect.same(i, world:recv(0, 0)[1])
            if i %% 100 == 0 then mpi.sleep(0.002) end
            assert(not stop:test())
          end
        end
        if world.rank == 1 then expect_flat(32) end
      ]]):format(send) }
    end)
  end

  it("is held back through the middle of a pipeline", function()
    scripted.succeed { ranks = 3, memory = 1024, script = MEASURE .. [[
      local padding = ("x"):rep(8000)
      for i = 1, 12000 do
        local item = world.rank == 0 and { i, padding } or world:recv(world.rank - 1)
        if world.rank < 2 then world:send(item, world.rank + 1) end
        if world.rank == 2 and i % 100 == 0 then mpi.sleep(0.01) end
        expect.same(i, item[1])
      end
      expect_flat(40)
    ]] }
  end)

  it("is held back while its consumer works on the messages of others, and polls", function()
    scripted.succeed { ranks = 4, memory = 1024, script = MEASURE .. [[
      local count, padding, stop = 4000, ("x"):rep(8000), world:irecv(nil, 1)
      for _ = 1, world.rank > 0 and count or 0 do world:send(padding, 0) end
      for i = 1, world.rank == 0 and 3 * count or 0 do
        world:recv { tag = 0 }
        if i % 100 == 0 then mpi.sleep(0.01) end
        assert(not stop:test())
      end
      expect_flat(48)
    ]] }
  end)

  it("is let go by a receiver that polls for its last message, and takes others", function()
    scripted.succeed { ranks = 3, script = [[
      if world.rank == 0 then
        local last = world:irecv(1, 1)
        repeat until world:sendrecv(true, { dest = 2 }) and last:test()
        world:send(false, 2)
      elseif world.rank == 1 then
        for _ = 1, 2000 do world:send(("x"):rep(8000), 0) end
        world:send("last", 0, 1)
      else
        while world:recv(0) do world:send(true, 0) end
      end
    ]] }
  end)

  it("is let go by a receiver that waits for anything else", function()
    scripted.succeed { ranks = 2, memory = 1024, script = [[
      local count, padding = 2500, ("x"):rep(8000)
      local byte = mpi.zeros("int8", 1)
      for _, meet in ipairs {
        function() world:barrier() end,
        function() world:sendrecv(1, { dest = 1 - world.rank, tag = 1 }) end,
        function()
          local request = world:ibarrier()
          repeat until request:test()
        end,
        function() world.raw:sendrecv(byte, 1 - world.rank, 0, byte) end,
      } do
        for i = 1, world.rank == 0 and count or 0 do world:send({ i, padding }, 1) end
        meet()
        for i = 1, world.rank == 1 and count or 0 do expect.same(i, world:recv(0, 0)[1]) end
      end
      for i = 1, count do world:send({ i, padding }, 1 - world.rank) end
      for i = 1, count do expect.same(i, world:recv()[1]) end
    ]] }
  end)

  it("gets past a receiver that is blocked inside MPI", function()
    scripted.succeed { ranks = 2, script = [[
      for i = 1, world.rank == 0 and 100000 or 0 do world:send(i, 1) end
      world.raw:barrier()
      for i = 1, world.rank == 1 and 100000 or 0 do expect.same(i, (world:recv(0))) end
    ]] }
  end)
end)

it("a dropped irecv stays posted until the dropped collectives have ended", function()
  scripted.succeed { ranks = 2, script = [[
    if world.rank == 0 then return world:irecv(1), world:ibarrier() end
    mpi.sleep(0.2)
    world:send(("x"):rep(20000), 0)
    world:barrier()
  ]] }
end)

describe("past what MPI has requests for", function()
  it("the pieces of values queue", function()
    scripted.succeed { ranks = 2, env = { MPILUA_SEGMENT_BYTES = 16 }, script = [[
      local value, requests = {}, {}
      for i = 1, 70 do value[i] = ("x"):rep(17) .. i end
      for i = 1, 2000 do
        requests[i] = world.rank == 0 and world:isend(value, 1) or world:irecv(0)
      end
      local values = mpi.waitall(requests)
      if world.rank == 1 then expect.same({ value, value }, { values[1], values[2000] }) end
    ]] }
  end)

  it("raw calls refuse, and values still move", function()
    scripted.succeed { ranks = 2, script = [[
      local byte, requests = mpi.zeros("int8", 1), {}
      if world.rank == 0 then
        expect.raises(function()
          for i = 1, 300000 do requests[i] = world.raw:irecv(byte, 1, i) end
        end, "too many requests")
        assert(#requests > 200000, #requests)
      end
      local text = ("x"):rep(1 << 20)
      expect.same(text, (world:sendrecv(text, { dest = 1 - world.rank })))
      for i = 1, #requests do assert(requests[i]:cancel()) end
      world.raw:ibarrier():wait()
    ]] }
  end)
end)

describe("requests that are dropped unread", function()
  it("do not pile up what they have received, even within one wait", function()
    scripted.succeed { ranks = 2, memory = 1024, script = MEASURE .. [[
      local count, text = 3000, ("x"):rep(100000)
      for _ = 1, world.rank == 1 and count or 0 do world:irecv(0) end
      world:barrier()
      for _ = 1, world.rank == 0 and count or 0 do world:send(text, 1) end
      for _ = 1, count do
        if world.rank == 0 then world:send(text, 1) else world:irecv(0) end
        world:barrier()
      end
      expect_flat(64)
    ]] }
  end)
end)

describe("a request that dies with its owner", function()
  it("still has its message for the owner's finalizer", function()
    local job = scripted.succeed { script = [[
      local owner = setmetatable({}, { __gc = function(self) print((self.request:wait())) end })
      owner.request = world:irecv(0)
      world:send("kept", 0)
      for _ = 1, 40 do world:isend(1, mpi.PROC_NULL) end -- has finished requests let go
      owner = nil
      collectgarbage()
    ]] }
    assert.equal("kept\n", job.stdout)
  end)
end)

describe("a blocking raw collective", function()
  for _, segment in ipairs { false, 64 } do
    local env = { MPILUA_SEGMENT_BYTES = segment }
    local VALUES = [[
      local list = {}
      for i = 1, 3000 do list[i] = i + 0.5 end
      local values = { "small", ("x"):rep(17000), list, { list, mpi.zeros("int8", 20000) } } ]]

    it("holds up no pending send, with segments of " .. (segment or "any size"), function()
      scripted.succeed { ranks = 3, env = env, script = VALUES .. [[
        for _, is_early in ipairs { true, false } do
          local sends = {}
          for index, value in ipairs(world.rank == 0 and values or {}) do
            sends[index] = world:issend(value, 1)
          end
          if not is_early then world.raw:barrier() end
          for _, value in ipairs(world.rank == 1 and values or {}) do
            expect.same(value, (world:recv(0)))
          end
          world.raw:barrier()
          mpi.waitall(sends)
        end
      ]] }
    end)

    it("leaves sends that are never received, or outlive their sender", function()
      local job = scripted.run { ranks = 3, env = env, script = VALUES .. [[
        local other = world:dup()
        for _, value in ipairs(world.rank == 0 and values or {}) do
          for _, comm in ipairs { world, other } do comm:isend(value, 1) end
          world:isend(value, 2)
        end
        world.raw:barrier()
        other:free()
        if world.rank == 1 then
          mpi.sleep(0.1)
          for _, value in ipairs(values) do expect.same(value, (world:recv(0))) end
        end
      ]] }
      assert.same({ 0, "" }, { job.status, job.stderr })
    end)
  end

  it("does not have a sender that then ends flood its receiver, nor hang one that waits", function()
    scripted.succeed { ranks = 2, memory = 1024, script = MEASURE .. [[
      local text = ("x"):rep(1e6)
      for _ = 1, world.rank == 0 and 100 or 0 do world:isend(text, 1) end
      world.raw:barrier()
      if world.rank == 0 then return end
      for _ = 1, 95 do
        assert(world:recv(0) == text)
        collectgarbage()
        mpi.sleep(0.002)
      end
      expect_flat(24)
      assert(select(2, pcall(world.barrier, world)):find("has ended"))
    ]] }
  end)
end)

describe("a finalizer that runs during another call", function()
  local SCRIPT = [[
    local function during_a_call(finalizer)
      world:allreduce(1, function(a)
        setmetatable({}, { __gc = finalizer })
        collectgarbage()
        return a
      end)
    end ]]

  it("can send values of any size, in order", function()
    local job = scripted.succeed { ranks = 2, script = SCRIPT .. [[
      local text = ("x"):rep(50000)
      during_a_call(function()
        local array = mpi.zeros("int8", 50000)
        world:send(array, 1)
        array:fill(1)
        world:isend(text, 1)
        world:send("last", 1)
      end)
      for _, value in ipairs { mpi.zeros("int8", 50000), text, "last" } do
        if world.rank == 1 then expect.same(value, (world:recv(0))) end
      end
    ]] }
    assert.equal("", job.stderr)
  end)

  it("has any other call refused aloud", function()
    local job = scripted.succeed { ranks = 2, script = SCRIPT .. [[
      during_a_call(function() pcall(world.barrier, world) end)
      during_a_call(function() world:send(1, 5) end)
    ]] }
    assert.matches("finalizer: job.lua:%d+: cannot call barrier", job.stderr)
    assert.matches("finalizer: job.lua:%d+: send failed on rank 0: the destination", job.stderr)
  end)
end)

for _, stock_lua in ipairs { false, true } do
  describe("a dropped collective under " .. (stock_lua and "lua5.4" or "mpilua"), function()
    it("runs to its end at exit, operator and all", function()
      local job = scripted.succeed { ranks = 3, stock_lua = stock_lua, script = [[
        local function concat(a, b) return a .. b end
        local other, text = world:dup(), ("x"):rep(30000)
        if world.rank == 2 then
          mpi.sleep(0.1)
          print(#other:allreduce(text, concat), world:scan("y", concat))
        else
          other:iallreduce(text, concat)
          world:iscan("y", concat)
          if world.rank == 1 then os.exit(0) end
        end
      ]] }
      assert.equal("90000\tyyy\n", job.stdout)
    end)

    it("that fails ends the job with status 1, and says why", function()
      for cause, script in pairs {
        ["has ended"] = "if world.rank == 0 then world:ibarrier() end",
        root = "world:ibcast(1, 5) world:barrier() collectgarbage() collectgarbage()",
        listed = "mpi.waitsome { world:iallreduce(1, function() error 'listed' end) }",
        boom = "kept = world:iallreduce(1, function() error 'boom' end) os.exit(0)",
      } do
        local job = scripted.run { ranks = 2, stock_lua = stock_lua, script = script }
        assert.equal(1, job.status)
        assert.matches("nobody waited for has failed: job.lua:1: .*" .. cause, job.stderr)
      end
    end)
  end)
end

describe("10,000 pending collectives", function()
  it("all finish, waited for from the last", function()
    scripted.succeed { ranks = 3, script = [[
      local requests = {}
      for i = 1, 10000 do requests[i] = world:iallreduce(i + world.rank, mpi.SUM) end
      for i = 10000, 1, -1 do expect.same(3 * i + 3, requests[i]:wait()) end
    ]] }
  end)
end)

describe("examples/overlap.lua", function()
  it("finds the volume to within its error", function()
    local job = launch.succeed { ranks = 3, file = "examples/overlap.lua", args = { 0.02 } }
    local volume, error = job.stdout:match("^(%S+) %+%- (%S+) from %d+ samples\n$")
    assert.is_true(tonumber(error) <= 0.02)
    assert.near(8 * math.pi ^ 2 / 15, tonumber(volume), 4 * error)
  end)
end)
