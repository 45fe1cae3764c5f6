-- The futures of a pool. A future is its task's node in the graph, with a field `pool`; all its
-- fields are private.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local failure = require "mpilua.workflow.failure"

local methods = {}
local Future = { __index = methods, __name = "mpilua.Future" }

local function name_of(node)
  if node.key then return ("task %d (%s)"):format(node.number, arguments.brief(node.key)) end
  return not node.origin and node.failure and node.failure.name or "task " .. node.number
end

function Future.__tostring(node)
  local state = node.failure and (node.failure.is_cancelled and "cancelled" or "failed")
    or node.state
  return ("future of %s, %s"):format(name_of(node), state)
end

-- Without this, a future inside an argument would take its whole pool along.
local function refuse_to_travel()
  error("a future stands for its result only as an argument itself; see table.unpack", 0)
end

mpi.register("mpilua future", Future, { encode = refuse_to_travel, decode = refuse_to_travel })

local function check_self(node, name)
  if getmetatable(node) == Future then return node.pool end
  error(("%s needs a future; write a colon before it, not a dot"):format(name), 3)
end

local function failure_text(node)
  local failed, origin = node.failure, node.origin or node
  local text = failed.is_cancelled and name_of(origin) .. " was cancelled"
    or ("%s failed on rank %d: %s%s"):format(name_of(origin), failed.rank, failed.cause,
      failure.background(failed))
  return node.origin and ("%s was not run, since %s"):format(name_of(node), text) or text
end

-- An error that is no string reaches the driver as it is. The pool keeps its text, in case the
-- driver does not catch it.
local function raise_failure(node, pool)
  local text = failure_text(node)
  local value = failure.value(node.failure, pool.packer)
  local is_text = type(value) == "string"
  local site = debug.getinfo(3, "Sl")
  if site and site.currentline > 0 then
    text = ("%s:%d: %s"):format(site.short_src, site.currentline, text)
  end
  if is_text then value = text end
  pool.raised = { value = value, text = text }
  error(value, 0)
end

local function rebuild(node, pool)
  local ok, value = pcall(pool.packer.unpack, pool.packer, node.outcome)
  if ok then
    -- Tasks that have yet to start may hold the same array.
    node.value = type(node.outcome) == "userdata" and node.is_shared and mpi.copy(value) or value
    node.outcome = nil
  else
    node.failure = failure.of_result(value)
    node.failure.rank = pool.scheduler.channel.rank
  end
end

function methods:result()
  local pool = check_self(self, "result")
  while self.state ~= "ended" do
    pool.scheduler:guard(pool.scheduler.advance)
    pool.unreported:let_go_passed_on()
  end
  pool.unreported:let_go(self)
  local kind = type(self.outcome)
  if (kind == "table" or kind == "userdata") and not self.failure then rebuild(self, pool) end
  if self.failure then raise_failure(self, pool) end
  if self.outcome == nil then return self.value end
  return self.outcome
end

-- A root that is alone must run tasks for a driver that polls, but not for one that only looks.
function methods:done()
  local scheduler = check_self(self, "done").scheduler
  if self.state == "ended" then return true end
  scheduler:guard(scheduler.runner and self.was_polled and scheduler.advance or scheduler.poll)
  self.was_polled = true
  return self.state == "ended"
end

function methods:cancel()
  local scheduler = check_self(self, "cancel").scheduler
  if self.state ~= "ended" then scheduler:guard(scheduler.cancel, self) end
  return self.failure and self.failure.is_cancelled or false
end

return Future
