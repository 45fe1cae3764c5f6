-- PageRank of a directed graph that no single rank has to hold.
--
--   mpirun -n 4 mpilua examples/pagerank.lua EDGES.npy [STEPS [SCORES.npy]]
--
-- Each row of EDGES.npy is an edge: its source and its target, counted from 0. A rank keeps a block
-- of the edges and a block of the vertices, and two routes lead from the one to the other.
local mpi = require "mpilua"
local world = mpi.world

local DAMPING = 0.85

local function quit(message)
  if world.rank == 0 then io.stderr:write(message, "\n") end
  world:barrier()
  os.exit(2)
end

local input, steps, output = arg[1], math.tointeger(tonumber(arg[2] or 20)), arg[3]
if not (input and steps) then quit("usage: pagerank.lua EDGES.npy [STEPS [SCORES.npy]]") end

local edges, _, total = world:load_npy(input)
local is_graph = #edges.shape == 2 and edges.shape[2] == 2 and total > 0 and edges.dtype:find("int")
if not is_graph then quit(input .. " must hold two integers in each row") end
local ends = edges:transpose():map(function(vertex) return vertex + 1 end, "int64")
if world:allreduce(#edges > 0 and ends:min() < 1, mpi.LOR) then quit("a vertex is below 0") end

local n = world:allreduce(#edges > 0 and ends:max() or 0, mpi.MAX)
local first, last = mpi.partition(n, world.size, world.rank)
local scores = mpi.zeros("float64", last - first + 1):fill(1 / n)
local sources, targets = world:route(#scores, ends[1]), world:route(#scores, ends[2])
local degrees = sources:put(mpi.zeros("float64", #scores), 1, mpi.SUM)

for _ = 1, steps do
  local shares = sources:get(DAMPING * scores / degrees)
  targets:put(scores:fill(0), shares, mpi.SUM)
  -- All vertices share what no edge has carried, such as the score of one without edges.
  scores = scores + (1 - world:allreduce(scores:sum(), mpi.SUM)) / n
end

if output then world:save_npy(output, scores) end
local best = world:reduce(scores[1] and { scores:max(), first + scores:argmax() } or {}, mpi.MAXLOC)
if best then print(("vertex %d of %d leads with %.6g"):format(best[2] - 2, n, best[1])) end
