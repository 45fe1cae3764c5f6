local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local last_rank = world.size - 1
local several = ranks.several(it)

local function add(a, b) return a + b end
local function left(a) return a end
local function each(value) return ranks.list(world, function() return value end) end
local function ints(...) return mpi.zeros("int32", ...) end

-- Calls the method with the `bad` arguments on the culprit, and the `good` ones elsewhere.
local function call_with(culprit, name, good, bad)
  return function()
    world[name](world, table.unpack(world.rank == culprit and bad or good, 1, 4))
  end
end

describe("a bad argument on one rank fails the call on all:", function()
  local zero_based = each(1)
  zero_based[0], zero_based[world.size] = 1, nil
  local too_long = each(1)
  too_long[world.size + 1] = 1
  local rows, sum = ints(world.size), mpi.SUM

  -- What is wrong, the call, good and bad arguments, and key words of the error.
  local cases = {
    { "a root past the end", "bcast", { 1 }, { 1, world.size }, "root" },
    { "a negative root", "gather", { 1 }, { 1, -1 }, "root" },
    { "a fractional root", "reduce", { 1, sum }, { 1, sum, 0.5 }, "root" },
    { "a root of the wrong type", "gatherv", { rows }, { rows, { root = true } }, "root" },
    { "options after the root", "bcast", { 1 }, { 1, 0, { out = rows } }, "root = " },
    { "counts after the root", "scatterv", { rows }, { rows, 0, { counts = each(0) } }, "root = " },
    { "options after the operator and the root", "reduce", { 1, sum }, { 1, sum, 0, {} },
      "root = " },
    { "an unknown option", "bcast", { 1 }, { 1, { rooot = 0 } }, "rooot" },
    { "another call's option", "scan", { 1, sum }, { 1, sum, { initial = 0 } }, "initial" },
    { "a root where there is none", "allreduce", { 1, sum }, { 1, sum, { root = 0 } }, "root" },
    { "no operator", "allreduce", { 1, sum }, { 1 }, "op" },
    { "an operator that cannot be called", "exscan", { 1, add }, { 1, "+" }, "op" },
    { "no rank list", "alltoall", { each(1) }, { 5 }, "list" },
    { "a short rank list", "alltoall", { each(1) }, { {} }, tostring(world.size) },
    { "a long rank list", "reduce_scatter", { each(1), sum }, { too_long, sum }, "list" },
    { "a wrong n", "alltoall", { each(1) }, { { n = world.size + 1 } }, "list" },
    { "an index 0", "alltoall", { each(1) }, { zero_based }, "index 0" },
    { "an index 0 in exchange", "exchange", { {} }, { { [0] = 1 } }, "index 0" },
    { "an entry for no rank", "exchange", { {} }, { { [world.size + 1] = 1 } } },
    { "no array", "allgatherv", { rows }, { { 1, 2 } }, "array" },
    { "a list of other things", "alltoallv", { each(rows) }, { each("text") }, "array" },
    { "an array without counts", "alltoallv", { each(rows) }, { rows }, "counts" },
    { "counts that do not add up", "alltoallv", { each(rows) }, { rows, { counts = each(2) } },
      "counts" },
    { "a negative count", "alltoallv", { each(rows) }, { rows, { counts = each(-1) } }, "count" },
    { "nil in a sum", "allreduce", { 1, sum }, { nil, sum }, "nil" },
    { "a string in a sum", "reduce", { 1, sum }, { "1", sum }, "string" },
    { "a string deep in a sum", "scan", { {}, sum }, { { a = { "x" } }, sum }, "string" },
    { "a number in LAND", "exscan", { true, mpi.LAND }, { 1, mpi.LAND }, "LAND" },
    { "no pair in MINLOC", "allreduce", { { 1, 1 }, mpi.MINLOC }, { 1, mpi.MINLOC }, "MINLOC" },
    { "a color that is no integer", "split", { 0 }, { {} }, "color" },
  }
  for _, case in ipairs(cases) do
    it(case[1], function()
      for _, culprit in ipairs { 0, last_rank } do
        expect.all_raise(world, call_with(culprit, case[2], case[3], case[4]), "failures_spec.lua:",
                         case[2], "rank " .. culprit, table.unpack(case, 5))
      end
    end)
  end

  it("a bad list, array or counts on the root", function()
    local function fails(name, value, options, ...)
      options.root = last_rank
      expect.all_raise(world, call_with(last_rank, name, { nil, last_rank }, { value, options }),
                       name, "rank " .. last_rank, ...)
    end
    fails("scatter", too_long, {}, "list")
    fails("scatter", zero_based, {}, "index 0")
    fails("scatter", nil, {}, "list")
    fails("scatterv", "text", {}, "array")
    fails("scatterv", rows, { counts = each(2) }, "counts")
    fails("scatterv", rows, { counts = too_long }, "counts")
  end)

  it("an operand that a built-in has no meaning for, even at one rank", function()
    local cyclic = {}
    cyclic.itself = cyclic
    local operands = {
      { mpi.zeros("float64", 2), mpi.BAND }, { mpi.zeros("float64", samples.bulk_bytes), mpi.LOR },
      { mpi.zeros("complex64", 1), mpi.MIN }, { cyclic, sum }, { { [{}] = 1 }, sum },
      { 1.5, mpi.BXOR }, { true, sum },
    }
    for _, comm in ipairs { world, mpi.self } do
      for _, operand in ipairs(operands) do
        expect.all_raise(comm, function() comm:allreduce(operand[1], operand[2]) end, "rank 0")
      end
    end
  end)

  it("the lowest failing rank's", function()
    local lowest = world.size // 2
    local options = world.rank >= lowest and { ["option" .. world.rank] = 1 } or {}
    expect.all_raise(world, function() world:bcast(1, options) end, "option" .. lowest)
  end)
end)

-- Every collective that takes any value, as a function of the value and the root.
local carriers = {
  bcast = function(x, root) world:bcast(x, root) end,
  gather = function(x) world:gather(x, 0) end,
  allgather = function(x) world:allgather(x) end,
  scatter = function(x, root) world:scatter(each(x), root) end,
  alltoall = function(x) world:alltoall(each(x)) end,
  exchange = function(x) world:exchange { x } end,
  reduce = function(x) world:reduce(x, left) end,
  allreduce = function(x) world:allreduce(x, left) end,
  scan = function(x) world:scan(x, left) end,
  exscan = function(x) world:exscan(x, left) end,
  reduce_scatter = function(x) world:reduce_scatter(each(x), left) end,
}
local paddings = { "", samples.text(1, samples.bulk_bytes) }

for name in ([[bcast gather allgather scatter alltoall exchange reduce allreduce scan exscan
               reduce_scatter]]):gmatch("%S+") do
  describe(name, function()
    it("fails on all ranks with the path to a value that cannot be sent", function()
      for _, padding in ipairs(paddings) do
        local handlers = { print, ranks.only(world, last_rank, coroutine.create(print)) }
        local value = { padding, config = { handlers = handlers } }
        expect.all_raise(world, function() carriers[name](value, last_rank) end, name,
                         "rank " .. last_rank, "config.handlers[2]")
      end
    end)

    several("fails on all ranks if one cannot rebuild a value", function()
      -- A rank that receives in this call.
      local receiver = (name == "scan" or name == "exscan" or name == "bcast" or name == "scatter")
        and last_rank or 0
      local class = {}
      mpi.register("failures_spec.Fragile", class, {
        encode = function(object) return object[1] end,
        decode = function(data)
          if world.rank == receiver then error("shattered") end
          return setmetatable({ data }, class)
        end,
      })
      for _, padding in ipairs(paddings) do
        local value = setmetatable({ padding }, class)
        expect.all_raise(world, function() carriers[name](value, 0) end, name, "shattered",
                         "rank " .. receiver)
      end
    end)
  end)
end

describe("an operator fails the call on all ranks", function()
  local function all_fail(value, op, ...)
    for _, name in ipairs { "reduce", "allreduce", "scan", "reduce_scatter" } do
      local operand = name == "reduce_scatter" and each(value) or value
      local root = name == "reduce" and last_rank or nil
      expect.all_raise(world, function() world[name](world, operand, op, root) end, name, ...)
    end
  end

  several("if it raises, at any place in the tree", function()
    for _, padding in ipairs(paddings) do
      for culprit = 1, last_rank do
        local function picky(a, b)
          if b.first == culprit then error("cannot take " .. culprit) end
          return a
        end
        local mine = { padding, first = world.rank }
        all_fail(mine, picky, "cannot take " .. culprit)
        if culprit < last_rank then
          expect.all_raise(world, function() world:exscan(mine, picky) end, "cannot take")
        end
      end
    end
  end)

  several("with a string, whatever it raises", function()
    local object = setmetatable({}, { __tostring = function() return "odd" end })
    all_fail(1, function() error(object) end, "odd")
    all_fail(1, function() error() end)
    all_fail(1, function() error(("long "):rep(samples.opening_bytes), 0) end, "long long")
  end)

  several("if it yields", function()
    coroutine.wrap(all_fail)(1, coroutine.yield, "yield")
  end)

  several("if its result cannot be sent", function()
    expect.all_raise(world, function()
      world:allreduce(1, function() return { coroutine.create(print) } end)
    end, "allreduce", "[1]")
  end)

  several("if it communicates", function()
    local other <close> = world:dup()
    for _, communicate in ipairs {
      function() world:barrier() end, function() other:allreduce(1, mpi.SUM) end,
      function() world:send(1, 0) end, function() other:recv() end,
    } do
      all_fail(1, communicate, "operator")
    end
  end)

  several("if one element raises, or does not fit the dtype", function()
    for _, count in ipairs { 2, samples.bulk_bytes, samples.piece_bytes + 9 } do
      local mine = mpi.zeros("uint8", count)
      mine[count] = 200
      all_fail(mine, mpi.elementwise(add), "uint8")
    end
    local mine = mpi.zeros("int64", samples.bulk_bytes // 8):fill(1)
    mine[#mine // 2] = world.rank == last_rank and 0 or 1
    all_fail(mine, mpi.elementwise(function(a, b) return a // b end), "divide by zero")
  end)
end)

describe("ranks that disagree", function()
  several("learn each side's call and line", function()
    local line = debug.getinfo(1, "l").currentline
    local message = expect.all_raise(world, function()
      if world.rank < last_rank then world:bcast(1) end
      if world.rank == last_rank then world:barrier() end
    end, (last_rank == 1 and "rank 0" or "ranks 0-" .. last_rank - 1) .. " called bcast at ",
      ("failures_spec.lua:%d, rank %d called barrier at "):format(line + 2, last_rank))
    expect.mentions(message, "failures_spec.lua:" .. line + 3)
  end)

  several("are found for any two calls, with small or large values", function()
    for _, rows in ipairs { ints(1), ints(samples.bulk_bytes // 4) } do
      local calls = {
        { "barrier" }, { "bcast", rows }, { "gather", rows }, { "allgather", rows },
        { "scatter", each(rows) }, { "alltoall", each(rows) }, { "exchange", each(rows) },
        { "reduce", rows, mpi.SUM }, { "allreduce", rows, mpi.SUM }, { "scan", rows, mpi.SUM },
        { "exscan", rows, mpi.SUM }, { "reduce_scatter", each(rows), mpi.SUM }, { "gatherv", rows },
        { "allgatherv", rows }, { "scatterv", rows }, { "alltoallv", each(rows) }, { "dup" },
        { "split", 0 }, { "cart", { 0 } },
      }
      for index, usual in ipairs(calls) do
        for _, distance in ipairs { 1, 7 } do
          local odd = calls[(index + distance - 1) % #calls + 1]
          local call = ranks.only(world, index % world.size, odd, usual)
          expect.all_raise(world, function() world[call[1]](world, table.unpack(call, 2)) end,
                           "called " .. usual[1], "called " .. odd[1])
        end
      end
    end
  end)

  local large, sum = samples.bulk_bytes, mpi.SUM
  -- What differs, the call, both sides' arguments, and key words of the error.
  local cases = {
    { "the root", "bcast", { 1, 0 }, { 1, 1 }, "root" },
    { "the root of a reduction", "reduce", { 1, add, 1 }, { 1, add, 0 }, "root" },
    { "the root of gatherv", "gatherv", { ints(1), 0 }, { ints(1), 1 }, "root" },
    { "the built-in", "allreduce", { 1, sum }, { 1, mpi.MAX }, "SUM", "MAX" },
    { "a built-in and a function", "scan", { 1, sum }, { 1, add }, "SUM" },
    { "the kind of operator", "allreduce", { ints(1), add }, { ints(1), mpi.elementwise(add) },
      "elementwise" },
    { "the dtype", "allreduce", { ints(2), sum }, { mpi.zeros("float32", 2), sum }, "int32",
      "float32" },
    { "the length", "exscan", { ints(1234), sum }, { ints(4321), sum }, "1234", "4321" },
    { "a small and a large length", "allreduce", { ints(1), sum }, { ints(large), sum },
      "" .. large },
    { "the shape alone", "reduce", { ints(17, 19), sum }, { ints(19, 17), sum }, "17", "19" },
    { "an array and a number", "allreduce", { ints(large), sum }, { 1, sum } },
    { "the shape under elementwise", "allreduce", { ints(large), mpi.elementwise(add) },
      { ints(large + 1), mpi.elementwise(add) }, "" .. large + 1 },
    { "the shape of entries", "reduce_scatter", { each(ints(17)), sum }, { each(ints(19)), sum },
      "17", "19" },
    { "the dtype of rows", "gatherv", { ints(1) }, { mpi.zeros("uint32", 1) }, "uint32" },
    { "the width of rows", "allgatherv", { ints(1, 17) }, { ints(2, 19) }, "17", "19" },
    { "the number of axes", "alltoallv", { each(ints(2)) }, { each(ints(2, 1)) } },
    { "the dtype of flat rows", "allgatherv", { ints(1), { flat = true } },
      { mpi.zeros("int8", 4), { flat = true } }, "int8" },
    { "the grid", "cart", { { world.size, 1 } }, { { 1, world.size } } },
  }
  for _, case in ipairs(cases) do
    several("on " .. case[1] .. " all fail", function()
      for _, culprit in ipairs { 0, last_rank } do
        expect.all_raise(world, call_with(culprit, case[2], case[3], case[4]), case[2],
                         table.unpack(case, 5))
      end
    end)
  end

  it("only on the line or the Lua function do not fail", function()
    local result
    if world.rank == 0 then
      result = world:allreduce(1, add)
    else
      result = world:allreduce(1, function(a, b) return b + a end)
    end
    expect.same(world.size, result)
  end)
end)

describe("a failure on a part of the world", function()
  it("names the rank in that communicator, and leaves the other part alone", function()
    local part <close> = world:split(world.rank % 2, -world.rank)
    if world.rank % 2 == 0 then
      expect.all_raise(part, function() part:allreduce(part.rank > 0 and 1 or nil, mpi.SUM) end,
                       "rank 0")
    end
    expect.same(part.size, part:allreduce(1, mpi.SUM))
  end)
end)
