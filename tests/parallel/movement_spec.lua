local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world

local function check_rooted(comm, make, root)
  local mine = make(comm.rank)
  expect.same(make(root), comm:bcast(mine, root), "bcast")
  local gathered = comm:gather(mine, root)
  expect.same(comm.rank == root and ranks.list(comm, make) or nil, gathered, "gather")
  local list = comm.rank == root and ranks.packed(comm, make) or nil
  expect.same(make(comm.rank), comm:scatter(list, root), "scatter")
  expect.same(make(comm.rank), mine, "input")
end

local function check_unrooted(comm, make)
  expect.same(ranks.list(comm, make), comm:allgather(make(comm.rank)), "allgather")
  local function outgoing(dest) return make(comm.rank * (comm.size + 1) + dest) end
  local incoming = ranks.list(comm, function(source)
    return make(source * (comm.size + 1) + comm.rank)
  end)
  expect.same(incoming, comm:alltoall(ranks.packed(comm, outgoing)), "alltoall")
  expect.same(incoming, comm:exchange(ranks.list(comm, outgoing)), "exchange")
end

describe("bcast, gather, scatter, allgather, alltoall and exchange", function()
  for _, kind in ipairs(samples.kinds) do
    it("move " .. kind[1], function()
      ranks.each_communicator(function(comm)
        local first, last = ranks.roots(comm)
        for root = first, last do check_rooted(comm, kind[2], root) end
        check_unrooted(comm, kind[2])
      end)
    end)
  end

  it("move sizes on both sides of what rides in the opening, alone or added up", function()
    for _, limit in ipairs { samples.opening_bytes, samples.opening_bytes // world.size } do
      for _, offset in ipairs { -64, -33, -17, -9, -4, -1, 0, 1, 8 } do
        local function make(seed)
          local bytes = math.max(0, limit + offset - seed % 3)
          return offset % 2 == 0 and samples.text(seed, bytes) or samples.array(seed, "int8", bytes)
        end
        check_rooted(world, make, offset % world.size)
        check_unrooted(world, make)
      end
    end
  end)

  it("take root 0 by default, and the root from an options table", function()
    local last = world.size - 1
    local numbers = ranks.list(world, function(rank) return rank end)
    expect.same(0, world:bcast(world.rank))
    expect.same(0, world:bcast(world.rank, {}))
    expect.same(last, world:bcast(world.rank, { root = last }))
    expect.same(ranks.only(world, 0, numbers), world:gather(world.rank))
    expect.same(ranks.only(world, last, numbers), world:gather(world.rank, { root = last }))
    expect.same(world.rank, world:scatter(ranks.only(world, 0, numbers)))
    expect.same(world.rank, world:scatter(ranks.only(world, last, numbers), { root = last }))
  end)

  it("ignore what ranks other than the root pass to bcast and scatter", function()
    local unsendable = coroutine.create(print)
    expect.same("x", world:bcast(ranks.only(world, 0, "x", unsendable)))
    local list = ranks.list(world, tostring)
    expect.same(tostring(world.rank), world:scatter(ranks.only(world, 0, list, unsendable)))
  end)

  it("return the very value from bcast on the root, and copies everywhere else", function()
    for _, mine in ipairs { { { 1 } }, mpi.zeros("int32", 3), mpi.zeros("int8", 20000) } do
      local function all() return mine end
      expect.same(world.rank == 0, rawequal(mine, world:bcast(mine)))
      local before = mpi.copy(mine)
      local copies = {
        world:allgather(mine)[world.rank + 1],
        world:scatter(ranks.list(world, all)),
        world:alltoall(ranks.list(world, all))[world.rank + 1],
        world:exchange({ [world.rank + 1] = mine })[world.rank + 1],
        (world:gather(mine) or {})[1],
      }
      for _, copy in ipairs(copies) do
        expect.same(before, copy)
        if mpi.isarray(copy) then copy[1] = 9 else copy[1][1] = 9 end
        expect.same(before, mine)
      end
    end
  end)

  it("carry functions, metatables, shared references and names", function()
    local count, shared = world.rank, {}
    local received = world:allgather {
      bump = function() count = count + 1 end,
      read = function() return count end,
      object = setmetatable({}, { __index = function(_, key) return key .. "!" end }),
      pair = { shared, shared },
      named = { math.floor, mpi.SUM, world },
    }
    for index, value in ipairs(received) do
      value.bump()
      expect.same(index, value.read())
      expect.same("a!", value.object.a)
      assert(rawequal(value.pair[1], value.pair[2]))
      expect.same({ math.floor, mpi.SUM, world }, value.named)
    end
    expect.same(world.rank, count)
  end)

  it("move views, and every dtype", function()
    for dtype in ([[int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64
                    complex128]]):gmatch("%w+") do
      local function make(seed)
        return mpi.frombytes(dtype, samples.text(seed, 16 * 6)):slice(2, 5):reshape(2, 2)
      end
      expect.same(ranks.list(world, make), world:allgather(make(world.rank)), dtype)
    end
  end)
end)

describe("exchange", function()
  it("delivers a few entries, false among them, and nothing else", function()
    local left, right = ranks.neighbors(world)
    expect.same({}, world:exchange {})
    expect.same({ [left + 1] = false }, world:exchange { [right + 1] = false })
    local at_root = ranks.list(world, function(rank) return rank end)
    expect.same(ranks.only(world, 0, at_root, {}), world:exchange { world.rank })
  end)

  it("keeps calls in quick succession apart", function()
    for round = 1, 30 do
      local dest, source = (world.rank + round) % world.size, (world.rank - round) % world.size
      local sent = (world.rank + round) % 3 > 0 and round or nil
      local wanted = (source + round) % 3 > 0 and round or nil
      expect.same({ [source + 1] = wanted }, world:exchange { [dest + 1] = sent })
    end
  end)
end)

describe("every collective", function()
  it("holds each rank until the last has entered", function()
    local late = world.size - 1
    local calls = {
      function() world:barrier() end,
      function() world:bcast(1) end,
      function() world:gather(1, late) end,
      function() world:scan(1, mpi.SUM) end,
    }
    for _, call in ipairs(calls) do
      -- The late rank looks for a message that the others send only after the call.
      if world.rank == late then
        mpi.sleep(0.005)
        expect.same(nil, (world:iprobe()))
      end
      call()
      world:isend("through", late)
      for _ = 1, world.rank == late and world.size or 0 do world:recv() end
      world:barrier()
    end
  end)
end)
