local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local reductions = require "tests.support.reductions"
local samples = require "tests.support.samples"

local world = mpi.world

local function concat(a, b) return a .. b end
local function letter(rank) return string.char(65 + rank) end
local function long_text(rank) return samples.text(rank, samples.bulk_bytes) end
local function list_of(rank) return { rank, { rank } } end

local function grow_left(a, b) return table.move(b, 1, #b, #a + 1, a) end

local function grow_right(a, b)
  table.move(b, 1, #b, #a + 1)
  return table.move(a, 1, #a, 1, b)
end

local function wreck_both(a, b)
  local joined = grow_left(grow_left({}, a), b)
  a[1], b[1], a[2], b[2] = "wrecked", "wrecked", nil, nil
  return joined
end

-- Composes the maps x -> a[1] * x + a[2] into the right operand, and wipes the left.
local function compose_in_place(a, b)
  b[1], b[2] = a[1] * b[1], a[2] * b[1] + b[2]
  a:fill(0)
  return b
end

local function affine_array(length)
  return function(rank) return samples.array(rank + 1, "int64", length) end
end

-- A name, the operator, each rank's operand, and a serial operator where it is not the same.
local cases = {
  { "does not commute", concat, letter },
  { "joins long strings", concat, long_text },
  { "outgrows the opening midway", concat, function(rank)
    return samples.text(rank, samples.opening_bytes // 3 + rank)
  end },
  { "meets one long operand", concat, function(rank)
    return rank == 2 and long_text(rank) or letter(rank)
  end },
  { "changes its left argument", grow_left, list_of },
  { "changes its right argument", grow_right, list_of, grow_left },
  { "wrecks both arguments", wreck_both, list_of, grow_left },
  { "changes small arrays", compose_in_place, affine_array(2) },
  { "changes large arrays", compose_in_place, affine_array(samples.bulk_bytes // 8) },
  { "takes arrays of any shape", function(a, b) return #b >= #a and b or a end, function(rank)
    return samples.array(rank, rank % 2 == 0 and "int8" or "float64", rank * 5 % 7)
  end },
  { "takes and gives nil and false", function(a, b) if b == nil then return a end return b end,
    function(rank) return ({ nil, false, nil, 3 })[rank % 4 + 1] end },
  { "is a callable table", setmetatable({}, { __call = function(_, a, b) return a .. b end }),
    letter, concat },
  { "is a C function", math.max, function(rank) return rank * 5 % 7 end },
}

describe("a Lua operator", function()
  for _, case in ipairs(cases) do
    it("that " .. case[1] .. " gives the serial fold", function()
      ranks.each_communicator(function(comm)
        reductions.check_fold(comm, case[2], case[3], case[4] or case[2])
      end)
    end)
  end

  local function bracket(a, b) return "(" .. a .. " " .. b .. ")" end

  local function binomial(first, count, leaf)
    if count == 1 then return leaf(first) end
    local half = 1
    while 2 * half < count do half = 2 * half end
    return bracket(binomial(first, half, leaf), binomial(first + half, count - half, leaf))
  end

  it("is bracketed by the binomial tree and called size - 1 times, whatever the root", function()
    expect.same("(((0 1) (2 3)) 4)", binomial(0, 5, tostring))
    for _, leaf in ipairs { letter, long_text } do
      local calls, wanted = 0, binomial(0, world.size, leaf)
      local function counted(a, b)
        calls = calls + 1
        return bracket(a, b)
      end
      local function expect_calls(label)
        expect.same(world.size - 1, world:allreduce(calls, mpi.SUM), label)
        calls = 0
      end
      for root = 0, world.size - 1 do
        expect.same(ranks.only(world, root, wanted), world:reduce(leaf(world.rank), counted, root))
        expect_calls("calls in reduce")
      end
      expect.same(wanted, world:allreduce(leaf(world.rank), counted))
      expect_calls("calls in allreduce")
    end
  end)

  it("is counted by mpi.stats, and called a logarithmic number of times in a scan", function()
    for _, name in ipairs { "reduce", "allreduce", "scan", "exscan" } do
      local calls, before = 0, mpi.stats().op_calls
      world[name](world, 1, function(a, b)
        calls = calls + 1
        return a + b
      end)
      expect.same(calls, mpi.stats().op_calls - before, name)
      assert(1 << calls < 2 * world.size, name)
    end
  end)

  it("gives every rank one result, even if the ranks' functions differ", function()
    local result = world:allreduce(0.1 * world.rank, function(a, b) return a + b + world.rank end)
    expect.same(ranks.list(world, function() return result end), world:allgather(result))
  end)

  it("gives a result that shares nothing with the input", function()
    local mine = { { world.rank } }
    local function left(a) return a end
    for _, comm in ipairs { world, mpi.self } do
      comm:allreduce(mine, left)[1][1] = "changed"
      comm:scan(mine, left)[1][1] = "changed"
      comm:exscan(mine, left, { initial = mine })[1][1] = "changed"
      comm:reduce_scatter(ranks.list(comm, function() return mine end), left)[1][1] = "changed"
    end
    mpi.self:reduce(mine, left)[1][1] = "changed"
    expect.same({ { world.rank } }, mine)
  end)

  it("sees operands with their metatables", function()
    local class = {}
    function class.__concat(a, b) return setmetatable({ a[1] .. b[1] }, getmetatable(a)) end
    local result = world:allreduce(setmetatable({ letter(world.rank) }, class), concat)
    expect.same({ ranks.fold(world.size - 1, letter, concat):rep(2) }, result .. result)
  end)
end)

describe("exscan", function()
  it("puts rank 0's initial before the first value, and gives it to rank 0", function()
    ranks.each_communicator(function(comm)
      local initial = { "start of " .. comm.rank }
      local below = ranks.fold(comm.rank - 1, list_of, grow_left)
      local wanted = grow_left({ "start of 0" }, below or {})
      expect.same(wanted, comm:exscan(list_of(comm.rank), wreck_both, { initial = initial }))
      expect.same({ "start of " .. comm.rank }, initial)
    end)
  end)

  it("takes an initial that only rank 0 gives, also false and arrays", function()
    local function initial(value) return { initial = ranks.only(world, 0, value) } end
    expect.same(100 + world.rank, world:exscan(1, mpi.SUM, initial(100)))
    expect.same(false, world:exscan(true, mpi.LAND, initial(false)))
    for _, length in ipairs { 2, samples.bulk_bytes } do
      local function filled(x) return mpi.zeros("int32", length):fill(x) end
      expect.same(filled(100 + world.rank), world:exscan(filled(1), mpi.SUM, initial(filled(100))))
    end
  end)
end)

describe("reduce_scatter", function()
  it("reduces each rank's own entries in rank order", function()
    ranks.each_communicator(function(comm)
      local function entry(source, dest) return letter(source):rep(dest * 700 % 2099 + 1) end
      local list = ranks.list(comm, function(dest) return entry(comm.rank, dest) end)
      local wanted = ranks.fold(comm.size - 1, function(r) return entry(r, comm.rank) end, concat)
      expect.same(wanted, comm:reduce_scatter(list, concat))
    end)
  end)

  it("takes arrays of another length for each rank", function()
    local function entry(source, dest) return samples.array(source + dest, "int32", dest * 40) end
    local list = ranks.list(world, function(dest) return entry(world.rank, dest) end)
    local wanted = ranks.fold(world.size - 1, function(r) return entry(r, world.rank) end, mpi.SUM)
    expect.same(wanted, world:reduce_scatter(list, mpi.SUM))
  end)
end)
