-- Sits at a real pseudo-terminal for the specs.
--
--   local sitting <close> = terminal.open { options = { "-n", 4 } }
--   assert.equal("[0-3] 2\n", sitting:ask("1 + 1"))
local launch = require "tests.support.launch"

local TIMEOUT = 30
local PROMPT = "%f[^\n\0]>>? $"

local terminal = {}
terminal.__index = terminal

-- Runs a shell command. Its home, temporary and working folder is `folder`, or a new one.
function terminal.start(command, folder)
  folder = folder or launch.folder()
  local answers = launch.folder() .. "/answers"
  assert(os.execute("mkfifo " .. launch.quote(answers)))
  local self = setmetatable({ folder = folder, unread = "" }, terminal)
  self.orders = assert(io.popen(table.concat({
    "cd", launch.quote(folder), "&& unset MPILUA_HISTORY EDITRC && HOME=$PWD TMPDIR=$PWD",
    "TERM=vt100 LC_ALL=C exec", launch.quote(launch.build .. "/tests/support/terminal"),
    launch.quote(command), ">", launch.quote(answers),
  }, " "), "w"))
  self.answers = assert(io.open(answers, "rb"))
  self.pid = assert(tonumber(self.answers:read("l")))
  return self
end

-- Starts a job as launch.run would, and waits for the first prompt; `greeting` came before it.
function terminal.open(job)
  local self = terminal.start("exec " .. launch.command(job), job.cwd or launch.folder(job.files))
  self.greeting = self:expect(PROMPT)
  return self
end

function terminal:__close()
  self.orders:close()
  self.answers:close()
end

function terminal:type(keys)
  assert(self.orders:write("type ", #keys, "\n", keys)):flush()
end

local function read_until(self, what, is_done)
  local deadline = os.time() + TIMEOUT
  while not is_done() do
    -- Tests that share a stuck sitting fail at once.
    self.is_stuck = self.is_stuck or os.time() > deadline
    if self.status or self.is_stuck then
      error(("no %s (exit status %s) after:\n%s"):format(what, self.status, self.unread), 3)
    end
    assert(self.orders:write("read\n")):flush()
    local answer = assert(self.answers:read("l"))
    self.status = tonumber(answer:match("^exit (%d+)$") or "")
    if (tonumber(answer) or 0) > 0 then
      self.unread = self.unread .. self.answers:read(tonumber(answer)):gsub("\r", "")
    end
  end
end

-- Waits for a pattern to show, and returns what came before it.
function terminal:expect(pattern)
  read_until(self, ("%q"):format(pattern), function() return self.unread:find(pattern) end)
  local first, last = self.unread:find(pattern)
  local before = self.unread:sub(1, first - 1)
  self.unread = self.unread:sub(last + 1)
  return before
end

-- What shows up to the next prompt.
function terminal:reply()
  return self:expect(PROMPT)
end

-- Types the keys and Enter, and returns what shows between that line and the next prompt.
function terminal:ask(keys)
  self:type(keys .. "\r")
  self:expect("\n")
  return self:reply()
end

-- Waits for the command to end. Returns its exit status and the last of its output.
function terminal:wait()
  read_until(self, "end", function() return self.status end)
  return self.status, self.unread
end

return terminal
