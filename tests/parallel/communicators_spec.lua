local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local left, right = ranks.neighbors(world)

local function world_ranks(keep)
  local list = {}
  for rank = 0, world.size - 1 do
    if not keep or keep(rank) then list[#list + 1] = rank end
  end
  return list
end

local function reversed(list)
  table.sort(list, function(a, b) return a > b end)
  return list
end

local function expect_members(members, comm)
  expect.same(#members, comm.size)
  expect.same(world.rank, members[comm.rank + 1])
  expect.same(members, comm:allgather(world.rank))
end

describe("a communicator", function()
  it("is the world, this rank alone, or a duplicate", function()
    expect_members(world_ranks(), world)
    expect_members({ world.rank }, mpi.self)
    expect_members(world_ranks(), world:dup())
  end)

  it("is split by color, and ordered by key and then rank", function()
    local function alike(rank) return rank % 3 == world.rank % 3 end
    expect_members(world_ranks(alike), world:split(world.rank % 3))
    expect_members(world_ranks(alike), world:split(world.rank % 3, 7))
    expect_members(reversed(world_ranks(alike)), world:split(world.rank % 3, -world.rank))
    expect_members({ world.rank }, world:split(world.rank):split(0))
  end)

  it("is not given to a rank with a nil color", function()
    expect.same(nil, world:split(nil))
    local part = world:split(world.rank > 0 and 5 or nil)
    if world.rank == 0 then return expect.same(nil, part) end
    expect_members(world_ranks(function(rank) return rank > 0 end), part)
  end)

  it("is created from a group, in the group's order", function()
    local evens = reversed(world_ranks(function(rank) return rank % 2 == 0 end))
    local odds = world_ranks(function(rank) return rank % 2 == 1 end)
    local all = world:group()
    expect.same({ world.rank, world.size }, { all.rank, all.size })
    for index, group in ipairs { all:incl(evens), all:excl(evens) } do
      expect.same(#(index == 1 and evens or odds), group.size)
      local comm = world:create(group)
      if world.rank % 2 == index - 1 then
        expect_members(index == 1 and evens or odds, comm)
        expect.same(comm.rank, group.rank)
      else
        expect.same({}, { comm, group.rank })
      end
    end
    expect.same(nil, world:create(all:incl {}))
    local highest = world:create(all:incl(evens):incl { 0 })
    expect.same(world.rank == evens[1], highest ~= nil)
  end)

  it("is not created from a bad group", function()
    local all = world:group()
    for _, bad in ipairs { { world.size }, { -1 }, { 0, 0 }, { 0.5 }, "0" } do
      expect.raises(function() all:incl(bad) end, "incl")
      expect.raises(function() all:excl(bad) end, "excl")
    end
    expect.all_raise(world, function() world:create(ranks.only(world, 0, {}, all)) end, "group")
    if world.size > 1 then expect.raises(function() mpi.self:create(all) end, "group") end
  end)

  it("cannot be used once it is freed or closed", function()
    local freed, closed = world:dup(), world:dup()
    freed:free()
    do local _ <close> = closed end
    for _, comm in ipairs { freed, closed } do
      for _, name in ipairs { "barrier", "dup", "recv", "iprobe", "group" } do
        expect.raises(function() comm[name](comm) end, "free")
      end
      expect.raises(function() comm:send(1, 0) end, "free")
    end
    do local _ <close> = freed end
  end)

  it("is freed without waiting for other ranks", function()
    local comm = world:dup()
    if world.rank > 0 then world:recv(left) end
    comm:free()
    if right > 0 then world:send("freed", right) end
    expect_members(world_ranks(), world:dup())
  end)

  it("never shows a message that was left on an earlier one", function()
    for round = 1, 12 do
      local comm = world:dup()
      expect.same(round, (comm:sendrecv(round, { dest = right, recv_tag = mpi.ANY_TAG })))
      -- Left messages arrive before or after their receiver has let go.
      if round % 3 == 0 and world.rank == 0 then mpi.sleep(0.002) end
      comm:isend("left behind", right)
      comm:isend(samples.text(1, samples.bulk_bytes), right)
      if round % 3 == 1 then world:barrier() end
      if round % 2 == 0 then comm:free() end
      if round % 4 == 0 then collectgarbage() end
    end
  end)
end)

describe("a Cartesian grid", function()
  local function place_of(rank, dims) return { rank // dims[2], rank % dims[2] } end

  it("chooses balanced lengths for the axes given as 0", function()
    local given = { 0, 0 }
    local dims = world:cart(given).dims
    local width = math.floor(math.sqrt(world.size))
    while world.size % width ~= 0 do width = width - 1 end
    expect.same({ world.size // width, width }, dims)
    expect.same({ 0, 0 }, given)
    expect.same({ 1, world.size, 1 }, world:cart({ 1, 0, 1 }).dims)
  end)

  it("numbers its ranks row by row, and shifts along open and periodic axes", function()
    for _, periodic in ipairs { { false, false }, { true, false }, { false, true } } do
      local cart <close> = world:cart({ 0, 0 }, periodic)
      local dims = cart.dims
      expect.same(place_of(cart.rank, dims), cart.coords)
      local function neighbor(axis, step)
        local place = place_of(cart.rank, dims)
        local moved = place[axis] + step
        place[axis] = moved % dims[axis]
        if place[axis] ~= moved and not periodic[axis] then return mpi.PROC_NULL end
        return place[1] * dims[2] + place[2]
      end
      for axis = 1, 2 do
        for _, step in ipairs { 1, -1, 0, 2, 9 } do
          expect.same({ neighbor(axis, -step), neighbor(axis, step) }, { cart:shift(axis, step) })
        end
      end
    end
  end)

  it("has open edges by default", function()
    local cart <close> = world:cart { 0 }
    local source, dest = cart:shift(1, 1)
    expect.same(cart.rank > 0 and cart.rank - 1 or nil,
                (cart:sendrecv(cart.rank, { dest = dest, source = source })))
  end)

  it("refuses lengths that do not fit, and axes that it lacks", function()
    for _, dims in ipairs { { world.size + 1 }, { world.size + 1, 0 }, { -1, 0 }, { 1.5 }, 3,
                            { 1 << 32, 1 << 32 } } do
      expect.all_raise(world, function() world:cart(dims) end, "cart")
    end
    expect.all_raise(world, function() world:cart({ 0 }, { true, true }) end, "periodic")
    local cart <close> = world:cart { 0, 0 }
    expect.raises(function() cart:shift(0, 1) end, "axis")
    expect.raises(function() cart:shift(3, 1) end, "axis")
    expect.raises(function() world:shift(1, 1) end)
  end)
end)

describe("the runtime", function()
  it("can be required again", function()
    package.loaded.mpilua = nil
    finally(function() package.loaded.mpilua = mpi end)
    local again = require "mpilua"
    expect.same(world.size, again.world:allreduce(1, mpi.SUM))
    local sending = again.world:isend(world.rank, right)
    expect.same(left, (world:recv(left)))
    mpi.waitall { sending }
  end)

  it("names itself and its MPI", function()
    assert(mpi.version:match("^%d+%.%d+%.%d+"))
    expect.mentions(mpi.library_version, "MPI")
    assert(mpi.hostname():match("^[%w_.-]+$"))
  end)

  it("sleeps for at least as long as asked", function()
    local start = mpi.wtime()
    mpi.sleep(0.01)
    assert(mpi.wtime() - start >= 0.0099)
    for _, bad in ipairs { -1, 0 / 0, "soon" } do
      expect.raises(function() mpi.sleep(bad) end, "sleep")
    end
  end)

  ranks.several(it)("counts what this rank sends and how long it waits", function()
    local before = mpi.stats()
    if world.rank == 0 then
      for rank = 1, world.size - 1 do world:recv(rank) end
    else
      world:send(samples.text(1, 5000), 0)
    end
    world:barrier()
    local after = mpi.stats()
    assert(after.messages > before.messages)
    if world.rank > 0 then
      local bytes = after.bytes - before.bytes
      assert(bytes >= 5000 and bytes < 7500, bytes)
    end
    -- On a busy machine, the others may not even have started to wait when rank 0 wakes.
    local tries = 0
    repeat
      tries = tries + 1
      assert(tries <= 100, "no wait was counted")
      if world.rank == 0 then mpi.sleep(0.02) end
      world:barrier()
    until world:allreduce(mpi.stats().wait_seconds > after.wait_seconds, mpi.LOR)
    expect.same(before.op_calls, after.op_calls)
  end)
end)
