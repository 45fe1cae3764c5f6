-- Prints running totals of a file with one number on each line. A blank line starts a new total.
--
--   mpirun -n 4 mpilua examples/segmented_scan.lua FILE
--
-- A segment can span any number of ranks. Each rank sums up its own lines, and one exclusive scan
-- tells it the total that runs into its first line.
local mpi = require "mpilua"
local world = mpi.world

if #arg ~= 1 then
  if world.rank == 0 then io.stderr:write("usage: segmented_scan.lua FILE\n") end
  world:barrier()
  os.exit(2)
end

-- A stretch of lines is {restarts = whether it has a blank line, sum = the total after the last}.
-- Dropping left.restarts is the classic slip: it goes unseen until stretches are joined in a tree.
local function join(left, right)
  if right.restarts then return right end
  return { restarts = left.restarts, sum = left.sum + right.sum }
end

local NOTHING = { restarts = false, sum = 0 }

local function parse(line, path, offset)
  if not line:find("%S") then return { restarts = true, sum = 0 } end
  local number = tonumber(line)
  if not number then error(("%s: %q at byte %d is not a number"):format(path, line, offset), 0) end
  return { restarts = false, sum = number }
end

local entries, mine = {}, NOTHING
for line, path, offset in world:lines(arg[1]) do
  entries[#entries + 1] = parse(line, path, offset)
  mine = join(mine, entries[#entries])
end

local running = world:exscan(mine, join, { initial = NOTHING })

local output = {}
for i, entry in ipairs(entries) do
  running = join(running, entry)
  output[i] = entry.restarts and "\n" or running.sum .. "\n"
end

local pieces = world:gather(table.concat(output))
if pieces then io.write(table.concat(pieces)) end
