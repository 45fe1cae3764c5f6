-- The pool that a driver is given: checks what is submitted, and makes a task of it. All its fields
-- are private.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local fingerprint = require "mpilua.workflow.fingerprint"
local Future = require "mpilua.workflow.future"
local limits = require "mpilua.workflow.limits"
local Scheduler = require "mpilua.workflow.scheduler"
local Unreported = require "mpilua.workflow.unreported"

local OPTIONS = { key = "any", after = "any", timeout = "any", retries = "count" }

local methods = {}
local Pool = { __index = methods, __name = "mpilua.Pool" }

local function refuse_to_travel()
  error("a pool stays with its driver, and a task cannot use it", 0)
end

mpi.register("mpilua pool", Pool, { encode = refuse_to_travel, decode = refuse_to_travel })

local function check_self(pool, name)
  if getmetatable(pool) ~= Pool then
    error(("%s needs a pool; write a colon before it, not a dot"):format(name), 3)
  end
end

local function check_options(pool, options)
  local cause = arguments.check_options(options, OPTIONS) or limits.check(options)
  if cause then error(cause, 0) end
  local key = options.key
  if key ~= nil and type(key) ~= "string" then
    error("the option key must be a string, not " .. arguments.brief(key), 0)
  elseif key and pool.keys[key] then
    error(("task %d has the same key, %s"):format(pool.keys[key], arguments.brief(key)), 0)
  end
end

-- The result goes as it is now, like any other argument.
local function need(pool, future, position)
  if future.pool ~= pool then error("a future of another pool cannot be waited for", 0) end
  if position then future.is_shared = true end
  local packed = future.outcome
  if position and future.value ~= nil then packed = pool.packer:pack(future.value) end
  return { node = future, position = position, packed = packed }
end

local function list_after(pool, after)
  local needs = {}
  if getmetatable(after) == Future then after = { after } end
  for index = 1, arguments.list_length(after) or 1 do
    if type(after) ~= "table" or getmetatable(after[index]) ~= Future then
      error("the option after must be a list of futures, not " .. arguments.brief(after), 0)
    end
    needs[#needs + 1] = need(pool, after[index])
  end
  return needs
end

local function digest_arguments(call)
  local digest = 0
  for position = 1, call[0] do
    digest = fingerprint.join(digest, fingerprint.of_argument(position, call[position + 1]))
  end
  return digest
end

local function explain_refusal(call, err)
  for position = 0, call[0] do
    local is_sendable, cause = pcall(mpi.encode, call[position + 1])
    local what = position == 0 and "the function" or "argument " .. position
    if not is_sendable then error(what .. ": " .. arguments.cause(cause), 0) end
  end
  error(err, 0)
end

-- Changes nothing in the pool, since it may raise. `call` holds the function and its arguments, and
-- has the number of those at 0.
local function make_task(pool, options, call)
  if pool.is_closed then error("its driver has returned", 0) end
  if options then check_options(pool, options) end
  local cause = type(call[1]) ~= "function" and arguments.check("the task", call[1], "function")
  if cause then error(cause, 0) end
  local needs = options and options.after ~= nil and list_after(pool, options.after) or nil
  for position = 1, call[0] do
    local argument = call[position + 1]
    if getmetatable(argument) == Future then
      needs = needs or {}
      needs[#needs + 1], call[position + 1] = need(pool, argument, position), nil
    end
  end
  local ok, encoded = pcall(mpi.encode, call)
  if not ok then explain_refusal(call, encoded) end
  local node = {
    pool = pool, number = pool.submitted + 1, state = "waiting", call = encoded,
    is_plain = not (options or needs), dependents = false, failure = false, outcome = false,
  }
  if options then
    node.key, node.timeout, node.retries = options.key, options.timeout, options.retries
  end
  if pool.has_checkpoint then node.digest = node.key and digest_arguments(call) or 0 end
  return setmetatable(node, Future), needs
end

function methods:submit(first, ...)
  check_self(self, "submit")
  local options = type(first) == "table" and not arguments.is_callable(first) and first
  local count = select("#", ...)
  local call = options and { [0] = count - 1, ... } or { [0] = count, first, ... }
  local ok, node, needs = pcall(make_task, self, options, call)
  if not ok then error("cannot submit the task: " .. arguments.cause(node), 2) end
  self.submitted = node.number
  if options and node.key then self.keys[node.key] = node.number end
  if self.meter then self.meter.total = node.number end
  if needs then
    for _, needed in ipairs(needs) do self.unreported:note_passed_on(needed.node) end
  end
  local scheduler = self.scheduler
  scheduler:guard(scheduler.submit, node, needs)
  return node
end

function methods:completed()
  check_self(self, "completed")
  local scheduler, unreported = self.scheduler, self.unreported
  return function()
    local node = unreported:take()
    if node and scheduler.busy > 0 then scheduler:guard(scheduler.glance) end
    while not node and scheduler.graph.unfinished > 0 do
      scheduler:guard(scheduler.advance)
      node = unreported:take()
    end
    return node
  end
end

---@param job mpilua.PoolJob
---@param checkpoint mpilua.Checkpoint?
---@param meter mpilua.Meter?
---@return table pool
return function(job, checkpoint, meter)
  local unreported = Unreported.new()
  local scheduler = Scheduler.new(job, checkpoint, function(node, is_restored)
    unreported:add(node)
    if meter and is_restored then
      meter.restored = meter.restored + 1
    elseif meter then
      meter:count(node.failure and not node.failure.is_cancelled)
    end
  end)
  return setmetatable({
    scheduler = scheduler, packer = scheduler.graph.packer, unreported = unreported,
    meter = meter or false, submitted = 0, keys = {}, is_closed = false,
    has_checkpoint = checkpoint ~= nil,
  }, Pool)
end
