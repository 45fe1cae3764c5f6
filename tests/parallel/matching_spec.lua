-- Synchronous sends, tests with a time limit, and what a call that fails leaves behind.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local rank = world.rank
local left, right = ranks.neighbors(world)
local several = ranks.several(it)

local function large(seed) return samples.array(seed, "int32", samples.bulk_bytes) end

-- Unlike mpi.sleep, it takes in nothing.
local function compute(seconds)
  local finish = mpi.wtime() + seconds
  repeat until mpi.wtime() > finish
end

describe("a synchronous send", function()
  it("is done only once a receive has matched", function()
    for _, value in ipairs { { nil }, { "small" }, { large(1) } } do
      local request = world:issend(value[1], right, 3)
      world:probe(left, 3)
      world:barrier()
      expect.same(false, request:test())
      world:barrier()
      expect.same({ value[1], left, 3 }, { world:recv() })
      request:wait()
    end
    local receive = world:irecv(left)
    world:ssend(rank, right)
    expect.same(left, (receive:wait()))
  end)

  it("to the rank itself raises without a receive, and leaves no message", function()
    expect.raises(function() world:ssend(1, rank) end, "only this rank")
    expect.same(nil, (world:iprobe(rank)))
  end)
end)

describe("a test with a timeout", function()
  it("waits for a message, but no longer than that", function()
    local requests, briefly = { world:irecv(left) }, { timeout = 0.005 }
    local start = mpi.wtime()
    expect.same({ false, false }, { requests[1]:test(briefly), mpi.testall(requests, briefly) })
    expect.same({ false, {} }, { mpi.testany(requests, briefly), mpi.testsome(requests, briefly) })
    assert(mpi.wtime() - start >= 0.02)
    world:barrier()
    mpi.sleep(0.002 * rank)
    world:send("late", right)
    expect.same({ 1, "late", left, 0 }, { mpi.testany(requests, { timeout = math.huge }) })
  end)

  it("takes only a table with names as its options, and refuses bad ones", function()
    local request = world:isend(1, mpi.PROC_NULL)
    expect.same({ { 1 }, true }, { mpi.testsome({ request }, { 1 }), request:test(5) })
    expect.raises(function() request:test { timout = 1 } end, "timout")
    for _, timeout in ipairs { -1, 0 / 0, "1" } do
      expect.raises(function() mpi.testall({ request }, { timeout = timeout }) end, "seconds")
    end
  end)
end)

describe("a call that fails", function()
  local three_or_more = world.size > 2 and it or function() end

  three_or_more("withdraws its send from a receive that had matched it", function()
    local receives = rank == 1 and { world:irecv(0), world:irecv(0) }
    local was_sent
    world:try(function()
      if rank == 0 then
        compute(0.01)
        was_sent = pcall(world.send, world, large(1), 1)
      elseif rank == 1 then
        compute(0.06)
      else
        mpi.sleep(0.03)
        error("broken")
      end
    end)
    was_sent = world:bcast(was_sent)
    if rank == 0 and not was_sent then world:send("first", 1) end
    if rank == 0 then world:send("second", 1) end
    if receives then
      expect.same({ was_sent and large(1) or "first", "second" }, mpi.waitall(receives))
    end
  end)

  several("in its sending half leaves what sendrecv had matched to the next receive", function()
    for _, first in ipairs { "first", large(2) } do
      local sends = { world:isend(first, right), world:isend("second", right) }
      world:probe(left)
      local out = large(0)
      local ok = world:try(function()
        if rank == 0 then
          world:sendrecv(large(3), { dest = 1, tag = 9, source = left, recv_tag = 0, out = out })
        end
      end)
      expect.same(false, ok)
      out:fill(0)
      expect.same({ first, "second" }, { world:recv(left), (world:recv(left)) })
      mpi.waitall(sends)
    end
  end)
end)
