-- k-means clustering of the rows of a NumPy file. Each rank loads and keeps only its own rows.
--
--   mpirun -n 4 mpilua examples/kmeans.lua POINTS.npy K [LABELS.npy]
--
-- Prints each cluster's size and center, and saves each point's cluster (from 0) if asked to. The
-- first centers are chosen farthest first, so no random numbers are involved.
local mpi = require "mpilua"
local world = mpi.world

local MOST_ITERATIONS = 300

local function quit(message)
  if world.rank == 0 then io.stderr:write(message, "\n") end
  world:barrier()
  os.exit(2)
end

local input, k, output = arg[1], math.tointeger(tonumber(arg[2] or "")), arg[3]
if not k or k < 1 then quit("usage: kmeans.lua POINTS.npy K [LABELS.npy]") end

local rows, _, total = world:load_npy(input)
if #rows.shape ~= 2 then quit(input .. " must hold a matrix, a point in each row") end
if total < k then quit(("%s has fewer than %d points"):format(input, k)) end
rows = rows:astype("float64")
local sum = world:allreduce(rows:sum(), mpi.SUM)
if sum - sum ~= 0 then quit(input .. " holds NaN or an infinity") end
local dimensions, points = rows.shape[2], rows:totable()

local function nearest(point, centers)
  local best, best_distance = 1, math.huge
  for label, center in ipairs(centers) do
    local distance = 0.0
    for axis = 1, dimensions do
      local difference = point[axis] - center[axis]
      distance = distance + difference * difference
    end
    if distance < best_distance then best, best_distance = label, distance end
  end
  return best, best_distance
end

-- The left of a tie is the earlier row, on however many ranks.
local function farther(left, right)
  return right.distance > left.distance and right or left
end

local function first_centers()
  local centers = {}
  for label = 1, k do
    local farthest = { distance = -1 }
    for _, point in ipairs(points) do
      local _, distance = nearest(point, centers)
      if distance > farthest.distance then farthest = { distance = distance, point = point } end
    end
    centers[label] = world:allreduce(farthest, farther).point
  end
  return centers
end

-- Moves each point to its nearest center, and totals the clusters over all ranks.
local function assign(centers, labels)
  local sums, sizes = mpi.zeros("float64", k, dimensions):totable(), mpi.zeros("int64", k):totable()
  local moved = 0
  for index, point in ipairs(points) do
    local label = nearest(point, centers)
    if label - 1 ~= labels[index] then labels[index], moved = label - 1, moved + 1 end
    sizes[label] = sizes[label] + 1
    local cluster_sum = sums[label]
    for axis = 1, dimensions do
      cluster_sum[axis] = cluster_sum[axis] + point[axis]
    end
  end
  return world:allreduce({ sums = sums, sizes = sizes, moved = moved }, mpi.SUM)
end

local centers, labels, totals = first_centers(), mpi.zeros("int32", #points):fill(-1), nil
for _ = 1, MOST_ITERATIONS do
  totals = assign(centers, labels)
  if totals.moved == 0 then break end
  for label, size in ipairs(totals.sizes) do
    for axis = 1, size > 0 and dimensions or 0 do
      centers[label][axis] = totals.sums[label][axis] / size
    end
  end
end

if output then world:save_npy(output, labels) end
if world.rank == 0 then
  for label, center in ipairs(centers) do
    local coordinates = (" %.6g"):rep(dimensions):format(table.unpack(center))
    print(("%d points around%s"):format(totals.sizes[label], coordinates))
  end
end
