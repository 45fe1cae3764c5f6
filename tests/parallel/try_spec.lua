local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local left, right = ranks.neighbors(world)
local last_rank = world.size - 1
local several = ranks.several(it)

local function large(seed) return samples.array(seed, "int32", samples.bulk_bytes) end

local function expect_usable(comm)
  local _, dest = ranks.neighbors(comm)
  expect.same("fresh", (comm:sendrecv("fresh", { dest = dest, recv_tag = mpi.ANY_TAG })))
  expect.same(comm.size, comm:allreduce(1, mpi.SUM))
end

-- The culprit raises, at once or after a delay, and the others run `f`.
local function expect_released(culprit, f, delay)
  expect.same({ false, "broken", culprit }, { world:try(function()
    if world.rank ~= culprit then return f() end
    mpi.sleep(delay or 0)
    error("broken", 0)
  end) })
  expect_usable(world)
end

describe("comm:try", function()
  it("gives true and each rank's own results", function()
    ranks.each_communicator(function(comm)
      local results = table.pack(comm:try(function(a, b, c)
        return a, comm:allreduce(c, mpi.SUM), b
      end, comm.rank, nil, 2))
      expect.same({ true, comm.rank, 2 * comm.size, nil, n = 4 }, results)
    end)
  end)

  it("gives every rank the lowest failing rank and its error value", function()
    ranks.each_communicator(function(comm)
      local lowest = comm.size // 2
      expect.same({ false, { code = lowest }, lowest }, { comm:try(function()
        if comm.rank >= lowest then error { code = comm.rank } end
      end) })
    end)
  end)

  it("carries nil and large error values, and the tostring of one that cannot be sent", function()
    for _, value in ipairs { { nil }, { false }, { large(1) } } do
      expect.same({ false, value[1], 0, n = 3 }, table.pack(world:try(error, value[1])))
    end
    local unsendable = setmetatable({ coroutine.create(print) }, {
      __tostring = function() return "as text" end,
    })
    expect.same({ false, "as text", 0 }, { world:try(error, unsendable) })
  end)

  it("reports a collective that fails inside it, and blames the rank that caused that", function()
    local root = ranks.only(world, last_rank, -1)
    local ok, message, rank = world:try(world.bcast, world, 1, root)
    expect.same({ false, last_rank }, { ok, rank })
    expect.mentions(message, "bcast", "rank " .. last_rank)
    expect_usable(world)
    expect.same({ false, "its own", 0 }, { world:try(function()
      pcall(world.bcast, world, 1, root)
      error("its own", 0)
    end) })
  end)

  it("fails on all ranks if one has nothing to call", function()
    local f = ranks.only(world, last_rank, 5, world.barrier)
    local caught, ok = pcall(world.try, world, f, world)
    assert(not (caught and ok))
    expect_usable(world)
  end)

  local waits = {
    { "a barrier", function() world:barrier() end },
    { "a large collective", function() world:allreduce(large(1), mpi.SUM) end },
    { "an exchange", function() world:exchange { [right + 1] = large(1) } end },
    { "making a communicator", function() world:split(0) end },
    { "a chain of receives", function() world:send(world:recv(left), right) end },
    { "a chain of large sends", function()
      world:send(large(1), right)
      world:recv(left)
    end },
    { "a receive from anyone", function() world:recv() end },
    { "a probe", function() world:probe(left) end },
    { "waitall", function()
      mpi.waitall { world:irecv(left, 2), world:isend(large(1), right) }
    end },
    { "waitany", function() mpi.waitany { world:irecv(left, 1), world:irecv(right, 2) } end },
    { "a loop of tests", function()
      local request = world:irecv(left)
      while not request:test() do mpi.sleep(1e-4) end
    end },
  }
  for _, wait in ipairs(waits) do
    several("releases ranks that wait in " .. wait[1], function()
      expect_released(0, wait[2])
      expect_released(last_rank, wait[2])
    end)
  end

  several("releases ranks on communicators made from its own, before or inside it", function()
    local reversed <close> = world:split(0, -world.rank)
    local grandchild <close> = reversed:dup()
    expect_released(last_rank, function() grandchild:barrier() end)
    expect_released(0, function() reversed:recv(last_rank) end)
    expect.same({ false, "broken", last_rank }, { world:try(function()
      local inner <close> = world:dup()
      if world.rank == last_rank then error("broken", 0) end
      inner:barrier()
    end) })
    expect_usable(reversed)
    expect_usable(grandchild)
  end)

  several("releases a chain that runs through collectives of overlapping pairs", function()
    local even <close> = world:split(world.rank // 2)
    local odd <close> = world:split((world.rank + 1) // 2)
    local lower, upper = even, odd
    if world.rank % 2 == 0 then lower, upper = odd, even end
    expect_released(last_rank, function()
      upper:barrier()
      lower:barrier()
    end)
    expect_usable(even)
    expect_usable(odd)
  end)

  several("does not blame the receiver of a large message whose sender was released", function()
    expect_released(last_rank, function()
      if world.rank == 1 then world:send(large(1), 0) end
      if world.rank > 0 then return end
      world:probe(1)
      -- Not mpi.sleep, which would take notice of the failure.
      local busy_until = mpi.wtime() + 0.03
      repeat until mpi.wtime() > busy_until
      world:recv(1)
    end, 0.01)
  end)

  several("releases a rank again if it catches the error and waits on", function()
    expect_released(last_rank, function()
      for _ = 1, 3 do pcall(world.barrier, world) end
      pcall(world.recv, world, last_rank)
    end)
  end)

  it("drops the messages and receives of a failed scope", function()
    local child <close> = world:dup()
    expect.same(false, (world:try(function()
      for _, comm in ipairs { world, child } do
        comm:isend("stale", right, 1)
        comm:isend(large(1), right, 2)
        comm:irecv(left, 0)
      end
      if world.rank == last_rank then error("broken") end
    end)))
    expect_usable(world)
    expect_usable(child)
  end)

  it("keeps the messages and receives from before a failed scope", function()
    local receiving = world:irecv(left, 3)
    local sends = { world:isend("before", right, 1), world:isend(large(2), right, 2) }
    expect.same(false, (world:try(function()
      if world.rank == 0 then error("broken") end
      world:barrier()
    end)))
    world:send("after", right, 3)
    expect.same({ "before", large(2), "after" },
                { world:recv(left, 1), world:recv(left, 2), (receiving:wait()) })
    mpi.waitall(sends)
  end)

  it("lets messages into and out of a scope that succeeds", function()
    local sends = { world:isend("into", right) }
    expect.same({ true, "into" }, { world:try(function()
      sends[2] = world:isend(large(1), right)
      return (world:recv(left))
    end) })
    expect.same(large(1), (world:recv(left)))
    mpi.waitall(sends)
  end)

  several("lets a large send finish into a receive of a rank whose f has returned", function()
    -- A long head, and a piece: the receiver asks for each in turn.
    local value = { large(1) }
    for index = 2, 5000 do value[index] = index + 0.5 end
    local receiving
    local ok, message = world:try(function()
      if world.rank == 1 then
        receiving = { world:irecv(0), world:irecv(0) }
        os.execute("sleep 0.03")
      elseif world.rank == 0 then
        world:send(value, 1)
        expect.raises(function() world:recv(1) end, "rank 1")
        world:send(large(2), 1)
      end
    end)
    assert(ok, message)
    if receiving then expect.same({ value, large(2) }, mpi.waitall(receiving)) end
  end)

  it("nests: an inner failure stays inside", function()
    local sending
    expect.same({ true, "outer message" }, { world:try(function()
      sending = world:isend("outer message", right, 1)
      expect.same({ false, "inner", last_rank }, { world:try(function()
        if world.rank == last_rank then error("inner", 0) end
        world:barrier()
      end) })
      return (world:recv(left, 1))
    end) })
    sending:wait()
  end)

  several("nests: an outer failure releases ranks from inner scopes", function()
    local part <close> = world:split(world.rank % 2)
    for _, culprit in ipairs { 0, last_rank } do
      expect_released(culprit, function() world:try(world.try, world, world.barrier, world) end)
      expect_released(culprit, function()
        part:try(part.barrier, part)
        world:barrier()
      end)
    end
    expect_usable(part)
  end)

  it("nests: the messages of an inner success go down with an outer failure", function()
    expect.same(false, (world:try(function()
      world:try(function() world:isend("stale", right) end)
      error("broken")
    end)))
    expect_usable(world)
  end)

  it("on a part of the world leaves the other part alone", function()
    local part <close> = world:split(world.rank % 2)
    local ok = part:try(function()
      if world.rank == 0 then error("broken") end
      part:barrier()
    end)
    expect.same(world.rank % 2 == 1, ok)
    expect_usable(world)
  end)

  it("can fail many times in a row", function()
    for round = 1, 25 do
      expect_released(round % world.size, function() world:allgather(round) end)
    end
  end)
end)
