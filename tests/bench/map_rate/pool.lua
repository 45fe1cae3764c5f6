local mpi = require "mpilua"

local COUNT = 100000

local function square(x)
  return x * x
end

mpi.world:barrier()
local start = mpi.wtime()
local has_run = mpi.world:pool(function(pool)
  local futures = {}
  for x = 1, COUNT do futures[x] = pool:submit(square, x) end
  for x = 1, COUNT do assert(futures[x]:result() == x * x) end
  return true
end)
if has_run then print(mpi.wtime() - start) end
