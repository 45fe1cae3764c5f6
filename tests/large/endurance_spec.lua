local scripted = require "tests.support.scripted"

describe("a long job", function()
  it("makes a million mixed calls with flat memory", function()
    scripted.succeed { ranks = 2, memory = 2048, timeout = 1200, script = [[
      local memory = require "tests.support.memory"
      local other, small = 1 - world.rank, mpi.zeros("int32", 4)
      local large = mpi.zeros("float64", 4096)
      local function left(a) return a end
      local calls = {
        function(i) expect.same(2 * i, world:allreduce(i, mpi.SUM)) end,
        function(i) expect.same({ i }, world:bcast({ i }, i % 2)) end,
        function(i) expect.same({ "x" .. i, "x" .. i }, world:allgather("x" .. i)) end,
        function(i) expect.same({ i }, world:scan({ i }, left)) end,
        function() world:allreduce(large, mpi.SUM) end,
        function() world:alltoallv { small, large } end,
        function(i) world:exchange { [other + 1] = i } end,
        function(i) expect.same(i, (world:sendrecv(i, { dest = other, tag = i }))) end,
        function(i) mpi.waitall { world:irecv(other, i), world:isend(large, other, i) } end,
        function(i)
          world:isend({ large }, other, i)
          world:recv(other, i)
        end,
        function(i) assert(world:irecv(other, i):cancel()) end,
        function(i) mpi.waitall { world:iallreduce({ i }, left), world:ibcast(large) } end,
        function(i) world:iallgather({ i }) end,
        function() assert(not pcall(world.allreduce, world, large, error)) end,
        function() assert(not pcall(world.bcast, world, 1, world.rank)) end,
        function(i) assert(world:try(world.bcast, world, i)) end,
        function(i)
          if i % 64 > 0 then return world:barrier() end
          assert(not world:try(function()
            world:dup():isend(large, other)
            assert(world.rank == 0)
            world:recv()
          end))
        end,
      }
      local function resident_after(first, last)
        for i = first, last do calls[i % #calls + 1](i) end
        collectgarbage()
        return memory.resident()
      end
      local warm = resident_after(1, 200000)
      local growth = resident_after(200001, 1000000) - warm
      assert(growth < 2, ("grew by %.1f MiB"):format(growth))
    ]] }
  end)

  it("drops 8 MiB results with flat memory", function()
    scripted.succeed { ranks = 2, memory = 2048, timeout = 600, script = [[
      local memory = require "tests.support.memory"
      local large = mpi.zeros("float64", 1 << 20):fill(1)
      local before = memory.resident()
      for _ = 1, 300 do
        world:allreduce(large, mpi.SUM)
        world:bcast({ large })
        world:sendrecv(large, { dest = 1 - world.rank })
      end
      assert(memory.peak() - before < 128, memory.peak() - before)
    ]] }
  end)

  for _, run in ipairs { { 5, 10000 }, { 8, 5000 }, { 2, 25000 }, { 3, 10000, 64 } } do
    local ranks, steps, segment = table.unpack(run)
    it(("runs %d random steps at %d ranks as the model says"):format(steps, ranks), function()
      scripted.succeed {
        ranks = ranks, memory = 2048, timeout = 1800,
        env = { MPILUA_SEGMENT_BYTES = segment or false, MPILUA_DEADLOCK_SECONDS = 0.001 },
        script = ('require("tests.support.random_program")(%d, %d)'):format(1000 + ranks, steps),
      }
    end)
  end
end)
