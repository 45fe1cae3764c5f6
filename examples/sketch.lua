-- Estimates how many different words some text files have, in memory that does not grow with them.
--
--   mpirun -n 4 mpilua examples/sketch.lua FILE...
--
-- The sketch is the K smallest hashes of the words. The more different words there are, the closer
-- to zero the K-th lies. Two sketches merge into exactly the sketch of both inputs, so the answer
-- is the same at any number of ranks. It is exact below K words, and beyond that its standard error
-- is 1 / sqrt(K), about 3%.
local mpi = require "mpilua"
local world = mpi.world

if #arg == 0 then
  if world.rank == 0 then io.stderr:write("usage: sketch.lua FILE...\n") end
  world:barrier()
  os.exit(2)
end

local K = 1024

-- FNV-1a, then SplitMix64's last steps to spread similar words out; as a fraction in [0, 1).
local function hash(word)
  local h = 0xCBF29CE484222325
  for i = 1, #word do h = (h ~ word:byte(i)) * 0x100000001B3 end
  h = (h ~ h >> 30) * 0xBF58476D1CE4E5B9
  h = (h ~ h >> 27) * 0x94D049BB133111EB
  return ((h ~ h >> 31) >> 11) / 2 ^ 53
end

-- The operator: the K smallest different numbers of two lists, in order.
local function merge(left, right)
  table.sort(table.move(right, 1, #right, #left + 1, left))
  local smallest = {}
  for _, fraction in ipairs(left) do
    if #smallest == K then break end
    if fraction ~= smallest[#smallest] then smallest[#smallest + 1] = fraction end
  end
  return smallest
end

local sketch, candidates = {}, {}
for line in world:lines { ... } do
  for word in line:gmatch("%S+") do
    local fraction = hash(word)
    if fraction < (sketch[K] or 1) then candidates[#candidates + 1] = fraction end
    if #candidates == K then sketch, candidates = merge(sketch, candidates), {} end
  end
end

sketch = world:reduce(merge(sketch, candidates), merge)

if world.rank == 0 then
  print(#sketch < K and #sketch or math.floor((K - 1) / sketch[K] + 0.5))
end
