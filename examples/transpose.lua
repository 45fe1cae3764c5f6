-- Usage: mpirun -n 4 mpilua examples/transpose.lua IN.npy OUT.npy
--
-- Transposes a matrix that no single rank has to hold. Each rank reads a block of rows and sends
-- every other rank the columns that will be its rows in the result.
local mpi = require "mpilua"
local world = mpi.world

---@param problem string
local function give_up(problem)
  if world.rank == 0 then io.stderr:write(problem, "\n") end
  world:barrier()
  os.exit(2)
end

if #arg ~= 2 then give_up("usage: mpilua transpose.lua IN.npy OUT.npy") end
local rows, _, height = world:load_npy(arg[1])
if #rows.shape ~= 2 then give_up(arg[1] .. " is not a matrix") end
local width = rows.shape[2]

local pieces = {}
for rank = 0, world.size - 1 do
  local first, last = mpi.partition(width, world.size, rank)
  pieces[rank + 1] = rows:block({ 1, first }, { #rows, last })
end

-- The pieces arrive one below the other, and so make up whole columns.
local columns = world:alltoallv(pieces)
world:save_npy(arg[2], columns:transpose())
if world.rank == 0 then print(("%d x %d -> %d x %d"):format(height, width, width, height)) end
