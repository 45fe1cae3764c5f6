-- Runs whole jobs and other commands for the specs, always with a time-out.
--
--   local job = launch.run { ranks = 3, script = [[print(require("mpilua").world.rank)]] }
--   assert.same({ "0", "1", "2" }, launch.sorted_lines(job.stdout))
--
-- scripts/test sets these variables:
--   MPILUA_BINARY     the executable, with mpilua.so beside it
--   MPILUA_LAUNCHER   a shell command, to which "-n RANKS" is added
--   MPILUA_SANITIZER  the sanitizer's library, if the build needs it
local launch = {}

local DEFAULT_TIMEOUT = 60

function launch.quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

local function output_of(command)
  local pipe <close> = assert(io.popen(command))
  return assert(pipe:read("l"), command)
end

function launch.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function launch.write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

function launch.lines(text)
  local lines = {}
  for line in text:gsub("[^\n]$", "%0\n"):gmatch("(.-)\n") do lines[#lines + 1] = line end
  return lines
end

function launch.sorted_lines(text)
  local lines = launch.lines(text)
  table.sort(lines)
  return lines
end

-- How often `part` occurs in `text`, taken literally.
function launch.count(text, part)
  return select(2, text:gsub(part:gsub("%p", "%%%0"), ""))
end

launch.root = output_of("pwd")

local function absolute(path)
  return path:sub(1, 1) == "/" and path or launch.root .. "/" .. path
end

launch.binary = absolute(os.getenv("MPILUA_BINARY") or "build/mpilua")
launch.build = launch.binary:match("^(.*)/")
launch.launcher = os.getenv("MPILUA_LAUNCHER") or "mpirun"
launch.sanitizer = os.getenv("MPILUA_SANITIZER")

local scratch = setmetatable({ count = 0 }, {
  __gc = function(self)
    if self.path then os.execute("rm -rf " .. launch.quote(self.path)) end
  end,
})

-- A new folder that lasts as long as this module, holding `files` (text by relative path).
function launch.folder(files)
  scratch.path = scratch.path or output_of("mktemp -d")
  scratch.count = scratch.count + 1
  local folder = scratch.path .. "/" .. scratch.count
  assert(os.execute("mkdir " .. launch.quote(folder)))
  for name, text in pairs(files or {}) do
    local parent = name:match("^(.*)/")
    if parent then assert(os.execute("mkdir -p " .. launch.quote(folder .. "/" .. parent))) end
    launch.write(folder .. "/" .. name, text)
  end
  return folder
end

local function prelude(settings)
  local steps = { "cd " .. launch.quote(settings.cwd or launch.root) }
  -- The sanitizer reserves terabytes of address space.
  if settings.memory and not launch.sanitizer then
    steps[#steps + 1] = ("ulimit -v %d"):format(settings.memory * 1024)
  end
  for name, value in pairs(settings.env or {}) do
    steps[#steps + 1] = value and ("export %s=%s"):format(name, launch.quote(value))
      or "unset " .. name
  end
  return table.concat(steps, " && ")
end

-- Runs a shell command, and returns { status =, stdout =, stderr = }. Raises if it times out.
--   cwd      the checkout by default
--   env      variables to set, or with false to unset
--   stdin    text
--   timeout  seconds
--   memory   a cap on the address space of each process, in MiB
function launch.shell(command, settings)
  settings = settings or {}
  local streams = launch.folder { stdin = settings.stdin or "" }
  local timeout = settings.timeout or DEFAULT_TIMEOUT
  local started = os.time()
  local _, ending, code = os.execute(
    ("S=%s; { %s && timeout -k 2 %s sh -c %s; } <\"$S/stdin\" >\"$S/stdout\" 2>\"$S/stderr\"")
      :format(launch.quote(streams), prelude(settings), timeout, launch.quote(command)))
  local result = {
    status = ending == "signal" and 128 + code or code,
    stdout = launch.read(streams .. "/stdout"),
    stderr = launch.read(streams .. "/stderr"),
  }
  if result.status == 124 or result.status == 137 and os.time() - started >= timeout then
    error(("no end after %s s: %s\n%s%s"):format(timeout, command, result.stdout, result.stderr), 2)
  end
  return result
end

local function program_words(job)
  if job.program then return job.program end
  if not job.stock_lua then return { launch.binary } end
  return { "env", "LUA_CPATH=" .. launch.build .. "/?.so;;",
    "LD_PRELOAD=" .. (launch.sanitizer or ""), "lua5.4" }
end

-- The shell command that launch.run would run, for specs that send signals or build pipelines.
function launch.command(job)
  local words = { job.ranks and ("%s -n %d"):format(launch.launcher, job.ranks) }
  local script = job.script and "job.lua" or job.file and absolute(job.file)
  for _, list in ipairs { program_words(job), job.options or {}, { script }, job.args or {} } do
    for _, word in ipairs(list) do words[#words + 1] = launch.quote(word) end
  end
  return table.concat(words, " ")
end

-- Runs a job, and returns what launch.shell does and `folder`, where it ran. Besides its settings:
--   ranks      how many to launch; without it there is no launcher
--   script     Lua text, which runs as job.lua; or
--   file       a script, relative to the checkout
--   options    words before the script
--   args       words after it
--   files      text by relative path, put into a new folder, which is the default `cwd`
--   stock_lua  run lua5.4 with the module in place of mpilua; or
--   program    the words that start some other program
function launch.run(job)
  assert(not (job.files and job.cwd), "files go into a new folder, not into cwd")
  local folder = job.cwd or launch.folder(job.files)
  if job.script then launch.write(folder .. "/job.lua", job.script) end
  local settings = setmetatable({ cwd = folder }, { __index = job })
  local result = launch.shell("exec " .. launch.command(job), settings)
  result.folder = folder
  return result
end

-- As launch.run, but raises unless the job succeeds.
function launch.succeed(job)
  local result = launch.run(job)
  if result.status ~= 0 then
    error(("exit status %d\n%s%s"):format(result.status, result.stdout, result.stderr), 2)
  end
  return result
end

-- For the few things that differ between MPIs.
function launch.is_open_mpi()
  return launch.succeed({ options = { "-v" } }).stdout:find("Open MPI") ~= nil
end

return launch
