local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1

local function natural(a, b)
  return a < b or (a == a and b ~= b)
end

local function by_first(a, b)
  return a[1] < b[1]
end

-- This rank's block of all lists, sorted by table.sort with the position to break ties.
local function oracle(comm, own, less)
  local all = {}
  for _, list in ipairs(comm:allgather(own)) do
    for _, value in ipairs(list) do all[#all + 1] = { value = value, position = #all } end
  end
  table.sort(all, function(a, b)
    return less(a.value, b.value) or not less(b.value, a.value) and a.position < b.position
  end)
  local block, first, final = {}, mpi.partition(#all, comm.size, comm.rank)
  for index = first, final do block[#block + 1] = all[index].value end
  return block
end

local function check(comm, own, less)
  local before = mpi.copy(own)
  expect.same(oracle(comm, own, less or natural), comm:sort(own, less))
  expect.same(before, own, "the input")
end

local function list_of(count, make)
  local list = {}
  for index = 1, count do list[index] = make(index) end
  return list
end

local function picks(count, choices)
  return list_of(count, function() return choices[math.random(#choices)] end)
end

describe("sort", function()
  before_each(function() math.randomseed(world.rank) end)

  it("is stable and evens out the blocks, however the input is spread", function()
    for _, count in ipairs {
      0, 1, 90, world.rank * 17, ranks.only(world, last, 200, 0), ranks.only(world, 0, 2, 0),
    } do
      for _, distinct in ipairs { 1, 4, 1000 } do
        local function record(i) return { math.random(distinct), world.rank, i } end
        check(world, list_of(count, record), by_first)
      end
    end
  end)

  it("sorts input that is already in order, or in reverse, on any communicator", function()
    ranks.each_communicator(function(comm)
      check(comm, list_of(30, function(i) return comm.rank * 30 + i end))
      check(comm, list_of(30, function(i) return -comm.rank * 30.0 - i end))
    end)
  end)

  it("orders strings, and numbers of either type, with NaN last", function()
    check(world, picks(40, { "", "a", "a\0b", "B", "é", "10", "9" }))
    check(world, picks(40, { math.mininteger, -1, 0, math.maxinteger - 1, math.maxinteger }))
    check(world, picks(40, { 0 / 0, -0.0, 0.0, 1.5, math.huge, -math.huge }))
    check(world, picks(40, { 0 / 0, 1, 1.0, 0, -0.0, 2 ^ 53, (1 << 53) + 1 }))
    check(world, picks(9, world.rank % 2 == 0 and { 1, 2 } or { 1.0, 2.0 }))
    check(world, picks(world.rank % 2 * 9, { 1.0, 2.0 }))
  end)

  it("uses __lt, and takes a proxy or a packed list", function()
    local Version = { __lt = by_first }
    check(world, list_of(9, function() return setmetatable({ math.random(5) }, Version) end))
    local hidden = picks(9, { 3, 1, 2 })
    local proxy = setmetatable({}, {
      __index = hidden,
      __len = function() return #hidden end,
      __pairs = function() return pairs(hidden) end,
    })
    expect.same(oracle(world, hidden, natural), world:sort(proxy))
    expect.same({}, world:sort(table.pack()))
  end)

  it("returns copies", function()
    local own = { { world.rank } }
    assert.is_false(rawequal(own[1], world:sort(own, by_first)[1]))
  end)

  it("sorts arrays of every ordered dtype", function()
    local signed, unsigned = { -128, -1, 0, 1, 127 }, { 0, 1, 128, 255 }
    local floats = { 0 / 0, -0.0, 0.0, 1.5, -2.5, math.huge }
    for _, case in ipairs {
      { "int8", signed }, { "int16", signed }, { "int32", signed }, { "int64", signed },
      { "uint8", unsigned }, { "uint16", { 1, 1 << 15, 0 } }, { "uint32", { 1, 1 << 31, 0 } },
      { "uint64", signed, math.ult }, { "float32", floats }, { "float64", floats },
      { "float32", signed }, { "float64", signed },
      { "bool", { true, false }, function(a, b) return b and not a end },
    } do
      local dtype, list = case[1], picks(world.rank == 1 and 0 or 60, case[2])
      local array = mpi.array(dtype, list)
      expect.same(mpi.array(dtype, oracle(world, list, case[3] or natural)), world:sort(array))
      expect.same(mpi.array(dtype, list), array, "the input")
    end
  end)

  it("sorts the elements or the rows of an array by less", function()
    local function greater(a, b) return a > b end
    local list = picks(20, { 1, 2, 3, 4 })
    expect.same(mpi.array("int8", oracle(world, list, greater)),
      world:sort(mpi.array("int8", list), greater))
    local rows = list_of(20, function(i) return { math.random(4), i + 100 * world.rank } end)
    for _, dtype in ipairs { "float32", "complex128" } do
      expect.same(mpi.array(dtype, oracle(world, rows, by_first)),
        world:sort(mpi.array(dtype, rows), by_first))
    end
    expect.same(mpi.zeros("int8", 0, 3), world:sort(mpi.zeros("int8", 0, 3), by_first))
  end)

  it("shares the work even if all values are equal, or start on one rank", function()
    local share = 500
    for _, own in ipairs {
      list_of(share, function() return 7 end),
      list_of(ranks.only(world, 0, share * world.size, 0), function(i) return i * 7919 % 4001 end),
    } do
      local calls, bytes = 0, mpi.stats().bytes
      world:sort(own, function(a, b)
        calls = calls + 1
        return a < b
      end)
      bytes = mpi.stats().bytes - bytes
      assert.is_true(calls < (#own == share and own[1] == own[2] and 10 or 22) * share)
      assert.is_true(bytes < 9 * (#own + 3 * share))
    end
  end)

  it("keeps every value under an inconsistent order", function()
    local own = list_of(100, function(i) return world.rank * 100 + i end)
    for _, less in ipairs {
      function() return true end,
      function() return math.random() < 0.5 end,
      function(a, b) return (a - b) % 3 == 1 end,
      function(a, b) return (a < b) == (world.rank % 2 == 0) end,
    } do
      local block = world:sort(own, less)
      expect.same(100, #block)
      expect.same(own, oracle(world, block, natural))
    end
  end)

  it("fails on all ranks wherever less raises", function()
    local own = picks(12, { 1, 2, 3, 4, 5, 6 })
    local function sort_failing_at(rank, fatal_call)
      local calls = 0
      world:sort(own, function(a, b)
        calls = calls + 1
        if world.rank == rank and calls == fatal_call then error("no such field") end
        return a < b
      end)
      return calls
    end
    for _, rank in ipairs { 0, last } do
      local calls = world:bcast(sort_failing_at(), rank)
      for eighth = 1, 8 do
        expect.all_raise(world, function() sort_failing_at(rank, calls * eighth // 8) end,
          "sort", "rank " .. rank, "no such field")
      end
    end
  end)

  it("refuses bad input from any one rank", function()
    for _, case in ipairs {
      { "text", nil, "must be a list" }, { { a = 1 }, nil, "must be a list" },
      { table.pack(1, nil), nil, "entry 2 is nil" }, { { 1, "one" }, nil, "compare" },
      { {}, "descending", "less" }, { mpi.zeros("int8", 2, 2), nil, "give less" },
      { mpi.zeros("complex64", 2), nil, "give less" },
    } do
      local message = expect.all_raise(world, function()
        if world.rank == last then return world:sort(case[1], case[2]) end
        world:sort({})
      end, "sort", case[3])
      assert.is_nil(message:find("[mpilua", 1, true))
    end
  end)

  ranks.several(it)("refuses ranks that pass different kinds", function()
    local floats = mpi.zeros("float64", 1)
    for _, case in ipairs { { {}, "a list" }, { mpi.zeros("int8", 1), "int8" } } do
      expect.all_raise(world, function()
        world:sort(ranks.only(world, last, case[1], floats))
      end, "float64", case[2])
    end
    expect.all_raise(world, function() world:sort({}, ranks.only(world, last, natural)) end, "less")
  end)
end)
