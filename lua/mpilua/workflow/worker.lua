-- Runs the tasks of a pool. They come from the root in batches, of which the root may take back all
-- but the first at any moment (lane.lua); each outcome goes back by itself.
local mpi = require "mpilua"
local helpers = require("mpilua.serial").internal
local Packer = require "mpilua.workflow.packer"
local Runner = require "mpilua.workflow.runner"

local QUICK_SECONDS = 200e-6

---The tag of an outcome says how long its task took.
local worker = { SLOW = 0, QUICK = 1 }

---@class (exact) mpilua.TaskBatch
---@field ticket integer that of the first task
---@field numbers integer[]
---@field calls string[]
---@field extras table<integer, table> key, inputs, timeout and retries, of tasks that have any

-- The list of the function and its arguments, with the number of those at 0. The arguments of one
-- attempt share their classes with each other, and nothing with any other attempt.
local function load_call(task)
  local call = Packer.decode(task.call)
  if not task.inputs then return call end
  local packer = Packer.new(false)
  for position, packed in next, task.inputs do
    call[position + 1] = type(packed) == "table" and packer:unpack(packed) or Packer.copy(packed)
  end
  return call
end

local function make_call(call)
  return call[1](table.unpack(call, 2, call[0] + 1))
end

---@param job mpilua.PoolJob
---@return mpilua.Runner
function worker.new_runner(job)
  return Runner.new {
    noun = "task", load = load_call, call = make_call, settings = job.settings, child = job.child,
  }
end

---@param runner mpilua.Runner
---@param task mpilua.TaskNode|table
---@return mpilua.TaskOutcome
function worker.run(runner, task)
  local outcome, has_failed = runner:run(task, task)
  if has_failed and not task.key then
    local ok, call = pcall(load_call, task)
    outcome.name = ok and helpers.task_name("task", task.number, call) or nil
  end
  return outcome
end

local function run_batch(job, runner, batch)
  local channel, slot, plain = job.channel, job.channel.rank + 1, {}
  for position, number in ipairs(batch.numbers) do
    local ticket = batch.ticket + position - 1
    if position > 1 and not job.tickets:replace(slot, ticket - 1, ticket) then return end
    local task = batch.extras[position] or plain
    task.number, task.call = number, batch.calls[position]
    local start = mpi.wtime()
    local outcome = worker.run(runner, task)
    local pace = mpi.wtime() - start < QUICK_SECONDS and worker.QUICK or worker.SLOW
    channel:send(outcome, job.root, pace)
  end
end

---What every rank but the root does, until the root sends nil.
---@param job mpilua.PoolJob
function worker.work(job)
  local runner = worker.new_runner(job)
  while true do
    local batch = job.channel:recv(job.root)
    if not batch then return end
    run_batch(job, runner, batch)
  end
end

return worker
