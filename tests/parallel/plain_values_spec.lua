-- Small flat tables take a way of their own through a call. They must give what any other value
-- does, also where only some ranks have such a table.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local world = mpi.world

local LEAVES = {
  0, 63, 64, -1, -129, 1 << 20, math.mininteger, 0.5, -0.0, math.huge, true, false,
  "", "key", ("x"):rep(31), ("x"):rep(32), ("x"):rep(41), {}, { 1, { 2 } },
}

local function record(seed)
  local function pick(limit)
    seed = seed * 6364136223846793005 + 1442695040888963407
    return (seed >> 33) % limit + 1
  end
  local leaves, made = ({ 15, 15, 17, #LEAVES })[pick(4)], {}
  local most = ({ 2, 5, 5, 34 })[pick(4)]
  for index = 1, pick(most) - 1 do made[index] = mpi.copy(LEAVES[pick(leaves)]) end
  for index = 1, pick(most) - 1 do
    made[pick(20) == 1 and -index or "field" .. index] = mpi.copy(LEAVES[pick(leaves)])
  end
  if pick(4) == 1 then made[pick(3)], made.field1 = nil, nil end
  return made
end

local function overlay(a, b)
  for key, value in pairs(b) do a[key] = value end
  return a
end

describe("a small record", function()
  it("comes out of every call as it went in, and shares nothing with the original", function()
    local left, right = ranks.neighbors(world)
    for round = 1, 60 do
      local function make(rank) return record(1000 * round + rank) end
      local mine = make(world.rank)
      expect.same(ranks.list(world, make), world:allgather(mine))
      expect.same(ranks.fold(world.size - 1, make, overlay), world:allreduce(mine, overlay))
      expect.same(ranks.fold(world.rank - 1, make, overlay), world:exscan(mine, overlay))
      local scanned = world:scan(mine, overlay)
      expect.same(ranks.fold(world.rank, make, overlay), scanned)
      scanned.changed = true
      local sending = world:isend(mine, right)
      expect.same(make(left), (world:recv(left)))
      sending:wait()
      expect.same(make(world.rank), mine)
    end
  end)

  it("that an operator keeps is not the result", function()
    local kept = { count = 0 }
    local result = world:allreduce({ count = 0 }, function() return kept end)
    kept.count = 1
    assert.same({ count = 0 }, result)
  end)

  it("is collected in a loop that makes nothing else", function()
    local mine = { count = 1, name = "rank" }
    collectgarbage()
    local before = collectgarbage("count")
    for _ = 1, 50000 do mpi.self:allgather(mine) end
    assert.is_true(collectgarbage("count") < 3 * before + 1024)
  end)
end)
