-- A pipeline of outside programs that can be killed at any moment and started again.
--
--   mpirun -n 4 mpilua examples/pipeline.lua FOLDER FILE...
--
-- Prints the commonest words of the files, and keeps its work in FOLDER. A rerun does only what is
-- missing, or what a new or changed file affects.
--
--   checksum --> fetch --> sort --\
--   checksum --> fetch --> sort ---+--> count
--   checksum --> fetch --> sort --/
local mpi = require "mpilua"
local world = mpi.world

local folder, files = arg[1], table.move(arg, 2, #arg, 1, {})
if not files[1] then
  if world.rank == 0 then io.stderr:write("usage: pipeline.lua FOLDER FILE...\n") end
  world:barrier()
  os.exit(2)
end

-- Runs a program, and gives the path of its output. The file gets that name only once it is whole.
local function produce(name, argv, input)
  local path = folder .. "/" .. name
  mpi.run(argv, { stdin = input, stdout = path .. ".part", env = { LC_ALL = "C" } })
  assert(os.rename(path .. ".part", path))
  return path
end

local function checksum(file)
  return mpi.run({ "cksum" }, { stdin = file }).stdout
end

-- Stands for a download, and like one it sometimes fails.
local function fetch(file, name)
  return produce(name .. ".text", { "sh", "-c", [[
    test "$1" -gt 1 || { echo "connection reset" >&2; exit 1; }
    exec cat]], "sh", math.random(4) }, file)
end

local function sort_words(text, name)
  return produce(name .. ".words", { "sh", "-c", [[tr -cs A-Za-z '\n' | tr A-Z a-z | sort]] }, text)
end

-- Paths go to the shell as arguments, so that no character in them has a meaning for it.
local function count_words(...)
  local script = [[sort -m -- "$@" | grep . | uniq -c | sort -k1,1nr -k2]]
  return produce("counts", { "sh", "-c", script, "sh", ... })
end

local function driver(pool)
  local sorted = {}
  for index, file in ipairs(files) do
    local name = file:gsub("[^%w.]", function(c) return ("%%%02X"):format(c:byte()) end)
    -- With no key, this runs every time. If its result differs, the steps behind it are redone.
    local version = pool:submit(checksum, file)
    local text = pool:submit({ key = "fetch " .. file, retries = 12, timeout = 600 },
      fetch, file, name, version)
    sorted[index] = pool:submit({ key = "sort " .. file }, sort_words, text, name)
  end
  return pool:submit({ key = "count" }, count_words, table.unpack(sorted)):result()
end

if world.rank == 0 then mpi.run { "mkdir", "-p", "--", folder } end
local counts = world:pool(driver, { checkpoint = folder .. "/checkpoint", progress = true })
if counts then io.write(mpi.run({ "head" }, { stdin = counts }).stdout) end
