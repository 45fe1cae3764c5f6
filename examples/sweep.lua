-- A parameter sweep that can be killed and started again, on any number of ranks.
--
--   mpirun -n 4 mpilua examples/sweep.lua CHECKPOINT [STEPS]
--
-- Estimates the largest Lyapunov exponent of the Henon map over a grid of its two parameters, and
-- prints CSV; a positive exponent means chaos. The costs are very uneven: an orbit that escapes
-- ends at once, one that stays takes all the steps.
local mpi = require "mpilua"
local world = mpi.world

local checkpoint, steps = arg[1], math.tointeger(tonumber(arg[2] or "1000000"))
if not checkpoint or not steps or steps < 1 then
  if world.rank == 0 then io.stderr:write("usage: sweep.lua CHECKPOINT [STEPS]\n") end
  world:barrier()
  os.exit(2)
end

-- The rate at which a tangent vector grows along the orbit; nil if the orbit escapes.
local function lyapunov_exponent(point)
  local a, b = point.a, point.b
  local x, y, dx, dy, growth = 0.1, 0.1, 1.0, 0.0, 0.0
  for _ = 1, point.steps do
    x, y, dx, dy = 1 - a * x * x + y, b * x, dy - 2 * a * x * dx, b * dx
    if math.abs(x) > 1e6 then return nil end
    local length = math.sqrt(dx * dx + dy * dy)
    growth, dx, dy = growth + math.log(length), dx / length, dy / length
  end
  return growth / point.steps
end

-- All that decides a result belongs in the item, so a checkpoint for other settings is refused.
local grid = {}
for a = 10, 18 do
  for b = 1, 8 do
    grid[#grid + 1] = { a = a / 10, b = b / 20, steps = steps }
  end
end

local exponents = world:map(lyapunov_exponent, grid, { checkpoint = checkpoint, progress = true })

if exponents then
  print("a,b,exponent")
  for index, point in ipairs(grid) do
    local exponent = exponents[index] and ("%.4f"):format(exponents[index]) or "escapes"
    print(("%.2f,%.2f,%s"):format(point.a, point.b, exponent))
  end
end
