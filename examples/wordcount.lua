-- Prints the ten most frequent words of some text files.
--
--   mpirun -n 4 mpilua examples/wordcount.lua FILE...
local mpi = require "mpilua"
local ops = require "mpilua.ops"
local world = mpi.world

if #arg == 0 then
  if world.rank == 0 then io.stderr:write("usage: wordcount.lua FILE...\n") end
  world:barrier()
  os.exit(2)
end

local counts = {}
for line in world:lines { ... } do
  for word in line:gmatch("%S+") do counts[word] = (counts[word] or 0) + 1 end
end

-- An operator owns its operands, so it can add to the left one instead of building a third table.
local function add_counts(left, right)
  for word, count in pairs(right) do left[word] = (left[word] or 0) + count end
  return left
end

local totals = world:reduce(counts, add_counts)

if world.rank == 0 then
  local words = {}
  for word in pairs(totals) do words[#words + 1] = word end
  local function ranks_below(a, b)
    if totals[a] ~= totals[b] then return totals[a] < totals[b] end
    return a > b
  end
  for _, word in ipairs(ops.topk_of(words, 10, ranks_below)) do
    print(totals[word] .. " " .. word)
  end
end
