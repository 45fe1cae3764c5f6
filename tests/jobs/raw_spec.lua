local scripted = require "tests.support.scripted"

describe("a job that uses the raw layer", function()
  it("runs MPI's blocking collectives outside comm:try", function()
    scripted.succeed { ranks = 3, script = [[
      local raw, mine = world.raw, mpi.array("uint16", { 40000 + world.rank, world.rank })
      local result, all = mpi.zeros("uint16", 2), mpi.zeros("uint16", 6)
      raw:allreduce(mine, result, mpi.MAX)
      expect.same({ 40002, 2 }, result:totable())
      raw:allgatherv(mine, all, { 2, 2, 2 }, { 4, 2, 0 })
      expect.same({ 40002, 2, 40001, 1, 40000, 0 }, all:totable())
      raw:bcast(mine, 1)
      expect.same({ 40001, 1 }, mine:totable())
      local none, zeros = mpi.zeros("int8", 0), { 0, 0, 0 }
      raw:alltoallv(none, zeros, zeros, none:slice(1, 0), zeros, zeros)
    ]] }
  end)

  for name, body in pairs {
    ["a collective that a rank never enters"] = "world.raw:barrier()",
    ["a message that is never received"] = "world.raw:send(mpi.zeros('int8', 1), 1)",
  } do
    it("ends, and says so, if comm:try fails with " .. name, function()
      local job = scripted.run { ranks = 2, script = ([[
        world:try(function()
          if world.rank == 1 then mpi.sleep(0.3) error("broken") end
          %s
        end)
      ]]):format(body) }
      assert.equal(1, job.status)
      assert.matches("cannot recover.*raw", job.stderr)
    end)
  end

  it("delivers a dropped send at exit, and drops what is unmatched", function()
    local job = scripted.succeed { ranks = 2, script = [[
      local large = mpi.zeros("int32", 1 << 20)
      world.raw:irecv(mpi.zeros("int8", 1), 1 - world.rank, 5)
      if world.rank == 0 then return world.raw:isend(large:fill(7), 1, 1) end
      mpi.sleep(0.2)
      world.raw:recv(large, 0, 1)
      print(large:sum())
    ]] }
    assert.equal((7 << 20) .. "\n", job.stdout)
  end)

  it("never sees a message that was left on a freed communicator", function()
    scripted.succeed { ranks = 2, script = [[
      for _ = 1, 20 do
        local comm <close> = world:dup()
        expect.same(nil, comm.raw:iprobe())
        comm:barrier()
        comm.raw:send(mpi.zeros("int8", 1), 1 - comm.rank)
        comm:barrier()
      end
    ]] }
  end)
end)
