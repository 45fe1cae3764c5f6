-- ranks: 3 9
-- comm:pool on graphs of sleeping tasks, against greedy scheduling with free dispatch.
local mpi = require "mpilua"
local world = mpi.world

local workers = math.max(world.size - 1, 1)

-- Whenever a worker is free, it takes the first task whose needs have ended.
local function greedy_seconds(needs, costs)
  local ends, running, now, left = {}, {}, 0, #needs
  local function is_ready(task)
    for _, need in ipairs(needs[task]) do
      if (ends[need] or math.huge) > now then return false end
    end
    return not ends[task]
  end
  while left > 0 do
    for task = 1, #needs do
      if #running < workers and is_ready(task) then
        ends[task], left = now + costs[task], left - 1
        running[#running + 1] = ends[task]
      end
    end
    table.sort(running)
    now = table.remove(running, 1)
  end
  return running[#running] or now
end

local function graph(count, needs_of, cost_of)
  local needs, costs = {}, {}
  for task = 1, count do needs[task], costs[task] = needs_of(task), cost_of(task) end
  return needs, costs
end

local function uneven()
  return 0.002 * 25 ^ math.random()
end

local function two_earlier(task)
  if task <= workers then return {} end
  return { math.random(task - 1), math.random(math.max(task - 4 * workers, 1), task - 1) }
end

math.randomseed(1)
local graphs = {
  { "random", graph(60 * workers, two_earlier, uneven) },
  { "chains", graph(60 * workers, function(task)
    return { task > workers and task - workers or nil }
  end, function() return 0.01 end) },
  { "stages with barriers", graph(8 * (4 * workers + 1), function(task)
    local place, needs = (task - 1) % (4 * workers + 1), {}
    for need = task - (place == 0 and 4 * workers or place), task - math.max(place, 1) do
      needs[#needs + 1] = need > 0 and need or nil
    end
    return needs
  end, uneven) },
  { "long tasks amid tiny", graph(200 * workers, function() return {} end, function(task)
    return task > 150 * workers and task <= 151 * workers and 0.5 or 0
  end) },
}

-- Greedy scheduling gets the times that the tasks really took: no sleep is exact.
local function sleep(cost)
  local start = mpi.wtime()
  mpi.sleep(cost)
  return mpi.wtime() - start
end

if world.rank == 0 then
  print("| ranks | graph | tasks | seconds | greedy | ratio |\n|---|---|---|---|---|---|")
end
for _, entry in ipairs(graphs) do
  local name, needs, costs = table.unpack(entry)
  world:pool(function(pool)
    local start, futures, took = mpi.wtime(), {}, {}
    for task, cost in ipairs(costs) do
      local after = {}
      for position, need in ipairs(needs[task]) do after[position] = futures[need] end
      futures[task] = pool:submit({ after = after }, sleep, cost)
    end
    for task, future in ipairs(futures) do took[task] = future:result() end
    local seconds, greedy = mpi.wtime() - start, greedy_seconds(needs, took)
    print(("| %d | %s | %d | %.3f | %.3f | %.3f |")
      :format(world.size, name, #costs, seconds, greedy, seconds / greedy))
  end)
end
