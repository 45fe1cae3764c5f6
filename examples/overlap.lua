-- Usage: mpirun -n 4 mpilua examples/overlap.lua TOLERANCE
--
-- Estimates the volume of the unit ball in five dimensions by sampling, until the standard error is
-- below TOLERANCE. While the ranks add up what they have so far, each draws its next batch, so none
-- stands still for the reduction or for a slower rank.
local mpi = require "mpilua"
local world = mpi.world

local DIMENSIONS, BATCH, SAMPLES_PER_TEST = 5, 20000, 1000

local tolerance = tonumber(arg[1])
if not tolerance or tolerance <= 0 or #arg > 1 then
  if world.rank == 0 then io.stderr:write("usage: mpilua overlap.lua TOLERANCE\n") end
  world:barrier()
  os.exit(2)
end

math.randomseed(1, world.rank)
local mine = { samples = 0, hits = 0 }

---@param request? mpilua.Request A reduction to keep moving meanwhile.
local function draw_batch(request)
  for sample = 1, BATCH do
    local square = 0
    for _ = 1, DIMENSIONS do square = square + math.random() ^ 2 end
    if square <= 1 then mine.hits = mine.hits + 1 end
    if request and sample % SAMPLES_PER_TEST == 0 then request:test() end
  end
  mine.samples = mine.samples + BATCH
end

draw_batch()
local total, share, standard_error
repeat
  -- The reduction takes `mine` as it is now, so the next batch may change it.
  local request = world:iallreduce(mine, mpi.SUM)
  draw_batch(request)
  total = request:wait()
  share = total.hits / total.samples
  standard_error = 2 ^ DIMENSIONS * math.sqrt(share * (1 - share) / total.samples)
until standard_error < tolerance

if world.rank == 0 then
  local volume = 2 ^ DIMENSIONS * share
  print(("%.4f +- %.4f from %d samples"):format(volume, standard_error, total.samples))
end
