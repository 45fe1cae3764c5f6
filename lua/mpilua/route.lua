-- What a route does with the plan that comm:route has made: only rows travel, each of them once.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local native = require("mpilua.serial").internal
local step = require "mpilua.workflow.step"

local GET, PUT = "route:get", "route:put"

local route = {}

---Which run of some rows belongs to which rank, in rank order.
---@alias mpilua.RouteRuns { position: integer, first: integer, last: integer }[]

---@class (exact) mpilua.RoutePlan
---@field comm mpilua.Comm
---@field id integer the same on all ranks
---@field count integer the rows that this rank owns
---@field wanted integer how many distinct rows it wants
---@field inverse mpilua.Array for each index, which of those it is
---@field owners mpilua.RouteRuns of the distinct rows
---@field served mpilua.Array the owned rows that each rank wants
---@field readers mpilua.RouteRuns of those

---@type table<mpilua.Route, mpilua.RoutePlan>
local plans = setmetatable({}, { __mode = "k" })

---@param rows mpilua.Array
---@param runs mpilua.RouteRuns
---@return table<integer, mpilua.Array>
local function cut(rows, runs)
  local parts = {}
  for _, run in ipairs(runs) do parts[run.position] = rows:slice(run.first, run.last) end
  return parts
end

---@param parts table<integer, mpilua.Array>
---@param runs mpilua.RouteRuns
---@param model mpilua.Array gives its dtype and row shape if there are no parts
---@return mpilua.Array
function route.join(parts, runs, model)
  local ordered = { model:slice(1, 0) }
  for index, run in ipairs(runs) do ordered[index] = parts[run.position] end
  return #ordered == 1 and ordered[1] or mpi.concat(ordered)
end

---As comm:exchange, but what stays on this rank is not copied.
---@param comm mpilua.Comm
---@param parts table<integer, mpilua.Array>
function route.exchange(comm, parts)
  local own = parts[comm.rank + 1]
  parts[comm.rank + 1] = nil
  parts = comm:exchange(parts)
  parts[comm.rank + 1] = own
  return parts
end

---@param self any
---@param method string
---@return mpilua.RoutePlan
local function plan_of(self, method)
  return plans[self] or error(method .. " needs a route; write a colon before it, not a dot", 3)
end

---Returns what all ranks must agree on.
---@param plan mpilua.RoutePlan
---@param owned any
local function check_owned(plan, owned)
  if not mpi.isarray(owned) or #owned ~= plan.count then
    step.reject(("expected an array of this rank's %d rows"):format(plan.count), owned)
  end
  local row = table.concat({ "*", table.unpack(owned.shape, 2) }, ", ")
  return { detail = ("rows %s[%s] on route %d"):format(owned.dtype, row, plan.id) }
end

---@param plan mpilua.RoutePlan
local function serve(plan, owned, options)
  local terms = check_owned(plan, owned)
  local cause = arguments.check_options(options, { out = "any" })
  if cause then error(cause, 0) end
  return terms, cut(owned:take(plan.served), plan.readers)
end

---@param plan mpilua.RoutePlan
local function spread(plan, parts, owned, options)
  return route.join(parts, plan.owners, owned):take(plan.inverse, options)
end

local Route = {}

---@param owned mpilua.Array
---@param options? mpilua.OutOptions
---@return mpilua.Array
function Route:get(owned, options)
  local plan = plan_of(self, "get")
  local parts = route.exchange(plan.comm, step.open(plan.comm, GET, serve, plan, owned, options))
  return step.run(plan.comm, GET, spread, plan, parts, owned, options)
end

---@param owned mpilua.Array
---@param count integer
---@return mpilua.Array
local function new_rows(owned, count)
  return mpi.zeros(owned.dtype, count, table.unpack(owned.shape, 2))
end

---An elementwise operator has no identity, so each row starts as the first value for it.
---@param plan mpilua.RoutePlan
local function combine_from_first(plan, owned, values, op)
  owned:put({}, new_rows(owned, 0), op) -- so that an unsuitable operator's error names `owned`
  local count = plan.inverse.size
  local inverse, order = plan.inverse:reshape(count), mpi.sequence("int64", 1, count)
  local rows = new_rows(owned, count):put(order:reshape(plan.inverse.shape), values)
  local firsts = mpi.zeros("int64", plan.wanted):fill(count):put(inverse, order, mpi.MIN)
  local others = mpi.zeros("bool", count):fill(true):put(firsts, false)
  return rows:take(firsts):put(inverse:compress(others), rows:compress(others), op)
end

---Combines the values for each row, so that it crosses once.
---@param plan mpilua.RoutePlan
local function combine_locally(plan, owned, values, op)
  local terms = check_owned(plan, owned)
  if op ~= nil and not arguments.is_callable(op) then step.reject("op must be an operator", op) end
  terms.detail = terms.detail .. (op and " with " .. native.operator_name(op) or "")
  local identity = native.identity(op, owned.dtype)
  -- As a factor, 1 + 0i turns an infinite part into NaN.
  if op and (identity == nil or op == mpi.PROD and owned.dtype:find("complex")) then
    return terms, cut(combine_from_first(plan, owned, values, op), plan.owners), true
  end
  local rows = new_rows(owned, plan.wanted)
  if op == mpi.SUM then -- adding to -0.0 keeps the sign of a zero
    identity = owned.dtype:find("complex") and { -0.0, -0.0 } or -0.0
  end
  if op then rows:fill(identity) end
  return terms, cut(rows:put(plan.inverse, values, op), plan.owners)
end

---A function may raise on some ranks only, and so works on a copy.
---@param plan mpilua.RoutePlan
local function take_in(plan, parts, owned, op, may_raise)
  local rows = route.join(parts, plan.readers, owned)
  if not may_raise then return plan.served, rows, op end
  local touched, inverse = plan.served:unique()
  return touched, owned:take(touched):put(inverse, rows, op)
end

---@param owned mpilua.Array
---@param values mpilua.Array|table|mpilua.Element
---@param op? mpilua.Builtin|mpilua.Elementwise
---@return mpilua.Array owned
function Route:put(owned, values, op)
  local plan = plan_of(self, "put")
  local parts, may_raise = step.open(plan.comm, PUT, combine_locally, plan, owned, values, op)
  parts = route.exchange(plan.comm, parts)
  return owned:put(step.run(plan.comm, PUT, take_in, plan, parts, owned, op, may_raise))
end

local metatable = { __index = Route, __name = "mpilua.Route" }

---@param plan mpilua.RoutePlan
---@return mpilua.Route
function route.new(plan)
  local self = setmetatable({}, metatable) --[[@as mpilua.Route]]
  plans[self] = plan
  return self
end

return route
