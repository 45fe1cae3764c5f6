local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local root = world.size - 1

local function add(a, b) return a + b end
local function each(value) return ranks.list(world, function() return value end) end

-- Each call takes an input of `world.size * k` rows, and options. The other specs check its result
-- without `out`.
local calls = {
  { "bcast", function(x, o) return world:bcast(x, { root = root, out = o }) end },
  { "scatter", function(x, o) return world:scatter(each(x), { root = root, out = o }) end },
  { "reduce", function(x, o) return world:reduce(x, mpi.SUM, { root = root, out = o }) end },
  { "allreduce", function(x, o) return world:allreduce(x, mpi.SUM, { out = o }) end },
  { "allreduce with a function", function(x, o) return world:allreduce(x, add, { out = o }) end },
  { "allreduce elementwise", function(x, o)
    return world:allreduce(x, mpi.elementwise(math.max), { out = o })
  end },
  { "scan", function(x, o) return world:scan(x, mpi.SUM, { out = o }) end },
  { "exscan", function(x, o) return world:exscan(x, mpi.SUM, { out = o }) end },
  { "gatherv", function(x, o) return (world:gatherv(x, { root = root, out = o })) end },
  { "allgatherv", function(x, o) return (world:allgatherv(x, { out = o })) end },
  { "scatterv", function(x, o) return world:scatterv(x, { root = root, out = o }) end },
  { "alltoallv", function(x, o)
    return (world:alltoallv(x, { counts = each(#x // world.size), out = o }))
  end },
}

local function blank(array, dtype)
  return mpi.zeros(dtype or array.dtype, table.unpack(array.shape)):fill(-1)
end

for _, k in ipairs { 1, samples.bulk_bytes // 8 // world.size + 1 } do
  local rows = world.size * k
  local function input() return samples.array(world.rank, "int32", rows, 2) end

  for _, entry in ipairs(calls) do
    local call = entry[2]

    describe(("out in %s of %s arrays"):format(entry[1], k == 1 and "small" or "large"), function()
      local wanted
      setup(function() wanted = call(input()) end)

      it("receives the result and is returned, or is ignored where there is none", function()
        local mine, out = input(), wanted and blank(wanted) or mpi.zeros("int8", 1)
        local result = call(mine, out)
        assert(rawequal(wanted and out, result))
        expect.same(wanted or mpi.zeros("int8", 1), out)
        expect.same(input(), mine, "input")
      end)

      it("may be the input", function()
        local mine = input()
        local out = (not wanted or #wanted == rows) and mine or nil
        expect.same(wanted, call(mine, out))
        expect.same(out and wanted or input(), mine)
      end)

      it("may be given by one rank alone, and be a view", function()
        local storage = mpi.zeros("int32", (wanted and #wanted or 0) + 2, 2)
        local view = storage:slice(2, #storage - 1)
        expect.same(wanted, call(input(), ranks.only(world, root, view)))
        if world.rank == root and wanted then expect.same(wanted, view) end
        expect.same({ { 0, 0 }, { 0, 0 } }, { storage[1]:totable(), storage[#storage]:totable() })
      end)

      -- At one rank exscan has no result, and so nothing to refuse.
      if world.size > 1 or entry[1] ~= "exscan" then
        it("must have the result's dtype and shape", function()
          local like = wanted or input()
          for _, bad in ipairs { blank(like, "float32"), blank(like):reshape(like.size),
                                 mpi.zeros("int32", #like + 1, 2), "text" } do
            local out = ranks.only(world, root, bad)
            expect.all_raise(world, function() call(input(), out) end, "out", "rank " .. root)
          end
        end)
      end
    end)
  end

  describe(("out of %s arrays"):format(k == 1 and "small" or "large"), function()
    it("must not overlap the input in part", function()
      local storage = mpi.zeros("int32", 2 * rows + 1)
      local mine, shifted = storage:slice(1, 2 * rows), storage:slice(2, 2 * rows + 1)
      local options = { out = ranks.only(world, 0, shifted) }
      for _, name in ipairs { "reduce", "allreduce", "scan" } do
        local function call() world[name](world, mine, mpi.SUM, options) end
        expect.all_raise(world, call, "overlap")
      end
      expect.all_raise(world, function()
        world:alltoallv(mine, { counts = each(2 * k), out = shifted })
      end, "overlap")
    end)

    ranks.several(it)("is untouched after a disagreement", function()
      local odd = world.rank == root
      local out = blank(input())
      local joined = mpi.zeros("int32", rows * world.size, 2)
      local disagreements = {
        function() world:allreduce(input(), odd and mpi.MAX or mpi.SUM, { out = out }) end,
        function() world[odd and "scan" or "allreduce"](world, input(), mpi.SUM, { out = out }) end,
        function() world:bcast(input(), { root = odd and root or 0, out = out }) end,
        function() world:reduce(input(), mpi.SUM, { root = odd and root or 0, out = out }) end,
        function()
          if odd then return world:scan(input():reshape(rows * 2), mpi.SUM) end
          world:scan(input(), mpi.SUM, { out = out })
        end,
        function()
          world:allgatherv(input():astype(odd and "uint32" or "int32"), { out = joined })
        end,
      }
      for _, disagree in ipairs(disagreements) do
        expect.all_raise(world, disagree)
        expect.same(blank(input()), out)
        expect.same(mpi.zeros("int32", rows * world.size, 2), joined)
      end
    end)
  end)
end

describe("out", function()
  it("is refused for a result that is no array", function()
    local options = { out = mpi.zeros("int64", 1) }
    expect.all_raise(world, function() world:allreduce(1, mpi.SUM, options) end, "out")
    expect.all_raise(world, function() world:bcast("text", options) end, "out")
  end)

  it("lets a loop allocate nothing", function()
    local mine = samples.array(world.rank, "float64", samples.bulk_bytes // 8)
    local options = { out = mine:copy() }
    local function loop()
      for _ = 1, 10 do
        world:allreduce(mine, mpi.SUM, options)
        world:bcast(mine, options)
      end
    end
    collectgarbage("stop")
    finally(function() collectgarbage("restart") end)
    loop()
    local before = collectgarbage("count")
    loop()
    expect.same(0.0, collectgarbage("count") - before, "KiB allocated")
  end)
end)
