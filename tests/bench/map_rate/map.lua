local mpi = require "mpilua"
local world = mpi.world

local items = {}
for index = 1, 100000 do items[index] = index end

local function seconds(options)
  world:barrier()
  local start = mpi.wtime()
  local results = world:map(function(x) return x * x end, items, options)
  assert(not results or results[#items] == #items * #items)
  return mpi.wtime() - start
end

local path = world.rank == 0 and os.tmpname() or nil
local plain, recorded = seconds(), seconds { checkpoint = path }
local isolated = seconds { isolate = true }
if path then
  os.remove(path)
  -- The last is what isolation adds to a task, in microseconds of one core.
  local cores = math.min(world.size, tonumber(mpi.run { "nproc" }.stdout))
  print(plain, recorded, (isolated - plain) * cores / #items * 1e6)
end
