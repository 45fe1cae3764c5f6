-- Counts the sines of 1 to 10,000 into four bins, with the C kernel in histogram.c.
--
--   LUA_CPATH='BUILD/?.so;;' mpirun -n 4 mpilua main.lua
local histogram = require "histogram"
local mpi = require "mpilua"
local world = mpi.world

local sines = {}
for i in world:range(10000) do sines[#sines + 1] = math.sin(i) end

local counts = world:reduce(histogram(mpi.array("float64", sines), -1, 1, 4), mpi.SUM)
if world.rank == 0 then print(table.concat(counts:totable(), " ")) end
