local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1
local KEYS = { "a", "b", "", 1, 1.0, 2.5, -7, true, false, "long key", 1 << 62 }

local function rows_of(rank)
  local rows = {}
  for i = 1, (rank + 1) % 3 * 15 do
    rows[i] = { key = KEYS[(i * 5 + rank) % #KEYS + 1], rank = rank, index = i }
  end
  return rows
end

describe("shuffle", function()
  it("sends each row where reduce_by_key sends its key, in rank order", function()
    ranks.each_communicator(function(comm)
      local all_keys, expected = {}, {}
      for _, key in ipairs(KEYS) do all_keys[key] = 1 end
      local is_mine = comm:reduce_by_key(all_keys, mpi.SUM)
      for rank = 0, comm.size - 1 do
        for _, row in ipairs(rows_of(rank)) do
          if is_mine[row.key] then expected[#expected + 1] = row end
        end
      end
      local rows = rows_of(comm.rank)
      expect.same(expected, comm:shuffle(rows, "key"))
      local shuffled = comm:shuffle(rows, function(row) return row.key end)
      expect.same(expected, shuffled)
      for _, row in ipairs(shuffled) do row.index = 0 end
      expect.same(rows_of(comm.rank), rows)
    end)
  end)

  it("takes lists by an index, and any value by a function", function()
    expect.same(world.size, world:allreduce(#world:shuffle({ { 0, "k" } }, 2), mpi.MAX))
    expect.same(world.size, world:allreduce(#world:shuffle({ false }, tostring), mpi.MAX))
  end)

  it("fails on all ranks, and names the row", function()
    local function fails(rows, key, ...)
      expect.all_raise(world, function()
        world:shuffle(ranks.only(world, last, rows, {}), ranks.only(world, last, key, "k"))
      end, ...)
    end
    fails({ { k = 1 }, {} }, "k", "shuffle failed on rank " .. last, 'row 2: it has no field "k"')
    fails({ "text" }, "len", "row 1: it must be a table")
    fails({ { k = {} } }, "k", "row 1: keys must be")
    fails({ { k = 0 / 0 } }, "k", "row 1: keys must be")
    fails({ 1 }, function() error("no key today") end, "row 1:", "no key today")
    fails({ n = 1 }, tostring, "row 1: it is nil")
    fails({ k = 1 }, "k", "the rows must be a list")
    fails({}, nil, "the key must be a field name or a function")
    fails({ { k = 1 }, { k = 2, job = coroutine.create(print) } }, "k", "[2].job")
    expect.raises(function() world.shuffle({}, "k") end, "shuffle", "colon")
  end)
end)
