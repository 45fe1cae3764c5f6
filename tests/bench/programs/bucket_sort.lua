-- Sorts keys below 2^30, with an equal range of them for each rank.
local mpi = require "mpilua"
local world = mpi.world

local keys = world:load_npy(arg[1])
local buckets = keys:map(function(key) return (key * world.size >> 30) + 1 end, "uint8")
local counts = buckets:bincount(world.size):totable()
local mine = world:alltoallv(keys:take(buckets:argsort()), { counts = counts }):sorted()
local middles = world:gather(mine[#mine // 2 + 1])
if middles then print(table.concat(middles, " ")) end
