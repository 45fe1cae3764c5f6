-- mpilua --busted: every rank runs busted in step, and all of them learn each verdict, so that they
-- skip and count the same tests. Only rank 0 reports.
local mpi = require "mpilua"
local world = mpi.world

---@class mpilua.host.Verdict
---@field status "failure"|"error"|"pending"
---@field message string
---@field trace table

---@param busted table
---@param descriptor string the kind of block that raised
---@param element table
---@param raised any
---@return mpilua.host.Verdict
local function judge(busted, descriptor, element, raised)
  local kind = rawget(debug.getmetatable(raised) or {}, "__type")
  local is_verdict = kind == "pending" or kind == "failure" and descriptor == "it"
  -- Levels 2 and 3 are this function and the message handler.
  local trace = busted.getTrace(element, 4, raised)
  local message = busted.rewriteMessage(element, raised, trace)
  trace.message = message
  return { status = is_verdict and kind or "error", message = message, trace = trace }
end

---Ranks that went on with different tests would no longer be in step.
---@param children table[]
local function check_same_tests(children)
  local own = {}
  for i, child in ipairs(children) do
    own[i] = child.name and ("%s '%s'"):format(child.descriptor, child.name) or child.descriptor
  end
  local first = world:bcast(own)
  for i = 1, math.max(#own, #first) do
    if own[i] ~= first[i] then
      error(("every rank must define the same tests in the same order, but this one has %s where "
        .. "rank 0 has %s"):format(own[i] or "nothing", first[i] or "nothing"), 0)
    end
  end
end

---@param verdicts (mpilua.host.Verdict|false)[]
---@param rank integer
---@return mpilua.host.Verdict
local function attribute(verdicts, rank)
  local verdict = verdicts[rank + 1] --[[@as mpilua.host.Verdict]]
  for _, other in ipairs(verdicts) do
    if not other or other.message ~= verdict.message then
      verdict.message = ("rank %d: %s"):format(rank, verdict.message)
      break
    end
  end
  return verdict
end

---Runs a test, a hook or the body of a block.
---@param busted table
---@param descriptor string
---@param run function
---@param element table
---@return mpilua.host.Verdict? verdict the same on all ranks; nil for success
local function run_everywhere(busted, descriptor, run, element)
  local own ---@type mpilua.host.Verdict?
  local function note(raised)
    own = judge(busted, descriptor, element, raised)
    return raised
  end
  local passed, cause, failed_rank = world:try(function()
    local returned, raised = xpcall(run, note)
    -- As a failure, `pending` on one rank would hide a real one on a higher rank.
    if not returned and not (own and own.status == "pending") then error(raised, 0) end
    if descriptor == "file" or descriptor == "describe" then
      check_same_tests(busted.context.children(element))
    end
  end)
  if world.rank == failed_rank and (not own or own.status == "pending") then
    own = { status = "error", message = tostring(cause), trace = {} }
  end
  local verdicts = world:allgather(own or false)
  if not passed then return attribute(verdicts, failed_rank) end
  for i, verdict in ipairs(verdicts) do
    if verdict then return attribute(verdicts, i - 1) end
  end
end

local function nothing() end

---All of a spec's code goes through `busted.safe`, as does busted's own, which is left alone.
---@param busted table
local function run_in_step(busted)
  local safe = busted.safe
  function busted.safe(descriptor, run, element)
    if run ~= element.run and descriptor ~= "finally" then return safe(descriptor, run, element) end
    -- A rank may fail before it reaches the call of `finally` that the others make.
    if descriptor == "it" then element.env.finally(nothing) end
    busted.context.push(element)
    local verdict = run_everywhere(busted, descriptor, run, element)
    if verdict then
      busted.publish({ verdict.status, element.descriptor }, element,
        busted.context.parent(element), verdict.message, verdict.trace)
    end
    busted.context.pop()
    return busted.status(verdict and verdict.status or "success")
  end
  -- No rank may end the job with a failing status before the report is out.
  busted.subscribe({ "exit" }, function()
    io.stdout:flush()
    world:barrier()
    return nil, true
  end)
end

---Specs have a table of busted's for their globals. A function that a spec sends must find the
---receiver's, rather than take all of busted along.
---@param busted table
local function register_environment(busted)
  local function get_environment() return _ENV end
  busted.wrap(get_environment)
  mpi.register("busted.environment", get_environment())
end

local function share_seeds()
  local utils = require "busted.utils"
  local urandom = utils.urandom
  utils.urandom = function() return world:bcast(urandom() or os.time()) end
end

---Leaves the report, the help, lists of tests and complaints about the command line to rank 0.
---@param runner function
local function silence(runner)
  local quiet = setmetatable({ print = nothing }, { __index = _G })
  local nowhere = { write = nothing }
  quiet.io = setmetatable({ stdout = nowhere, stderr = nowhere }, { __index = io })
  local setfenv = require("busted.compatibility").setfenv
  setfenv(runner, quiet)
  setfenv(require "busted.modules.filter_loader", quiet)
  package.loaded["busted.modules.output_handler_loader"] = function()
    -- What goes wrong from here on may be this rank's alone.
    return function() quiet.io = nil end
  end
end

return function()
  local found, runner = pcall(require, "busted.runner")
  if not found then
    error("--busted needs busted for Lua 5.4 (on Debian, the package lua-busted): " .. runner, 0)
  end
  local new_core = require "busted.core"
  package.loaded["busted.core"] = function()
    local busted = new_core()
    register_environment(busted)
    run_in_step(busted)
    return busted
  end
  share_seeds()
  if world.rank > 0 then silence(runner) end
  runner { standalone = false }
end
