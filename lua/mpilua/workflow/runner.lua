-- Runs the tasks of comm:map and comm:pool on one rank: seeds each attempt, makes it here or in a
-- child process, tries again, and tells what came of it. The child is a fork of the rank, started
-- for the first isolated task and kept until one crashes or outlasts its limit.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal
local limits = require "mpilua.workflow.limits"
local Packer = require "mpilua.workflow.packer"
local traceback = require "mpilua.workflow.traceback"

local watch, hash = helpers.watch, helpers.hash
local random, randomseed = math.random, math.randomseed
local type, IMMUTABLE = type, Packer.IMMUTABLE
local SIGKILL = 9

---@class mpilua.Task
---@field number integer the index of its item, or its place in the order of submitting
---@field key? string
---@field timeout? number
---@field retries? integer

---@class (exact) mpilua.Failure
---@field cause string
---@field error? mpilua.Packed what was raised, if anything was and it can be sent
---@field has_error? boolean
---@field traceback? string
---@field signal? integer
---@field timed_out? boolean
---@field attempts? integer
---@field rank? integer
---@field name? string the task's
---@field is_cancelled? boolean

---@alias mpilua.TaskOutcome mpilua.Packed|mpilua.Failure

---What the root has decided for all tasks.
---@class mpilua.TaskSettings
---@field isolate? boolean
---@field timeout? number
---@field retries? integer
---@field seed? integer
---@field checkpoint? string
---@field progress? boolean

---@class mpilua.Runner
---@field noun string what messages call a task
---@field load fun(input: any): any gives each attempt its own input, if that can change
---@field call fun(input: any, number: integer): any
---@field settings mpilua.TaskSettings
---@field packer mpilua.Packer
---@field child any an isolate
local Runner = {}
Runner.__index = Runner

---The kinds of the options that make the settings.
Runner.OPTIONS = {
  root = "count", isolate = "boolean", timeout = "any", retries = "count", seed = "integer",
  checkpoint = "path", progress = "boolean",
}

---Raises for a bad option.
---@param comm mpilua.Comm
---@param options any
---@param kinds table<string, mpilua.OptionKind>
---@return integer root
---@return mpilua.TaskSettings
function Runner.read_options(comm, options, kinds)
  local cause = arguments.check_options(options, kinds) or limits.check(options)
  if cause then error(cause, 0) end
  local root = math.tointeger(options.root or 0) --[[@as integer]]
  if root >= comm.size then
    error(("the root must be a rank below %d, not %d"):format(comm.size, root), 0)
  end
  local settings = {}
  for name in pairs(Runner.OPTIONS) do settings[name] = options[name] end
  return root, settings
end

---@param fields { noun: string, load: function, call: function, settings: table, child: any }
---@return mpilua.Runner
function Runner.new(fields)
  local self = setmetatable(fields --[[@as mpilua.Runner]], Runner)
  self.packer = Packer.new(self.settings.checkpoint ~= nil)
  return self
end

---@param outcome mpilua.TaskOutcome
---@return boolean
function Runner.has_failed(outcome)
  return type(outcome) == "table" and outcome.cause ~= nil
end

local function keep(err)
  return err
end

local latest_traceback

local function note_traceback(err)
  latest_traceback = traceback()
  return err
end

-- Hashed, since Lua's generator starts alike from seeds that are alike.
local function seed_random(seed, number, key)
  local name = key and "key " .. key or "number " .. number
  local salt = string.pack("<i8", seed)
  randomseed(hash(salt .. name), hash(name .. salt))
end

---@private
---@return mpilua.Failure
function Runner:describe_error(err)
  local frames = latest_traceback
  latest_traceback = nil
  local is_sendable, packed = pcall(self.packer.pack, self.packer, err)
  if not is_sendable then packed = nil end
  return {
    cause = arguments.cause(err), error = packed, has_error = is_sendable, traceback = frames,
  }
end

---@private
---@return mpilua.TaskOutcome
function Runner:attempt_here(number, key, input)
  local seed, state = self.settings.seed, nil
  if seed then
    state = helpers.random_state(random)
    seed_random(seed, number, key)
  end
  local class = type(input) == "table" and debug.getmetatable(input) or nil
  local ok, result =
    watch(self.noun, number, key or input, note_traceback, self.call, input, number)
  if state then helpers.random_state(random, state) end
  if not ok then return self:describe_error(result) end
  if IMMUTABLE[type(result)] then return result end
  ok, result = pcall(self.packer.pack, self.packer, result, class)
  if ok then return result end
  return { cause = "its result cannot be sent: " .. arguments.cause(result) }
end

local function bad_input(err)
  return { cause = "its input cannot be rebuilt: " .. arguments.cause(err) }
end

local children = 0

-- The child's whole life. Each child would otherwise draw the random numbers that the last one did.
---@private
function Runner:serve(parent)
  randomseed(random(0), children)
  while true do
    local request = parent:wait(math.huge)
    if request then
      local ok, task = pcall(Packer.decode, request)
      local outcome = not ok and bad_input(task) or self:attempt_here(task[1], task[2], task[3])
      parent:send(mpi.encode(outcome))
    end
  end
end

---@private
---@return mpilua.TaskOutcome
function Runner:ask_child(request, timeout)
  local child = self.child
  if not child:is_alive() then
    children = children + 1
    child:start(function(parent) self:serve(parent) end)
  end
  local deadline = mpi.wtime() + (timeout or math.huge)
  child:send(request)
  repeat
    local left = deadline - mpi.wtime()
    local reply, status, signal = child:wait(left)
    if reply then return Packer.decode(reply) end
    if reply == nil then
      child:close()
      return { cause = "it " .. limits.ending(status, signal), signal = signal }
    end
    mpi.sleep(0) -- advances the rank's pending operations, and hears if the job is ending
  until left <= 0
  child:close()
  return { cause = "it " .. limits.ending(nil, nil, timeout), signal = SIGKILL, timed_out = true }
end

---@private
---@return mpilua.TaskOutcome
function Runner:attempt_in_child(number, key, input, timeout)
  local ok, outcome = pcall(mpi.encode, { number, key, input })
  if not ok then return bad_input(outcome) end
  ok, outcome = watch(self.noun, number, key or input, keep, self.ask_child, self, outcome, timeout)
  if ok then return outcome end
  self.child:close()
  return { cause = arguments.cause(outcome) }
end

---@private
---@return mpilua.TaskOutcome
function Runner:attempt(task, original)
  local ok, input, settings = true, original, self.settings
  if not IMMUTABLE[type(original)] then ok, input = pcall(self.load, original) end
  if not ok then return bad_input(input) end
  local timeout = task.timeout or settings.timeout
  if timeout or settings.isolate then
    return self:attempt_in_child(task.number, task.key, input, timeout)
  end
  return self:attempt_here(task.number, task.key, input)
end

---@param task mpilua.Task
---@param original any what `load` makes the input from
---@return mpilua.TaskOutcome
---@return boolean has_failed
function Runner:run(task, original)
  local attempts, retries = 0, task.retries or self.settings.retries or 0
  while true do
    local outcome = self:attempt(task, original)
    if type(outcome) ~= "table" or not outcome.cause then return outcome, false end
    -- Raises after Ctrl-C at the prompt, which must not pass for one more failed attempt.
    mpi.sleep(0)
    attempts = attempts + 1
    if attempts > retries then
      outcome.attempts = attempts
      return outcome, true
    end
  end
end

return Runner
