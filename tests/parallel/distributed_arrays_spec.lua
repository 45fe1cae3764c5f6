-- Routes, sorting by a key, quantiles and shared arrays, each against a serial result.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1
local same = expect.same

-- Refusals take many small collectives, which are slow where ranks share cores.
local few = world.size <= 3 and it or function() end
local several = ranks.several(few)

local function fails(f, ...) expect.all_raise(world, f, ...) end

local function on_last(value, otherwise) return ranks.only(world, last, value, otherwise) end

local function integers(shape, seed, low, high)
  return mpi.uniform("int64", shape, { seed = 100 * seed + world.rank, low = low, high = high })
end

describe("a route", function()
  -- Of several ranks, every third owns nothing, and the second wants nothing.
  local count = world.rank % 3 == 2 and 0 or 5 + 3 * world.rank
  local before, total = world:exscan(count, mpi.SUM) or 0, world:allreduce(count, mpi.SUM)
  local indices = integers({ world.rank == 1 and 0 or 20, 2 }, 1, 1, total)
  local route = world:route(count, indices)

  it("gets the wanted rows, of any dtype and shape, as often as asked", function()
    local matrix = integers({ count, 3 }, 3, 0, 9):astype("float32")
    for _, owned in ipairs { integers(count, 2, -9, 9), matrix } do
      local wanted = world:allgatherv(owned):take(indices)
      same(wanted, route:get(owned))
      local out = mpi.zeros(wanted.dtype, wanted.shape)
      assert.is_true(rawequal(out, route:get(owned, { out = out })))
      same(wanted, out)
    end
  end)

  it("gets rows that are few of many, or many of few, by narrow and wide indices", function()
    local owned = integers(200, 8, 0, 1 << 40)
    local whole = world:allgatherv(owned)
    for _, case in ipairs { { "uint8", 300, 200 }, { "int16", 30, #whole }, { "uint64", 9, 5 } } do
      local wanted = integers(case[2], 9, 1, case[3]):astype(case[1])
      same(whole:take(wanted), world:route(#owned, wanted):get(owned))
    end
  end)

  it("puts rows as one put of all ranks' values in rank order would", function()
    local latest = mpi.elementwise(function(old, new) return new > 0 and new or old end)
    local values, all_indices = integers({ #indices, 2, 3 }, 4, -5, 5), world:allgatherv(indices)
    for _, op in ipairs { false, mpi.SUM, mpi.MIN, mpi.BAND, latest } do
      for _, given in ipairs { values, 3 } do
        local owned = integers({ count, 3 }, 5, -9, 9)
        local whole = world:allgatherv(owned)
        whole:put(all_indices, given == 3 and 3 or world:allgatherv(given), op or nil)
        assert.is_true(rawequal(owned, route:put(owned, given, op or nil)))
        same(whole:slice(before + 1, before + count), owned)
      end
    end
  end)

  it("keeps the sign of a zero, and an infinite factor", function()
    local own = world:route(1, { world.rank + 1 })
    same(-math.huge, 1 / own:put(mpi.array("float64", { -0.0 }), -0.0, mpi.SUM)[1])
    same({ math.huge, math.huge },
      own:put(mpi.array("complex128", { { 1, 1 } }), math.huge, mpi.PROD)[1])
  end)

  several("moves a row once, however often it is wanted", function()
    local repeats = world:route(1, mpi.zeros("int32", 500):fill(1))
    local owned, sent = mpi.zeros("float64", 1, 100), mpi.stats().bytes
    repeats:put(owned, repeats:get(owned), mpi.SUM)
    assert.is_true(mpi.stats().bytes - sent < 1000 * world.size + 3000)
  end)

  few("fails on all ranks for what is wrong on one", function()
    local owned = mpi.zeros("int8", count)
    fails(function() world:route(1, { on_last(world.size + 1, 1) }) end, "outside")
    fails(function() world:route(1, { on_last(0, 1) }) end, "count from 1")
    fails(function() world:route(1, mpi.array("uint64", { 2, on_last(0, 2) }) - 1) end, "2^63")
    fails(function() route:put(mpi.zeros("float32", count, 2), 1, mpi.BAND) end,
      "no meaning for an array float32[5, 2]")
    fails(function() world:route(on_last(-1, 1), {}) end, "count")
    fails(function() world:route(1, on_last(mpi.zeros("float64", 1), {})) end, "integer dtype")
    fails(function() route:get(mpi.zeros("int8", count + on_last(1, 0))) end, "route:get", "rows")
    fails(function() route:get(owned, on_last({ out = owned }, nil)) end, "out must be")
    fails(function() route:put(owned, on_last(0.5, 1)) end, "0.5")
    fails(function() route:put(owned, 1, on_last(math.max, mpi.SUM)) end, "mpi.elementwise")
    expect.raises(function() route.get(owned) end, "colon")
  end)

  several("finds ranks that differ in the route, the call, the dtype or the operator", function()
    local other, owned = world:route(count, {}), mpi.zeros("int8", count)
    fails(function() on_last(other, route):get(owned) end, "route")
    fails(function() route[on_last("put", "get")](route, owned, on_last(1)) end, "put")
    fails(function() route:get(owned:astype(on_last("int16", "int8"))) end, "int16")
    fails(function() route:put(owned, 1, on_last(mpi.MAX, mpi.SUM)) end, "mpi.MAX")
  end)

  it("changes no rank's rows if the operator raises on one", function()
    local own = world:route(1, { world.rank + 1 })
    local owned = mpi.array("int8", { world.rank == last and 100 or 1 })
    local wanted = owned:copy()
    local add = mpi.elementwise(function(a, b) return a + b end)
    fails(function() own:put(owned, 100, add) end, "200")
    same(wanted, owned)
  end)
end)

describe("sort by a key", function()
  it("is stable, with NaN last, however the rows are spread", function()
    for _, count in ipairs { 0, 70, world.rank * 13, on_last(200, 0) } do
      local rows = integers({ count, 3 }, 6, 0, 9)
        :map(function(x) return x == 9 and 0 / 0 or x end, "float64")
      local all = world:allgatherv(rows)
      all = all:take(all:transpose()[2]:argsort())
      same(all:slice(mpi.partition(#all, world.size, world.rank)), world:sort(rows, { key = 2 }))
    end
  end)

  few("refuses a key that is no column, and takes a callable table as less", function()
    local rows = mpi.zeros("int8", 2, 3)
    fails(function() world:sort(rows, { key = on_last(4, 1) }) end, "column 4")
    fails(function() world:sort({ 1 }, { key = 1 }) end, "matrix")
    fails(function() world:sort(rows, { column = 1 }) end, "unknown option")
    local descending = setmetatable({ key = 1 }, { __call = function(_, a, b) return a > b end })
    same({ last - world.rank }, world:sort({ world.rank }, descending))
  end)
end)

describe("quantiles", function()
  local function check(array, fractions)
    local sorted = world:allgatherv(array, { flat = true }):sorted()
    for index, got in ipairs(world:quantiles(array, fractions)) do
      local place = fractions[index] * (#sorted - 1)
      local low, high = sorted[math.floor(place) + 1], sorted[math.ceil(place) + 1]
      assert.near(low + (high - low) * (place % 1), got, 1e-12)
      assert.equal("float", math.type(got))
    end
  end

  it("are exact for few elements and for many, with ties and with empty ranks", function()
    local fractions, share = { 0.5, 0, 1, 0.999, 1 / 3, 0.5 }, 24000 // world.size
    check(mpi.array("int8", { world.rank, -3 }), fractions)
    check(mpi.normal("float64", { share, 2 }, { seed = world.rank }), fractions)
    check(integers(world.rank == last and 20000 or 0, 7, 1, 3), fractions)
    check(mpi.sequence("float32", 1, share) * world.rank, mpi.sequence("float64", 0, 1, 1 / 64))
  end)

  it("keep infinities, and are NaN if any element is", function()
    local array = mpi.array("float64", world.rank == 0 and { -math.huge, 1, math.huge } or {})
    same({ -math.huge, -math.huge, 1.0, math.huge }, world:quantiles(array, { 0, 0.1, 0.5, 0.9 }))
    same({ 0 / 0 }, world:quantiles(mpi.array("float32", { 1, on_last(0 / 0, 2) }), { 0 }))
    same({}, world:quantiles(array, {}))
  end)

  few("refuse bad arguments on all ranks", function()
    local array = mpi.zeros("int8", 1)
    fails(function() world:quantiles(array, { on_last(50, 0.5) }) end, "from 0 to 1")
    fails(function() world:quantiles(array, 0.5) end, "a list")
    fails(function() world:quantiles(array:astype("bool"), { 0 }) end, "integer or float")
    fails(function() world:quantiles(array:slice(1, 0), { 0 }) end, "no rank has an element")
    if last == 0 then return end
    fails(function() world:quantiles(array, { world.rank / last }) end, "fractions")
  end)
end)

describe("a shared array", function()
  it("starts as zeros, shows each rank the stores of its host, and outlives its maker's", function()
    local host <close> = world:split_shared()
    local shared = world:shared("int32", { world.size, 2 })
    same(mpi.zeros("int32", world.size, 2), shared)
    world:barrier()
    shared[host.rank + 1]:fill(world.rank + 1)
    local column = host.rank > 0 and shared:slice(1, host.size) or nil
    local wanted = host:allgatherv(mpi.zeros("int32", 1, 2):fill(world.rank + 1))
    shared = nil -- luacheck: ignore
    collectgarbage()
    world:barrier()
    if column then same(wanted, column) end
  end)

  few("may be empty, and is refused on all ranks if it is bad or too large", function()
    same(mpi.zeros("bool", 0, 3), world:shared("bool", 0, 3))
    fails(function() world:shared(on_last("double", "int8"), 1) end, "unknown dtype")
    fails(function() world:shared("int8", 1 << 50) end, "not enough memory")
    if last > 0 then fails(function() world:shared("int8", world.rank) end, "int8[0]") end
  end)
end)
