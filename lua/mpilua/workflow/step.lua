-- Local steps of a collective that is written in Lua, and how their failures are told.
local arguments = require "mpilua.arguments"
local internal = require "mpilua.internal"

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
  return conclude_opening(comm, name, pcall(check, ...))
end

---Runs `f` and returns its results. If it raises on any rank, this raises on all.
---@param comm mpilua.Comm
---@param name string the collective's
---@param f function calls no collective
---@param ... any the arguments of `f`
---@return any ...
function step.run(comm, name, f, ...)
  return conclude(comm, name, pcall(f, ...))
end

return step
