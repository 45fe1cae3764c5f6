local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local reductions = require "tests.support.reductions"
local samples = require "tests.support.samples"

local world = mpi.world
local last_rank = world.size - 1
local NAN = 0 / 0

local function below(a, b) return a < b or a == 0 and b == 0 and 1 / a < 1 / b end
local function truth(x) return x ~= 0 and x ~= false end

-- What each built-in does to two elements, written without the built-ins.
local serial = {
  SUM = function(a, b) return a + b end,
  PROD = function(a, b) return a * b end,
  MIN = function(a, b) return (b ~= b or below(b, a)) and b or a end,
  MAX = function(a, b) return (b ~= b or below(a, b)) and b or a end,
  LAND = function(a, b) return truth(a) and truth(b) end,
  LOR = function(a, b) return truth(a) or truth(b) end,
  LXOR = function(a, b) return truth(a) ~= truth(b) end,
  BAND = function(a, b) return a & b end,
  BOR = function(a, b) return a | b end,
  BXOR = function(a, b) return a ~ b end,
}

local function cycling(list)
  return function(rank) return list[rank % #list + 1] end
end

describe("a built-in operator", function()
  local scalars = {
    { "integers", "SUM PROD MIN MAX BAND BOR BXOR", { 7, math.maxinteger, -3, 0x5555, 12 } },
    { "floats", "SUM PROD MIN MAX", { 0.5, -2.0, 8.0, 1.25 } },
    { "integers and floats", "SUM PROD MIN MAX", { 2, 2.0, 3, 3.0, 0.5 } },
    { "signed zeros", "SUM MIN MAX", { -0.0, 0.0, -0.0 } },
    { "NaN", "SUM MIN MAX", { 1.0, -1.0, NAN, math.huge, 3.0 } },
    { "booleans", "LAND LOR LXOR", { true, true, false, true } },
    { "strings", "MIN MAX", { "pear", "apple", "quince\0b", "quince\0a", "" } },
  }
  for _, case in ipairs(scalars) do
    it("follows Lua on " .. case[1], function()
      for name in case[2]:gmatch("%u+") do
        reductions.check_fold(world, mpi[name], cycling(case[3]), serial[name], last_rank)
      end
    end)
  end

  it("merges tables key by key, on any communicator", function()
    local function make(rank)
      return { all = 1, ["rank" .. rank] = rank, list = { [rank + 1] = 2 } }
    end
    ranks.each_communicator(function(comm)
      reductions.check(comm, mpi.SUM, make, function(last)
        local total = { all = last + 1, list = {} }
        for rank = 0, last do total["rank" .. rank], total.list[rank + 1] = rank, 2 end
        return total
      end)
    end)
  end)

  it("reaches arrays inside tables, and uses metamethods", function()
    local sum = world:allreduce({ a = mpi.array("int32", { 1, world.rank }) }, mpi.SUM)
    expect.same({ a = mpi.array("int32", { world.size, world.size * last_rank // 2 }) }, sum)
    local class = {}
    function class.__add(a, b) return setmetatable({ text = a.text .. b.text }, getmetatable(a)) end
    function class.__lt(a, b) return a.text > b.text end
    local mine = setmetatable({ text = tostring(world.rank) }, class)
    expect.same(table.concat(ranks.list(world, tostring)), world:allreduce(mine, mpi.SUM).text)
    expect.same(tostring(last_rank), world:allreduce(mine, mpi.MIN).text)
  end)

  it("gives a tie in MINLOC and MAXLOC to the lower location", function()
    local function make(rank) return { rank % 3, 100 - rank } end
    local function least(a, b) return b[1] <= a[1] and b or a end
    local function greatest(a, b) return b[1] >= a[1] and b or a end
    reductions.check_fold(world, mpi.MINLOC, make, least)
    reductions.check_fold(world, mpi.MAXLOC, make, greatest)
  end)

  it("gives every rank the same bits, again and again", function()
    local list = {}
    for i = 1, samples.PERIOD do list[i] = math.sin(i + world.rank) * 10 ^ (world.rank * 3 % 7) end
    for _, count in ipairs { 1, 100, samples.piece_bytes // 8 + 3 } do
      local mine = count == 1 and list[1] or samples.tiled("float64", list, count)
      local sum = world:allreduce(mine, mpi.SUM)
      expect.same(world:bcast(sum), sum)
      expect.same(sum, world:allreduce(mine, mpi.SUM))
    end
  end)
end)

-- Reduces arrays of `count` elements, whose element `i` on a rank is `element(rank, i)`.
local function check_arrays(op, combine, dtype, count, element)
  local function array_of(at)
    local list = {}
    for i = 1, math.max(1, math.min(count, samples.PERIOD)) do list[i] = at(i) end
    return samples.tiled(dtype, list, count)
  end
  reductions.check(world, op, function(rank)
    return array_of(function(i) return element(rank, i) end)
  end, function(last)
    return array_of(function(i)
      return ranks.fold(last, function(rank) return element(rank, i) end, combine)
    end)
  end, count % world.size)
end

local function scrambled(rank, i) return (rank * 64 + i) * 0x9E3779B97F4A7C15 end

-- Counts of elements that ride in the opening, and that do not.
local function small_and_large(bytes) return { 5, samples.bulk_bytes // bytes + 1 } end

describe("a built-in operator on arrays", function()
  for dtype in ("int8 int16 int32 int64 uint8 uint16 uint32 uint64"):gmatch("%w+") do
    it("wraps and orders " .. dtype .. " as that type does", function()
      local bits, unsigned = tonumber(dtype:match("%d+")), dtype:sub(1, 1) == "u"
      local function wrap(x)
        x = x << (64 - bits)
        return unsigned and x >> (64 - bits) or x // (1 << (64 - bits))
      end
      local less = unsigned and math.ult or below
      local combiners = {
        { mpi.SUM, function(a, b) return wrap(a + b) end },
        { mpi.PROD, function(a, b) return wrap(a * b) end },
        { mpi.MIN, function(a, b) return less(b, a) and b or a end },
        { mpi.MAX, function(a, b) return less(a, b) and b or a end },
        { mpi.BAND, serial.BAND }, { mpi.BOR, serial.BOR }, { mpi.BXOR, serial.BXOR },
      }
      local counts = small_and_large(bits // 8)
      for index, pair in ipairs(combiners) do
        check_arrays(pair[1], pair[2], dtype, counts[(index + bits // 16) % 2 + 1],
                     function(rank, i) return wrap(scrambled(rank, i) >> (64 - bits)) end)
      end
    end)
  end

  it("gives NaN for any NaN in MIN and MAX, and puts -0.0 below 0.0", function()
    local function element(rank, i)
      if i % 4 == 0 then return rank == i // 4 % world.size and NAN or rank + 0.5 end
      return (i + 1) >> (rank % 4) & 1 == 0 and -0.0 or 0.0
    end
    for _, dtype in ipairs { "float32", "float64" } do
      for _, count in ipairs(small_and_large(4)) do
        for _, name in ipairs { "MIN", "MAX" } do
          local list, wanted = {}, {}
          for i = 1, samples.PERIOD do
            list[i] = element(world.rank, i)
            wanted[i] = ranks.fold(last_rank, function(r) return element(r, i) end, serial[name])
          end
          -- As lists, because which NaN comes out is open.
          expect.same(samples.tiled(dtype, wanted, count):totable(),
                      world:allreduce(samples.tiled(dtype, list, count), mpi[name]):totable(), name)
        end
      end
    end
  end)

  it("does logic on bool and integer arrays", function()
    local function bit(rank, i) return i >> (rank % 6) & 1 end
    for _, name in ipairs { "LAND", "LOR", "LXOR" } do
      for _, count in ipairs(small_and_large(1)) do
        check_arrays(mpi[name], serial[name], "bool", count,
                     function(rank, i) return bit(rank, i) == 1 end)
        check_arrays(mpi[name], function(a, b) return serial[name](a, b) and 1 or 0 end, "int16",
                     count, bit)
      end
    end
  end)

  it("adds and multiplies complex numbers", function()
    local function element(rank, i) return { rank % 2 + 1.0, i % 3 + 0.5 } end
    local function add(a, b) return { a[1] + b[1], a[2] + b[2] } end
    local function times(a, b) return { a[1] * b[1] - a[2] * b[2], a[1] * b[2] + a[2] * b[1] } end
    for _, count in ipairs(small_and_large(8)) do
      check_arrays(mpi.SUM, add, "complex64", count, element)
      check_arrays(mpi.PROD, times, "complex128", count, element)
    end
  end)

  it("is right on both sides of every size where the protocol changes", function()
    local opening, piece = samples.opening_bytes // 8, samples.piece_bytes // 8
    for _, count in ipairs { 0, 1, last_rank, opening - 8, opening - 1, opening, opening + 1,
                             piece, piece + 1, 2 * piece + 3 } do
      check_arrays(mpi.SUM, serial.SUM, "float64", count,
                   function(rank, i) return rank * 100.0 + i end)
    end
  end)

  it("keeps the shape, on any communicator", function()
    ranks.each_communicator(function(comm)
      for _, rows in ipairs { 0, 2, samples.bulk_bytes // 8 } do
        local function make(rank) return samples.array(rank, "int32", rows, 1, 3) end
        reductions.check_fold(comm, mpi.SUM, make, serial.SUM, comm.size - 1)
      end
    end)
  end)
end)

describe("mpi.elementwise", function()
  -- Composes the maps x -> high * x + low on bytes, which does not commute.
  local function compose(a, b)
    return ((a >> 8) * (b >> 8) & 255) << 8 | ((a & 255) * (b >> 8) + (b & 255)) & 255
  end
  local function element(rank, i) return scrambled(rank, i) >> 48 | 256 end

  it("keeps rank order on arrays of any size", function()
    for _, count in ipairs { 0, 3, samples.bulk_bytes // 8, samples.piece_bytes // 8 + 5 } do
      check_arrays(mpi.elementwise(compose), compose, "int64", count, element)
    end
  end)

  it("keeps rank order with a function that has to be called", function()
    local op = mpi.elementwise(function(...) return (select(2, pcall(compose, ...))) end)
    for _, count in ipairs(small_and_large(8)) do
      check_arrays(op, compose, "int64", count, element)
    end
  end)

  it("lifts a function to tables", function()
    local function make(rank) return { text = tostring(rank), deep = { tostring(rank) } } end
    reductions.check(world, mpi.elementwise(function(a, b) return a .. b end), make, function(last)
      local text = ("0123456789"):sub(1, last + 1)
      return { text = text, deep = { text } }
    end)
  end)
end)
