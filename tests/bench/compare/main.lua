-- Launches each workload in mpilua, C and mpi4py by turns, and prints the medians and their ratios
-- as a Markdown table. scripts/bench prepares the programs and runs this with the filters.
local launch = require "tests.support.launch"

local FOLDER = "tests/bench/compare/"
local ROUNDS = math.tointeger(tonumber(os.getenv("MPILUA_BENCH_ROUNDS") or 5))
assert(ROUNDS and ROUNDS > 0, "MPILUA_BENCH_ROUNDS must be a positive integer")

local programs = {
  mpilua = ("%s %sworkloads.lua"):format(launch.quote(launch.binary), FOLDER),
  C = launch.quote(launch.build .. "/bench/workloads"),
  mpi4py = ("%s %sworkloads.py"):format(launch.quote(os.getenv("MPILUA_PYTHON")), FOLDER),
}

-- A comparison takes the medians by program, and words their ratio.
local function against(peer)
  return function(medians) return ("%.2fx %s"):format(medians[peer] / medians.mpilua, peer) end
end

local function over_c(medians)
  local extra = medians.mpilua - medians.C
  return ("C %s %.2f µs"):format(extra < 0 and "-" or "+", math.abs(extra))
end

local function of_objects(name, title)
  return { name, title, against "mpi4py", programs = { "mpilua", "mpi4py" } }
end

-- A name, a title and a comparison. Times are in microseconds a call, at 2 ranks bound to cores.
local rows = {
  { "scalar", "allreduce of one float, SUM", against "mpi4py" },
  of_objects("record_allreduce", "allreduce of a three-field record, Lua operator"),
  of_objects("record_scan", "scan of that record"),
  of_objects("record_allgather", "allgather of that record"),
  of_objects("word_counts", "allreduce of 10,000-word counts, half shared, Lua operator"),
  of_objects("float_list", "bcast of a list of 100,000 floats"),
  of_objects("record_list", "bcast of 10,000 four-field records"),
  of_objects("mixed_list", "bcast of 10,000 records of mixed shapes"),
  of_objects("tree_list", "bcast of 10 binary trees of 1,023 nodes"),
  of_objects("string_list", "bcast of 20,000 strings of 7 to 88 bytes"),
  of_objects("object_list", "bcast of 10,000 objects of a registered class"),
  of_objects("array_list", "bcast of a table of 200 arrays of 17 KB"),
  { "allreduce_8k", "allreduce of 8 KiB of float64", against "mpi4py" },
  { "allreduce_8m", "allreduce of 8 MiB", against "C" },
  { "bcast_8m", "bcast of 8 MiB", against "C" },
  { "allgatherv_8m", "allgatherv of 8 MiB a rank", against "C" },
  { "elementwise_8m", "allreduce of 8 MiB, larger magnitude by `mpi.elementwise`", against "C" },
  { "pingpong", "round trip of one float", against "mpi4py" },
  { "pingpong_8m", "round trip of 8 MiB", against "C" },
  { "raw", "raw allreduce of 8 bytes", over_c },
  { "crowded", "allreduce of one float, 8 ranks on 2 cores", against "C", workload = "scalar",
    crowded = true, rounds = 3, programs = { "mpilua", "C" } },
  { "idle", "a waiting rank's share of a core (%)", rounds = 1 },
  { "startup", "a whole job of one barrier (ms)", against "mpi4py", workload = "memory",
    whole_job = true },
  { "memory", "a rank's peak memory in that job (MiB)", rounds = 1 },
}

local function output_of(command)
  local result = launch.shell(command, { timeout = 120 })
  if result.status ~= 0 then
    error(("%s\nexit status %d\n%s"):format(command, result.status, result.stderr), 0)
  end
  return result.stdout
end

-- The first two processors that this process may use.
local function two_cores()
  local allowed = launch.read("/proc/self/status"):match("Cpus_allowed_list:%s*(%S+)")
  local first, separator, second = allowed:match("^(%d+)([-,])(%d+)")
  assert(first, "the comparison needs two cores")
  return ("%d,%d"):format(first, separator == "-" and first + 1 or second)
end

local function samples_of(row, program)
  local start = row.crowded and ("taskset -c %s %s -n 8"):format(two_cores(), launch.launcher)
    or launch.launcher .. " -n 2 --bind-to core"
  local command = ("%s %s %s"):format(start, programs[program], row.workload or row[1])
  if row.whole_job then
    command = ("t=$(date +%%s%%N) && %s >/dev/null && echo $(($(date +%%s%%N) - t))e-6")
      :format(command)
  end
  local samples = launch.lines(output_of(command))
  for i, line in ipairs(samples) do samples[i] = assert(tonumber(line), line) end
  return samples
end

local function median(samples)
  table.sort(samples)
  return (samples[(#samples + 1) // 2] + samples[#samples // 2 + 1]) / 2
end

local function medians_of(row)
  local names, samples, medians = row.programs or { "mpilua", "C", "mpi4py" }, {}, {}
  for round = 1, math.min(row.rounds or ROUNDS, ROUNDS) do
    for turn = 1, #names do
      local name = names[(round + turn) % #names + 1]
      samples[name] = samples[name] or {}
      for _, sample in ipairs(samples_of(row, name)) do table.insert(samples[name], sample) end
    end
  end
  for name, list in pairs(samples) do medians[name] = median(list) end
  return medians
end

local function figure(value)
  if not value then return "" end
  if value < 100 then return (value < 10 and "%.2f" or "%.1f"):format(value) end
  return (("%.0f"):format(value):gsub("(%d)(%d%d%d)$", "%1,%2"))
end

local function print_row(row)
  local medians = medians_of(row)
  local cells = { row[2], figure(medians.mpilua), figure(medians.C), figure(medians.mpi4py),
    row[3] and row[3](medians) or "" }
  print("| " .. table.concat(cells, " | ") .. " |")
end

local function shared_library()
  local function library_of(name)
    local line = output_of(("%s -n 1 %s library"):format(launch.launcher, programs[name]))
    return (line:gsub("%s+", " "):gsub(" $", ""))
  end
  local library = library_of("mpilua")
  for _, name in ipairs { "C", "mpi4py" } do
    local other = library_of(name)
    assert(other == library, ("mpilua runs on %s, but %s on %s"):format(library, name, other))
  end
  return library
end

local function print_heading()
  local processor = launch.read("/proc/cpuinfo"):match("model name%s*: ([^\n]*)") or "a processor"
  local peer = output_of(launch.quote(os.getenv("MPILUA_PYTHON")) .. [[ -c 'import mpi4py, platform
print("mpi4py", mpi4py.__version__, "on Python", platform.python_version(), end="")']])
  print(("%s; %s; %s."):format(processor, shared_library(), peer))
  print(("Medians over %d launches by turns, in µs a call unless stated.\n"):format(ROUNDS))
  print("| workload | mpilua | C | mpi4py | speed |")
  print("|---|--:|--:|--:|--:|")
end

local function is_wanted(name, filters)
  for _, filter in ipairs(filters) do
    if name:find(filter, 1, true) then return true end
  end
  return #filters == 0
end

local names = {}
for index, row in ipairs(rows) do names[index] = row[1] end
names[#names + 1] = "traffic"
for _, filter in ipairs(arg) do
  if not table.concat(names, "\n"):find(filter, 1, true) then
    io.stderr:write(("bench: %q is in none of: %s\n"):format(filter, table.concat(names, " ")))
    os.exit(2, true)
  end
end

io.stdout:setvbuf("line")
local started = false
for _, row in ipairs(rows) do
  if is_wanted(row[1], arg) then
    if not started then print_heading() end
    started = true
    print_row(row)
  end
end
if is_wanted("traffic", arg) then
  io.write(started and "\n" or "", output_of(
    ("%s -n 64 %s %straffic.lua"):format(launch.launcher, launch.quote(launch.binary), FOLDER)))
end
