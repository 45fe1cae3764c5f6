-- Usage: mpirun -n 4 mpilua examples/heat.lua [ROWS [COLUMNS [STEPS]]]
--
-- Heat spreads over a cold plate whose top edge is held at 100 degrees and whose other edges are
-- held at 0. Each rank owns one tile of the plate, inside a halo: a ring of cells that mirror its
-- neighbors' outermost ones. The output is the same, digit for digit, at any rank count.
local mpi = require "mpilua"

local HOT = 100.0

---@param problem string
local function give_up(problem)
  if mpi.world.rank == 0 then io.stderr:write(problem, "\n") end
  mpi.world:barrier()
  os.exit(2)
end

local function count_argument(index, default)
  local count = math.tointeger(tonumber(arg[index] or default))
  if not count or count < 1 then
    give_up("usage: heat.lua [ROWS [COLUMNS [STEPS]]], all positive integers")
  end
  return count --[[@as integer]]
end

local plate = { count_argument(1, 64), count_argument(2, 64) }
local steps = count_argument(3, 500)

local grid <close> = mpi.world:cart { 0, 0 }
local extent = {}
for axis = 1, 2 do
  if plate[axis] < grid.dims[axis] then
    give_up(("these ranks need a plate of at least %d by %d"):format(table.unpack(grid.dims)))
  end
  local first, last = mpi.partition(plate[axis], grid.dims[axis], grid.coords[axis])
  extent[axis] = last - first + 1
end

-- The tile's own cells are those from {2, 2} to `far`.
local far = { extent[1] + 1, extent[2] + 1 }
local tile = mpi.zeros("float64", extent[1] + 2, extent[2] + 2)
if grid.coords[1] == 0 then tile[1]:fill(HOT) end

local function shifted(down, right)
  return tile:block({ 2 + down, 2 + right }, { far[1] + down, far[2] + right })
end

local function average(cell, above, below, left, right)
  return (cell + (above + below + left + right)) / 5
end

for _ = 1, steps do
  grid:halo(tile) -- past the plate's edge, the halo stays as it is
  tile:set_block({ 2, 2 },
    mpi.map(average, shifted(0, 0), shifted(-1, 0), shifted(1, 0), shifted(0, -1), shifted(0, 1)))
end

local cells = shifted(0, 0)
local mean = grid:exact_sum(cells) / (plate[1] * plate[2])
local hottest = grid:reduce(cells:max(), mpi.MAX)
if grid.rank == 0 then print(("mean %.17g, hottest %.17g"):format(mean, hottest)) end
