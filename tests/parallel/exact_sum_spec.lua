local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local world = mpi.world

describe("exact_sum", function()
  it("takes a number, a list or an array on each rank", function()
    ranks.each_communicator(function(comm)
      local forms = { 3, { 1e300, 1, 2.0, -1e300 }, mpi.array("uint8", { { 1 }, { 2 } }) }
      expect.same(3.0 * comm.size, comm:exact_sum(forms[comm.rank % 3 + 1]))
      expect.same(0.0, comm:exact_sum {})
      expect.same(1.0 * comm.size, comm:exact_sum(table.pack(0.25, 0.75)))
    end)
  end)

  it("rounds no integer before the end", function()
    local terms = { math.maxinteger, math.maxinteger, -2.0 ^ 64, 2 + world.rank }
    expect.same(world.size * (world.size - 1) / 2, world:exact_sum(terms))
  end)

  it("fails on all ranks if one has something else", function()
    local last = world.size - 1
    for _, case in ipairs {
      { "1", "got string" }, { nil, "got nil" }, { { 1, "2" }, "entry 2" },
      { { 1, nil, 3 }, "a nil" }, { table.pack(1, nil), "a nil" },
      { { x = 1 }, "key x" }, { { [0] = 1 }, "key 0" },
      { mpi.zeros("complex64", 1), "complex64" }, { mpi.zeros("bool", 1), "bool" },
    } do
      expect.all_raise(world, function() world:exact_sum(ranks.only(world, last, case[1], 1)) end,
        "exact_sum", "rank " .. last, case[2])
    end
  end)
end)
