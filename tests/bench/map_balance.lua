-- ranks: 2 8
-- comm:map on sleeping tasks whose costs span 1000x, against greedy scheduling with free dispatch.
local mpi = require "mpilua"
local world = mpi.world

local SHORTEST, LONGEST = 0.001, 1

local function greedy_seconds(costs)
  local free_at = {}
  for rank = 1, world.size do free_at[rank] = 0 end
  for _, cost in ipairs(costs) do
    free_at[1] = free_at[1] + cost
    table.sort(free_at)
  end
  return free_at[world.size]
end

local function list_of(count, make)
  local list = {}
  for index = 1, count do list[index] = make(index, count) end
  return list
end

local function geometric(fraction)
  return SHORTEST * (LONGEST / SHORTEST) ^ fraction
end

local function long_between(first, last)
  return function(index) return index >= first and index <= last and LONGEST or SHORTEST end
end

math.randomseed(1)
local size = world.size
local orders = {
  { "shuffled", list_of(20 * size, function() return geometric(math.random()) end) },
  { "ascending", list_of(12 * size, function(i, n) return geometric(i / n) end) },
  { "descending", list_of(12 * size, function(i, n) return geometric(1 - (i - 1) / n) end) },
  { "one long task first", list_of(1000 * size - 1000, long_between(1, 1)) },
  { "long tasks amid short", list_of(500 * size, long_between(200 * size + 1, 201 * size)) },
  { "long tasks last", list_of(500 * size, long_between(499 * size + 1, 500 * size)) },
}

-- Greedy scheduling gets the times that the tasks really took: no sleep is exact.
local function task(cost)
  local start = mpi.wtime()
  if cost >= LONGEST / 4 then os.execute("sleep " .. cost) else mpi.sleep(cost) end
  return mpi.wtime() - start
end

if world.rank == 0 then
  print("| ranks | order | tasks | seconds | greedy | ratio |\n|---|---|---|---|---|---|")
end
for _, order in ipairs(orders) do
  world:barrier()
  local start = mpi.wtime()
  local costs = world:map(task, order[2])
  if costs then
    local seconds, greedy = mpi.wtime() - start, greedy_seconds(costs)
    print(("| %d | %s | %d | %.3f | %.3f | %.3f |")
      :format(size, order[1], #costs, seconds, greedy, seconds / greedy))
  end
end
