-- Communicators to run a spec on, and serial answers to compare with.
local mpi = require "mpilua"

local world = mpi.world
local ranks = {}

-- The rank list of `make(rank)`. Its field `n` is left to `ranks.packed`.
function ranks.list(comm, make)
  local list = {}
  for rank = 0, comm.size - 1 do list[rank + 1] = make(rank) end
  return list
end

function ranks.packed(comm, make)
  local list = ranks.list(comm, make)
  list.n = comm.size
  return list
end

-- `make(0) op ... op make(last)` from the left; nil for no ranks.
function ranks.fold(last, make, op)
  if last < 0 then return nil end
  local result = make(0)
  for rank = 1, last do result = op(result, make(rank)) end
  return result
end

-- `value` on one rank, and `otherwise` on the rest.
function ranks.only(comm, rank, value, otherwise)
  if comm.rank == rank then return value end
  return otherwise
end

function ranks.neighbors(comm)
  return (comm.rank - 1) % comm.size, (comm.rank + 1) % comm.size
end

local function rotated_group()
  return world:group():incl(ranks.list(world, function(rank) return (rank + 1) % world.size end))
end

local derived = {
  function() return world:split(world.rank % 3 == 1 and 1 or 0, -world.rank) end,
  function() return mpi.self:dup() end,
  function() return world:create(rotated_group()) end,
  function() return world:cart({ 0, 0 }, { true, false }) end,
}

-- Calls `f` with the world, and with a split, a one-rank, a created and a Cartesian communicator.
-- Past three ranks, where every call is slow on a small machine, the split one stands for them all.
function ranks.each_communicator(f)
  f(world)
  for index = 1, world.size > 3 and 1 or #derived do
    local comm <close> = derived[index]()
    f(comm)
  end
end

-- The roots to try: all of the world's, and the last of any other communicator.
function ranks.roots(comm)
  return comm == world and 0 or comm.size - 1, comm.size - 1
end

-- busted's `it`, for a test that has no meaning on one rank.
function ranks.several(it)
  return world.size > 1 and it or function() end
end

return ranks
