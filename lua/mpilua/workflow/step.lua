-- Local steps of a collective that is written in Lua, and how their failures are told.
local arguments = require "mpilua.arguments"
local internal = require "mpilua.internal"
local serial = require "mpilua.serial"

local step = {}

---Raises for a bad argument.
---@param demand string
---@param value any
function step.reject(demand, value)
  error(("%s, not %s"):format(demand, arguments.brief(value)), 0)
end

local function conclude(comm, name, ok, ...)
  internal.agree(comm, name, not ok and arguments.cause((...)) or nil)
  return ...
end

local function conclude_opening(comm, name, ok, terms, ...)
  if not ok then return conclude(comm, name, ok, terms) end
  internal.agree(comm, name, nil, terms.root, terms.detail)
  return ...
end

---The first step. As `run`, but the first result of `check` is not passed on: it is what the ranks
---must agree on.
---@param comm mpilua.Comm
---@param name string
---@param check fun(...): { root: integer?, detail: string? }, ...
---@param ... any
---@return any ...
function step.open(comm, name, check, ...)
  return conclude_opening(comm, name, internal.locally(comm, check, ...))
end

---Runs `f` and returns its results. If it raises on any rank, this raises on all.
---@param comm mpilua.Comm
---@param name string the collective's
---@param f function in it, a collective on `comm` is an error
---@param ... any the arguments of `f`
---@return any ...
function step.run(comm, name, f, ...)
  return conclude(comm, name, internal.locally(comm, f, ...))
end

---Runs `f`, in which the ranks send each other messages. If it raises on any rank, those that wait
---for a message are released, and this raises on all.
---@param comm mpilua.Comm
---@param name string the collective's
---@param f function in it, a collective on `comm` is an error
---@param ... any the arguments of `f`
function step.converse(comm, name, f, ...)
  local ok, err, rank = comm:try(function(...)
    local has_returned, raised = internal.locally(comm, f, ...)
    if not has_returned then error(raised, 0) end
  end, ...)
  if not ok then internal.agree(comm, name, rank == comm.rank and arguments.cause(err) or nil) end
end

---Runs the collective `f`, which sends `input` in some arrangement of its own, and returns its one
---result. A value that cannot be sent is named by its path in `input`, which the user knows.
---@param comm mpilua.Comm
---@param name string
---@param input any
---@param f function
---@param ... any the arguments of `f`
---@return any
function step.sending(comm, name, input, f, ...)
  local ok, result = pcall(f, ...)
  if ok then return result end
  if tostring(result):find("cannot serialize", 1, true) then
    step.run(comm, name, serial.copy, input)
  end
  error(result, 0)
end

return step
