-- comm:pool. The root runs the driver, and the other ranks the tasks that it submits.
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal
local internal = require "mpilua.internal"
local Checkpoint = require "mpilua.workflow.checkpoint"
local new_pool = require "mpilua.workflow.pool"
local progress = require "mpilua.workflow.progress"
local Runner = require "mpilua.workflow.runner"
local step = require "mpilua.workflow.step"
local traceback = require "mpilua.workflow.traceback"
local worker = require "mpilua.workflow.worker"

local NAME = "pool"
local LEFT_UNDONE =
  "pool: the driver returned before %d of its %d tasks had started; they are cancelled\n"

---One rank's part in one call.
---@class (exact) mpilua.PoolJob
---@field channel mpilua.Comm
---@field root integer
---@field settings mpilua.TaskSettings
---@field child any an isolate
---@field tickets any a counter for each rank
---@field are_near? boolean[] on the root: which ranks share those counters with it
---@field results? table the driver's
---@field cause? string why it failed

-- Returns the terms to agree on, the root, and the settings.
local function check_arguments(comm, driver, options)
  if options == nil or type(options) == "number" then options = { root = options } end
  local root, settings = Runner.read_options(comm, options, Runner.OPTIONS)
  local cause = comm.rank == root and arguments.check("the driver", driver, "function")
  if cause then error(cause, 0) end
  return { root = root }, root, settings
end

local function describe_error(pool, err, frames)
  if pool.raised and rawequal(pool.raised.value, err) then return pool.raised.text end
  frames = frames and frames:match("\n.*")
  return arguments.cause(err) .. (frames and "\nthe driver's traceback:" .. frames or "")
end

-- Returns the list of the driver's results, or nil and why it failed.
local function drive(driver, pool)
  local frames
  local results = table.pack(xpcall(driver, function(err)
    frames = traceback()
    return err
  end, pool))
  if results[1] then return results end
  return nil, describe_error(pool, results[2], frames)
end

-- Tasks that are running finish, and are recorded, also if the driver has failed.
local function lead(job, driver)
  local counters <close> = helpers.counters(progress.COUNTERS)
  local journal <close> = helpers.journal()
  local path = job.settings.checkpoint
  local checkpoint = path and Checkpoint.for_pool(journal, path)
  local meter = job.settings.progress and progress.meter(NAME, counters, 0, 0) or nil
  if meter then meter.may_grow = true end
  local pool = new_pool(job, checkpoint, meter)
  local scheduler = pool.scheduler
  job.results, job.cause = drive(driver, pool)
  pool.is_closed = true
  scheduler:guard(scheduler.close)
  if checkpoint then checkpoint:sync() end
  if meter then meter:report(true) end
  if job.results and scheduler.unstarted > 0 then
    io.stderr:write(LEFT_UNDONE:format(scheduler.unstarted, pool.submitted))
  end
end

local function take_part(job, driver)
  if job.channel.rank == job.root then return lead(job, driver) end
  worker.work(job)
end

---@param comm mpilua.Comm
---@param driver fun(pool: mpilua.Pool): ...
---@param options? integer|mpilua.PoolOptions
---@return any ...
return function(comm, driver, options)
  local root, settings = step.open(comm, NAME, check_arguments, comm, driver, options)
  local channel <close> = internal.private(comm)
  local child <close> = helpers.isolate()
  local tickets <close> = helpers.counters(comm.size)
  local is_root = comm.rank == root
  local plan = comm:bcast({ settings, is_root and comm.size > 1 and tickets:publish() }, root)
  local are_near = comm:gather(not is_root and plan[2] and tickets:share(plan[2]), root)
  tickets:withdraw()
  local job = {
    channel = channel, root = root, settings = plan[1], child = child, tickets = tickets,
    are_near = are_near,
  }
  step.converse(comm, NAME, take_part, job, driver)
  internal.agree(comm, NAME, job.cause)
  if not job.results then return nil end
  return table.unpack(job.results, 2, job.results.n)
end
