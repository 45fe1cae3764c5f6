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

-- A target takes the medians by program, and gives its wording, the figure, and whether it is met.
local function faster(peer, factor)
  return function(medians)
    local ratio = medians[peer] / medians.mpilua
    return factor and ("%gx %s"):format(factor, peer), ("%.2fx %s"):format(ratio, peer),
      factor and ratio >= factor
  end
end

local function little_over_c(medians)
  local extra = medians.mpilua - medians.C
  return "C + 0.15 µs", ("C %s %.2f µs"):format(extra < 0 and "-" or "+", math.abs(extra)),
    extra <= 0.15
end

local function mostly_asleep(medians)
  return "under 10%", ("%.1f%%"):format(medians.mpilua), medians.mpilua < 10
end

local function smaller(medians)
  return nil, ("%.2f of mpi4py's"):format(medians.mpilua / medians.mpi4py)
end

local OBJECTS = { "mpilua", "mpi4py" }

-- A name, a title and a target. Times are in microseconds a call, at 2 ranks bound to cores.
local rows = {
  { "scalar", "allreduce of one float, SUM", faster("mpi4py", 6) },
  { "record_allreduce", "allreduce of a three-field record, Lua operator", faster("mpi4py", 3),
    programs = OBJECTS },
  { "record_scan", "scan of that record", faster("mpi4py", 2.5), programs = OBJECTS },
  { "record_allgather", "allgather of that record", faster("mpi4py", 2), programs = OBJECTS },
  { "float_list", "bcast of a list of 100,000 floats", faster("mpi4py", 2), programs = OBJECTS },
  { "record_list", "bcast of 10,000 four-field records", faster("mpi4py", 1.2),
    programs = OBJECTS },
  { "word_counts", "allreduce of 10,000-word counts, half shared, Lua operator",
    faster("mpi4py", 1), programs = OBJECTS },
  { "allreduce_8k", "allreduce of 8 KiB of float64", faster("mpi4py", 1.2) },
  { "allreduce_8m", "allreduce of 8 MiB", faster("C", 1.3) },
  { "bcast_8m", "bcast of 8 MiB", faster("C", 0.9) },
  { "allgatherv_8m", "allgatherv of 8 MiB a rank", faster("C", 0.9) },
  { "elementwise_8m", "allreduce of 8 MiB, larger magnitude by `mpi.elementwise`", faster("C", 1) },
  { "pingpong", "round trip of one float", faster("mpi4py", 3) },
  { "pingpong_8m", "round trip of 8 MiB", faster("C", 0.91) },
  { "raw", "raw allreduce of 8 bytes", little_over_c },
  { "crowded", "allreduce of one float, 8 ranks on 2 cores", faster("C", 50), workload = "scalar",
    crowded = true, rounds = 3, programs = { "mpilua", "C" } },
  { "idle", "a waiting rank's share of a core (%)", mostly_asleep, rounds = 1 },
  { "startup", "a whole job of one barrier (ms)", faster("mpi4py"), workload = "memory",
    whole_job = true },
  { "memory", "a rank's peak memory in that job (MiB)", smaller, rounds = 1 },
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
  local target, reached, met = row[3](medians)
  local cells = { row[2], figure(medians.mpilua), figure(medians.C), figure(medians.mpi4py),
    reached, target or "", target and (met and "met" or "**missed**") or "" }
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
  print("| workload | mpilua | C | mpi4py | speed | target | |")
  print("|---|--:|--:|--:|--:|--:|---|")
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
