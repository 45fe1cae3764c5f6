-- comm:map, the task farm. The root restores what a checkpoint holds, lays out the other items, and
-- tells every rank the plan. Then each rank draws tasks at the desk until there are none, and
-- the outcomes make their way to the root.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal
local internal = require "mpilua.internal"
local show = require "mpilua.show"
local Checkpoint = require "mpilua.workflow.checkpoint"
local Desk = require "mpilua.workflow.desk"
local failure = require "mpilua.workflow.failure"
local Items = require "mpilua.workflow.items"
local MapResults = require "mpilua.workflow.map_results"
local Outbox = require "mpilua.workflow.outbox"
local Packer = require "mpilua.workflow.packer"
local RemoteDesk = require "mpilua.workflow.remote_desk"
local Runner = require "mpilua.workflow.runner"
local step = require "mpilua.workflow.step"

local NAME = "map"
local OPTIONS = setmetatable({
  chunk = "positive", root_works = "boolean", keep_going = "boolean", keep = "boolean",
  on_result = "function", key = "function",
}, { __index = Runner.OPTIONS })

---One rank's part in one call.
---@class (exact) mpilua.MapJob
---@field comm mpilua.Comm
---@field root integer
---@field desk mpilua.Desk|mpilua.RemoteDesk
---@field runner mpilua.Runner
---@field channel mpilua.Comm
---@field has_remote_ranks boolean
---@field source? mpilua.ItemSource on the root

local function count_items(items)
  return mpi.isarray(items) and #items or arguments.list_length(items)
    or step.reject("the items must be a list or an array", items)
end

-- Returns the terms to agree on, the root, the options, the settings, and on the root the items.
local function check_arguments(comm, f, items, options)
  if options == nil or type(options) == "number" then options = { root = options } end
  local cause = arguments.check("the task", f, "function")
  if cause then error(cause, 0) end
  local root, settings = Runner.read_options(comm, options, OPTIONS)
  local count = comm.rank == root and count_items(items)
  local source = count and { items = items, count = count, tasks = count } or nil
  return { root = root }, root, options, settings, source
end

local function list_keys(source, key_of)
  local keys, owners = {}, {}
  for index = 1, source.count do
    local ok, key = pcall(key_of, source.items[index])
    if not ok then error(("the key of item %d: %s"):format(index, arguments.cause(key)), 0) end
    if type(key) ~= "string" then
      step.reject(("the key of item %d must be a string"):format(index), key)
    elseif owners[key] then
      local shown = arguments.brief(key)
      error(("items %d and %d have the same key, %s"):format(owners[key], index, shown), 0)
    end
    keys[index], owners[key] = key, index
  end
  return keys
end

-- Leaves in `source` the items that are still to do.
local function resume(journal, path, source, results)
  local checkpoint, digests = (source.keys and Checkpoint.for_keys or Checkpoint.for_list)(
    journal, path, source.items, source.count)
  source.digests = digests
  if not next(checkpoint.offsets) then return checkpoint end
  local indices = {}
  for index = 1, source.count do
    local is_done, value = checkpoint:restore(results.packer, index,
      source.keys and source.keys[index], digests and digests[index])
    if is_done then results:accept(index, value) else indices[#indices + 1] = index end
  end
  source.indices, source.tasks, checkpoint.offsets = indices, #indices, {}
  return checkpoint
end

-- On the root: its desk, which has the plan.
local function prepare(comm, resources, options, plan, source)
  if not source then return nil end
  local results = MapResults.new(options)
  source.keys = options.key and list_keys(source, options.key)
  local checkpoint = plan.checkpoint
    and resume(resources.checkpoint, plan.checkpoint, source, results)
  local items = Items.write(resources.items, source)
  plan.total, plan.tasks = source.count, source.tasks
  plan.chunk = math.tointeger(math.min(options.chunk or 1, source.tasks + 1))
  plan.keep_going, plan.root_works = options.keep_going or false, options.root_works ~= false
  plan.wants_results = results.keeps or options.on_result ~= nil
  plan.is_urgent = (checkpoint or plan.progress or options.on_result) and true or false
  plan.items, plan.header = items.address, checkpoint and checkpoint.header
  plan.counters = comm.size > 1 and not options.on_result and resources.counters:publish() or nil
  local desk = Desk.new(plan, resources.counters, items, checkpoint)
  desk.results = results
  return desk
end

-- A failure elsewhere never cuts a chunk short. So all tasks before a failed one are run, and the
-- first failure is the same in every run.
local function run_tasks(job)
  local desk, plan, rank = job.desk, job.desk.plan, job.comm.rank
  local batch, task, more, final = { last = 0 }, {}, plan.chunk - 1, plan.tasks
  for first in desk.draw, desk do
    for number = first, first + more < final and first + more or final do
      if number > first then desk:go_on() end
      if number > batch.last then batch = Items.decode_batch(desk:fetch(number)) end
      local position = number - batch.first + 1
      task.number = batch.indices and batch.indices[position] or number
      task.key = batch.keys and batch.keys[position]
      local outcome, has_failed = job.runner:run(task, batch.items[position])
      desk:finish(outcome, has_failed, rank, task.number, task.key,
        batch.digests and batch.digests[position])
      if has_failed and not plan.keep_going then return desk:stop() end
    end
  end
end

local function take_part(job)
  local desk = job.desk
  if job.comm.rank ~= job.root then
    run_tasks(job)
    job.runner.child:close()
    return desk.results:send("leave")
  end
  if job.comm.size == 1 or desk.plan.root_works and not job.has_remote_ranks then run_tasks(job) end
  job.runner.child:close()
  desk:serve(job.channel, job.source)
end

-- Ranks that draw by themselves would not hear of this rank's failure until all tasks are done.
local function take_part_or_stop(job, is_remote)
  local ok, err = pcall(take_part, job)
  if ok then return end
  if not is_remote then job.desk:stop() end
  error(err, 0)
end

local function run_farm(comm, root, f, resources, desk, source)
  local plan, items = comm:bcast(desk and desk.plan, root), nil
  if not source then desk, items = Desk.join(plan, resources) end
  local meter = source and desk.meter
  if meter and plan.tasks > 0 then meter:report(false) end
  local is_remote = not desk
  local has_remote_ranks = comm:allreduce(is_remote and 1 or 0, mpi.SUM) > 0
  resources.counters:withdraw()
  local channel <close> = internal.private(comm)
  local child <close> = helpers.isolate()
  desk = desk or RemoteDesk.new(plan, items)
  desk.results = desk.results or Outbox.new(channel, root, not is_remote)
  step.converse(comm, NAME, take_part_or_stop, {
    comm = comm, root = root, desk = desk, channel = channel, source = source,
    has_remote_ranks = has_remote_ranks,
    runner = Runner.new {
      noun = "item", load = Packer.copy, call = f, settings = plan, child = child,
    },
  }, is_remote)
  if meter then meter:report(true) end
end

-- On the root: the failure that all ranks are to raise, if any.
local function conclude(desk, source)
  if not source then return nil end
  if desk.checkpoint then desk.checkpoint:sync() end
  local index, failed = desk.results:first_failure()
  if not index or desk.plan.keep_going then return nil end
  local item = show(source.items[index], { oneline = true, width = 200 })
  local key = source.keys and "\nits key: " .. arguments.brief(source.keys[index]) or ""
  return {
    rank = failed.rank,
    text = ("item %d: %s\nthe item: %s%s%s"):format(index, failed.cause, item, key,
      failure.background(failed)),
  }
end

---@param comm mpilua.Comm
---@param f fun(item: any, index: integer): any
---@param items? table|mpilua.Array
---@param given? integer|mpilua.MapOptions
---@return table? results
---@return table<integer, string>? errors
---@return table<integer, mpilua.MapDetails>? details
return function(comm, f, items, given)
  local root, options, settings, source =
    step.open(comm, NAME, check_arguments, comm, f, items, given)
  local counters <close> = helpers.counters(Desk.COUNTERS)
  local checkpoint <close> = helpers.journal()
  local item_file <close> = helpers.journal()
  local resources = { counters = counters, checkpoint = checkpoint, items = item_file }
  local desk = step.run(comm, NAME, prepare, comm, resources, options, settings, source)

  run_farm(comm, root, f, resources, desk, source)
  local first = comm:bcast(step.run(comm, NAME, conclude, desk, source), root)
  if first then internal.agree(comm, NAME, first.rank == comm.rank and first.text or nil) end
  if not desk then return nil end
  if not desk.plan.keep_going then return desk.results.values end
  return desk.results.values, desk.results:describe_failures()
end
