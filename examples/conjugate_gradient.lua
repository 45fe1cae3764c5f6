-- Usage: mpirun -n 4 mpilua examples/conjugate_gradient.lua N [OUT.npy]
--
-- Solves Poisson's equation, -laplace(u) = 1 on the unit square with u = 0 on its edge, on an
-- N by N grid whose rows are spread over the ranks. The sums that span ranks are exact, so every
-- iterate has the same bits at any rank count.
local mpi = require "mpilua"
local world = mpi.world

local TOLERANCE = 1e-10

local n = math.tointeger(tonumber(arg[1]))
if not n or n < 1 or #arg > 2 then
  if world.rank == 0 then io.stderr:write("usage: mpilua conjugate_gradient.lua N [OUT.npy]\n") end
  world:barrier()
  os.exit(2)
end

local first, last = mpi.partition(n, world.size, world.rank)
local rows = last - first + 1
-- Ranks without rows come last, and are nobody's neighbours.
local above = rows > 0 and first > 1 and world.rank - 1 or mpi.PROC_NULL
local below = last < n and world.rank + 1 or mpi.PROC_NULL

local padded = mpi.zeros("float64", rows + 2, n + 2) -- the border: zeros, or a neighbour's row
local shifted = mpi.zeros("float64", rows, n)

---Sets `out` to the five-point stencil of `v`.
---@param v mpilua.Array
---@param out mpilua.Array
local function apply_stencil(v, out)
  padded:set_block({ 2, 2 }, v)
  world:sendrecv(padded[2], { dest = above, source = below, out = padded[rows + 2] })
  world:sendrecv(padded[rows + 1], { dest = below, source = above, out = padded[1] })
  out:fill(0):axpby(4, v)
  for _, corner in ipairs { { 1, 2 }, { 3, 2 }, { 2, 1 }, { 2, 3 } } do
    padded:block(corner, { corner[1] + rows - 1, corner[2] + n - 1 }, { out = shifted })
    out:axpby(-1, shifted)
  end
end

---@param a mpilua.Array
---@param b mpilua.Array
---@return number
local function dot(a, b) return world:exact_sum(a * b) end

local solution = mpi.zeros("float64", rows, n)
local residual = mpi.zeros("float64", rows, n):fill(1 / (n + 1) ^ 2)
local direction, image = residual:copy(), residual:copy()
local square = dot(residual, residual)
local initial, iteration = square, 0

while square > TOLERANCE ^ 2 * initial do
  apply_stencil(direction, image)
  local step = square / dot(direction, image)
  solution:axpby(step, direction)
  residual:axpby(-step, image)
  local previous = square
  square = dot(residual, residual)
  direction:axpby(1, residual, square / previous)
  iteration = iteration + 1
  if world.rank == 0 then print(("%d %.17g"):format(iteration, math.sqrt(square / initial))) end
end

if arg[2] then world:save_npy(arg[2], solution) end
