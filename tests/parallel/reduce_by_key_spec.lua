local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1

local function concat(a, b)
  return a .. b
end

local function whole(comm, share)
  local map = {}
  for _, part in ipairs(comm:allgather(share)) do
    for key, value in pairs(part) do
      assert(map[key] == nil, "a key came out on two ranks")
      map[key] = value
    end
  end
  return map
end

local function check(comm, make, op)
  local wanted = {}
  for rank = 0, comm.size - 1 do
    for key, value in pairs(make(rank)) do
      if wanted[key] ~= nil then value = op(wanted[key], mpi.copy(value)) end
      wanted[key] = mpi.copy(value)
    end
  end
  local map = make(comm.rank)
  expect.same(wanted, whole(comm, comm:reduce_by_key(map, op)))
  expect.same(make(comm.rank), map, "the input")
end

local function overlapping(rank)
  local map = {}
  for i = 1, rank == 1 and 0 or 40, rank % 3 + 1 do
    for _, key in ipairs { i, -i, i + 0.5, "key\0" .. i, tostring(i), i % 2 == 0, math.huge, "" } do
      map[key] = ("<%d>"):format(rank)
    end
  end
  return map
end

describe("reduce_by_key", function()
  it("reduces keys of every type in rank order, on any communicator", function()
    ranks.each_communicator(function(comm) check(comm, overlapping, concat) end)
  end)

  it("gives empty maps for empty maps", function()
    expect.same({}, world:reduce_by_key({}, concat))
  end)

  it("takes built-in and elementwise operators", function()
    local function make(rank)
      return { n = rank, counts = { [rank % 2] = 1 }, array = mpi.array("int32", { rank, 1 }) }
    end
    check(world, make, mpi.SUM)
    check(world, make, mpi.elementwise(math.max))
  end)

  it("treats false as a value", function()
    check(world, function(rank) return { [false] = rank > 0, no = false } end, mpi.LAND)
  end)

  it("lets the operator change its arguments, even where keys share a table", function()
    local function make(rank)
      local map, shared = {}, { rank }
      for key = 1, 20 do map[key] = shared end
      return map
    end
    check(world, make, function(a, b) return table.move(b, 1, #b, #a + 1, a) end)
    check(world, make, function(a, b)
      table.insert(b, 1, table.concat(a))
      return b
    end)
  end)

  it("lets the operator return the same table or array each time", function()
    local scratch, array = { pair = {} }, mpi.array("int64", { 0 })
    local function make(rank)
      local map = {}
      for i = 1, 20 do map[i] = { pair = { i, rank }, array = mpi.array("int64", { i }) } end
      return map
    end
    check(world, make, function(a, b)
      scratch.pair[1], array[1], scratch.array = 0, a.array[1] + b.array[1], array
      scratch.pair[1], scratch.pair[2] = a.pair[1] + b.pair[1], b.pair[2]
      return scratch
    end)
  end)

  ranks.several(it)("keeps classes, cycles and registered values in a result", function()
    local Class, Unit = {}, {}
    mpi.register("reduce_by_key_spec.Unit", Unit)
    for _, value in pairs(world:reduce_by_key({ {}, {}, {} }, function()
      local object = setmetatable({ unit = Unit }, Class)
      object.itself = object
      return object
    end)) do
      assert.is_true(getmetatable(value) == Class and value.itself == value and value.unit == Unit)
    end
  end)

  it("counts 1 and 1.0 as one key", function()
    local key = world.rank % 2 == 0 and 1.0 or 1
    expect.same({ world.size }, whole(world, world:reduce_by_key({ [key] = 1 }, mpi.SUM)))
    local proxy = setmetatable({}, {
      __pairs = function() return coroutine.wrap(function() coroutine.yield(key, 1) end) end,
    })
    expect.same({ world.size }, whole(world, world:reduce_by_key(proxy, mpi.SUM)))
  end)

  it("spreads regular keys evenly, and each key to the same rank every time", function()
    for _, key_of in ipairs {
      function(i) return i * world.size end,
      function(i) return i << 40 end,
      function(i) return i + 0.5 end,
      function(i) return ("%08d"):format(i * 8) end,
    } do
      local map, count = {}, 0
      for i = 1, 200 * world.size do map[key_of(i)] = 1 end
      local share = world:reduce_by_key(ranks.only(world, 0, map, {}), mpi.MAX)
      expect.same(share, world:reduce_by_key(ranks.only(world, last, map, {}), mpi.MAX))
      for _ in pairs(share) do count = count + 1 end
      assert.is_true(count > 140 and count < 260)
    end
  end)

  ranks.several(it)("fails on all ranks, naming the key, if the operator does", function()
    expect.all_raise(world, function()
      world:reduce_by_key({ good = "a", bad = {} }, concat)
    end, "reduce_by_key", 'key "bad"', "concatenate")
    expect.all_raise(world, function() world:reduce_by_key({ 5 }, function() end) end, "nil")
  end)

  ranks.several(it)("refuses ranks that disagree on the operator", function()
    expect.all_raise(world, function()
      world:reduce_by_key({}, ranks.only(world, last, mpi.MIN, mpi.SUM))
    end, "mpi.MIN", "mpi.SUM")
  end)

  it("refuses bad input from any one rank", function()
    for _, case in ipairs {
      { { [{}] = 1 }, mpi.SUM, "keys must be" },
      { { word = "text" }, mpi.SUM, '"word"' },
      { { thread = coroutine.create(print) }, mpi.SUM, "coroutine" },
      { "map", mpi.SUM, "must be a table" },
      { {}, false, "operator" },
    } do
      expect.all_raise(world, function()
        if world.rank == last then return world:reduce_by_key(case[1], case[2]) end
        world:reduce_by_key({}, mpi.SUM)
      end, "reduce_by_key", case[3])
    end
  end)
end)
