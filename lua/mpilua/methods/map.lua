-- comm:map, the task farm. Every rank gets all the items and keeps its results until the end, so
-- that in between it needs nothing but the number of its next task, which it draws at the desk.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal
local internal = require "mpilua.internal"
local Checkpoint = require "mpilua.workflow.checkpoint"
local Desk = require "mpilua.workflow.desk"
local step = require "mpilua.workflow.step"

local NAME = "map"
local TRUSTED = { functions = true }
local IMMUTABLE = { ["nil"] = true, boolean = true, number = true, string = true }
local OPTIONS = {
  root = "count", chunk = "positive", checkpoint = "path",
  progress = "boolean", root_works = "boolean", keep_going = "boolean",
}

---What one rank has done, by the index of the item.
---@class (exact) mpilua.MapOutcome
---@field plain table<integer, any> results that need no encoding
---@field encoded table<integer, string> the others, as they were when the task returned
---@field causes table<integer, string> why tasks failed

---One rank's part in one call.
---@class (exact) mpilua.MapJob
---@field comm mpilua.Comm
---@field root integer
---@field f function
---@field plan mpilua.MapPlan
---@field items table by index
---@field outcome mpilua.MapOutcome

local function count_items(items)
  return mpi.isarray(items) and #items or arguments.list_length(items)
    or step.reject("the items must be a list or an array", items)
end

-- Returns the terms to agree on, the root, the options, and on the root the number of items.
local function check_arguments(comm, f, items, options)
  if options == nil or type(options) == "number" then options = { root = options } end
  local cause = arguments.check("the task", f, "function")
    or arguments.check_options(options, OPTIONS)
  if cause then error(cause, 0) end
  local root = math.tointeger(options.root or 0)
  if root >= comm.size then step.reject("the root must be a rank below " .. comm.size, root) end
  return { root = root }, root, options, comm.rank == root and count_items(items) or nil
end

-- A recorded result that cannot be rebuilt counts as unfinished.
local function restore(records, items, count)
  local results, indices, unfinished = {}, {}, {}
  for index = 1, count do
    local ok, result = false, nil
    if records[index] then ok, result = pcall(mpi.decode, records[index], TRUSTED) end
    if ok then
      results[index], records[index] = result, nil
    else
      indices[#indices + 1], unfinished[index] = index, items[index]
    end
  end
  return results, indices, unfinished
end

local function make_plan(options, count, indices, checkpoint)
  return {
    total = count,
    tasks = #indices,
    indices = indices,
    chunk = math.tointeger(math.min(options.chunk or 1, #indices + 1)),
    keep_going = options.keep_going or false,
    root_works = options.root_works ~= false,
    progress = options.progress or false,
    checkpoint = options.checkpoint,
    header = checkpoint and checkpoint.header,
  }
end

-- On the root: the plan, the items still to do, the results already there, and the checkpoint.
local function prepare(journal, options, items, count)
  if not count then return nil end
  local checkpoint, records = nil, {}
  if options.checkpoint then
    checkpoint, records = Checkpoint.open(journal, options.checkpoint, items, count)
  end
  local results, indices, unfinished = restore(records, items, count)
  return make_plan(options, count, indices, checkpoint), unfinished, results, checkpoint
end

local function keep(err)
  return err
end

-- Returns why the task failed, or nil and the result as the checkpoint wants it.
local function run_task(job, index)
  -- Items may share tables, and what a task does to its own must not reach a later task.
  local item = job.items[index]
  if not IMMUTABLE[type(item)] then item = mpi.copy(item) end
  local ok, result = helpers.watch("item", index, item, keep, job.f, item, index)
  if not ok then return arguments.cause(result) end
  if IMMUTABLE[type(result)] and not job.plan.checkpoint then
    job.outcome.plain[index] = result
    return nil
  end
  ok, result = pcall(mpi.encode, result)
  if not ok then return "its result cannot be sent: " .. arguments.cause(result) end
  job.outcome.encoded[index] = result
  return nil, job.plan.checkpoint and result
end

-- A failure elsewhere never cuts a chunk short. So all tasks before a failed one are run, and the
-- first failure is the same in every run.
local function run_tasks(job, desk)
  local plan = job.plan
  for first in desk.draw, desk do
    for task = first, math.min(first + plan.chunk - 1, plan.tasks) do
      local index = plan.indices[task]
      local cause, encoded = run_task(job, index)
      -- Raises after Ctrl-C at the prompt, which must not pass for one more failed task.
      if cause then mpi.sleep(0) end
      job.outcome.causes[index] = cause
      desk:finish(index, cause ~= nil, encoded)
      if cause and not plan.keep_going then return desk:stop() end
    end
  end
end

local function work(job, desk)
  local ok, err = pcall(run_tasks, job, desk)
  if not ok then desk:stop() end
  desk:leave()
  if not ok then error(err, 0) end
end

local function take_part(job, desk, channel, remote_ranks)
  if job.comm.rank ~= job.root then
    work(job, desk or Desk.remote(job.plan, channel, job.root))
  elseif remote_ranks > 0 then
    desk:serve(channel, remote_ranks)
  elseif job.plan.root_works or job.comm.size == 1 then
    work(job, desk)
  end
end

local function run_farm(job, journal, checkpoint)
  local comm, is_root = job.comm, job.comm.rank == job.root
  local counters <close> = helpers.counters()
  local address = comm:bcast(is_root and comm.size > 1 and Desk.publish(counters), job.root)
  local desk = is_root and Desk.new(job.plan, counters, checkpoint)
    or Desk.join(job.plan, counters, journal, address)
  local reporter = job.plan.progress and is_root and desk
  if reporter and job.plan.tasks > 0 then reporter:report(false) end
  local remote_ranks = comm:allreduce(desk and 0 or 1, mpi.SUM)
  counters:withdraw()
  local channel <close> = remote_ranks > 0 and internal.private(comm) or nil
  step.run(comm, NAME, take_part, job, desk, channel, remote_ranks)
  if reporter then reporter:report(true) end
end

local function sync(checkpoint)
  if checkpoint then checkpoint:sync() end
end

local function raise_first_failure(job)
  local own, cause = next(job.outcome.causes)
  local first = job.comm:allreduce(own or math.maxinteger, mpi.MIN)
  if first == math.maxinteger then return end
  internal.agree(job.comm, NAME, own == first and ("item %d: %s"):format(own, cause) or nil)
end

local function collect(outcome, rank, results, errors)
  for index, result in next, outcome.plain do
    results[index] = result
  end
  for index, encoded in next, outcome.encoded do
    local ok, result = pcall(mpi.decode, encoded, TRUSTED)
    if ok then
      results[index], outcome.encoded[index] = result, nil
    else
      outcome.causes[index] = "its result cannot be rebuilt: " .. arguments.cause(result)
    end
  end
  for index, cause in next, outcome.causes do
    errors[index] = ("item %d failed on rank %d: %s"):format(index, rank, cause)
  end
end

local function conclude(job, outcomes, results)
  if not outcomes then return nil end
  local errors = {}
  for position, outcome in ipairs(outcomes) do
    collect(outcome, position - 1, results, errors)
  end
  if job.plan.keep_going then return results, errors end
  for index = 1, next(errors) and job.plan.total or 0 do
    if errors[index] then error(errors[index], 0) end
  end
  return results
end

---@param comm mpilua.Comm
---@param f fun(item: any, index: integer): any
---@param items? table|mpilua.Array
---@param given? integer|mpilua.MapOptions
---@return table? results
---@return table<integer, string>? errors
return function(comm, f, items, given)
  local root, options, count = step.open(comm, NAME, check_arguments, comm, f, items, given)
  -- Resources are closed from C: after Ctrl-C at the prompt, no Lua code gets to finish.
  local journal <close> = helpers.journal()
  local plan, unfinished, results, checkpoint =
    step.run(comm, NAME, prepare, journal, options, items, count)
  local job = {
    comm = comm,
    root = root,
    f = f,
    plan = comm:bcast(plan, root),
    items = comm:bcast(unfinished, root),
    outcome = { plain = {}, encoded = {}, causes = {} },
  }

  run_farm(job, journal, checkpoint)
  if job.plan.checkpoint then step.run(comm, NAME, sync, checkpoint) end
  if not job.plan.keep_going then raise_first_failure(job) end
  return step.run(comm, NAME, conclude, job, comm:gather(job.outcome, root), results)
end
