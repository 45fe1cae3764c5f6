-- Statistics of response sizes for each path in a web server's access logs.
--
--   mpirun -n 4 mpilua examples/log_statistics.lua OUTPUT.tsv LOG...
--
-- Reads the common and combined log formats, whose lines begin like this:
--   192.0.2.7 - - [03/Mar/2025:10:15:32 +0000] "GET /index.html?page=2 HTTP/1.1" 200 5120
-- Writes tab-separated values, the most requested path first. No rank ever holds all the paths.
local mpi = require "mpilua"
local ops = require "mpilua.ops"
local world = mpi.world

local output, logs = arg[1], { table.unpack(arg, 2) }
-- Without the test of the name, a forgotten output would overwrite the first log.
if #logs == 0 or not output:find("%.tsv$") then
  if world.rank == 0 then io.stderr:write("usage: log_statistics.lua OUTPUT.tsv LOG...\n") end
  world:barrier()
  os.exit(2)
end

local groups, skipped = {}, 0
for line in world:lines(logs) do
  local path, status, bytes = line:match('%] "%u+ ([^%s?"]+)[^"]*" (%d%d%d) ([%d-]+)')
  if path then
    local group = groups[path] or { errors = 0 }
    group.errors = group.errors + (tonumber(status) >= 400 and 1 or 0)
    group.sizes = ops.moments_add(group.sizes, tonumber(bytes) or 0) -- "-" means no body
    groups[path] = group
  elseif line:find("%S") then
    skipped = skipped + 1
  end
end

local rows = {}
local merge = ops.fields { errors = mpi.SUM, sizes = ops.moments }
for path, group in pairs(world:reduce_by_key(groups, merge)) do
  rows[#rows + 1] = { path = path, errors = group.errors, sizes = group.sizes }
end

rows = world:sort(rows, function(a, b)
  if a.sizes.n ~= b.sizes.n then return a.sizes.n > b.sizes.n end
  return a.path < b.path
end)

local lines = { world.rank == 0 and "path\trequests\terrors\tmean\tdeviation\tmin\tmax\n" or "" }
for _, row in ipairs(rows) do
  local sizes = row.sizes
  lines[#lines + 1] = ("%s\t%d\t%d\t%.1f\t%.1f\t%.0f\t%.0f\n"):format(
    row.path, sizes.n, row.errors, sizes.mean, math.sqrt(sizes.variance), sizes.min, sizes.max)
end
world:write(output, table.concat(lines))

skipped = world:reduce(skipped, mpi.SUM)
if skipped and skipped > 0 then
  io.stderr:write(("lines skipped for their format: %d\n"):format(skipped))
end
