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
if world:allreduce(rows:sum(), mpi.SUM) * 0 ~= 0 then quit(input .. " holds NaN or an infinity") end

-- For each point: the nearest of the centers so far, and its squared distance, the gap.
local nearest, gaps = mpi.zeros("int64", #rows), mpi.zeros("float64", #rows) + 1 / 0
local centers, columns, labels, sizes = mpi.zeros("float64", k, rows.shape[2]), rows:transpose()
local function add_square(sum, x, center) return sum + (x - center) * (x - center) end
local function choose(old, new, sum, gap) return (new == 1 or sum < gap) and new or old end

-- Takes one more center into account. Differences keep the digits that a matrix product, as in
-- c.c - 2 c.x, would lose to an outlier.
local function measure(label)
  local sums = mpi.zeros("float64", #rows)
  for i, x in ipairs(centers[label]) do mpi.map(add_square, sums, columns[i], x, { out = sums }) end
  nearest, gaps = mpi.map(choose, nearest, label, sums, gaps), mpi.MIN(gaps, sums)
end

for label = 1, k do
  -- A tie goes to the earlier row, on however many ranks.
  local farthest = #rows > 0 and { gaps:max(), world.rank, row = rows[gaps:argmax()] } or {}
  centers[label] = world:allreduce(farthest, mpi.MAXLOC).row
  measure(label)
end

for _ = 1, MOST_ITERATIONS do
  if world:allreduce(nearest == labels, mpi.LAND) then break end
  labels, sizes, gaps = nearest, world:allreduce(nearest:bincount(k), mpi.SUM), gaps:fill(1 / 0)
  centers = mpi.map(function(center, sum, size) return size > 0 and sum / size or center end,
    centers, world:allreduce(labels:bincount(k, rows), mpi.SUM), sizes:reshape(k, 1))
  for label = 1, k do measure(label) end
end

if output then world:save_npy(output, (labels - 1):astype("int32")) end
for label, center in ipairs(world.rank == 0 and centers:totable() or {}) do
  print(("%d points around" .. (" %.6g"):rep(#center)):format(sizes[label], table.unpack(center)))
end
