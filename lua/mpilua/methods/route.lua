-- comm:route, the inspector and executor of sparse codes. The plan sorts the wanted rows, drops
-- repeats, and tells each owner once which of its rows to serve. After that only rows travel.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local native = require("mpilua.serial").internal
local step = require "mpilua.workflow.step"

local NAME = "route"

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
local latest_id = 0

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
local function join(parts, runs, model)
  local ordered = { model:slice(1, 0) }
  for index, run in ipairs(runs) do ordered[index] = parts[run.position] end
  return #ordered == 1 and ordered[1] or mpi.concat(ordered)
end

---As comm:exchange, but what stays on this rank is not copied.
---@param comm mpilua.Comm
---@param parts table<integer, mpilua.Array>
local function exchange(comm, parts)
  local own = parts[comm.rank + 1]
  parts[comm.rank + 1] = nil
  parts = comm:exchange(parts)
  parts[comm.rank + 1] = own
  return parts
end

---@param route any
---@param method string
---@return mpilua.RoutePlan
local function plan_of(route, method)
  return plans[route] or error(method .. " needs a route; write a colon before it, not a dot", 3)
end

---Returns what all ranks must agree on.
---@param plan mpilua.RoutePlan
---@param method string
---@param owned any
local function check_owned(plan, method, owned)
  if not mpi.isarray(owned) or #owned ~= plan.count then
    step.reject(("%s needs an array of this rank's %d rows"):format(method, plan.count), owned)
  end
  local row = table.concat({ "*", table.unpack(owned.shape, 2) }, ", ")
  return { detail = ("%s of %s[%s] on route %d"):format(method, owned.dtype, row, plan.id) }
end

---@param plan mpilua.RoutePlan
local function serve(plan, owned, options)
  local terms = check_owned(plan, "get", owned)
  local cause = arguments.check_options(options, { out = "any" })
  if cause then error(cause, 0) end
  return terms, cut(owned:take(plan.served), plan.readers)
end

---@param plan mpilua.RoutePlan
local function spread(plan, parts, owned, options)
  return join(parts, plan.owners, owned):take(plan.inverse, options)
end

local Route = {}

---@param owned mpilua.Array
---@param options? mpilua.OutOptions
---@return mpilua.Array
function Route:get(owned, options)
  local plan = plan_of(self, "get")
  local parts = exchange(plan.comm, step.open(plan.comm, NAME, serve, plan, owned, options))
  -- No tail call: errors and the profile take the method's name from this frame.
  local rows = step.run(plan.comm, NAME, spread, plan, parts, owned, options)
  return rows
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
  local terms = check_owned(plan, "put", owned)
  if op ~= nil and not arguments.is_callable(op) then step.reject("op must be an operator", op) end
  terms.detail = terms.detail .. (op and " with " .. native.operator_name(op) or "")
  local identity = native.identity(op, owned.dtype)
  if op and identity == nil then
    return terms, cut(combine_from_first(plan, owned, values, op), plan.owners), true
  end
  local rows = new_rows(owned, plan.wanted)
  if op and op ~= mpi.SUM then rows:fill(identity) end
  return terms, cut(rows:put(plan.inverse, values, op), plan.owners)
end

---A function may raise on some ranks only, and so works on a copy.
---@param plan mpilua.RoutePlan
local function take_in(plan, parts, owned, op, may_raise)
  local rows = join(parts, plan.readers, owned)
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
  local parts, may_raise = step.open(plan.comm, NAME, combine_locally, plan, owned, values, op)
  parts = exchange(plan.comm, parts)
  return owned:put(step.run(plan.comm, NAME, take_in, plan, parts, owned, op, may_raise))
end

local metatable = { __index = Route, __name = "mpilua.Route" }

local function find_distinct(count, indices)
  local cause = arguments.check("the count", count, "count")
  if cause then error(cause, 0) end
  if type(indices) == "table" then indices = mpi.array("int64", indices) end
  if not mpi.isarray(indices) or not indices.dtype:find("int") then
    step.reject("the indices must be an array of an integer dtype, or a list", indices)
  end
  local wanted, inverse = indices:reshape(indices.size):unique()
  return {}, wanted:astype("int64"), inverse:reshape(indices.shape)
end

---Returns the owners' runs of the sorted rows, and for each owner their indices in its own array.
---@param wanted mpilua.Array
---@param counts mpilua.Array
local function find_owners(wanted, counts)
  local before = mpi.offsets(counts)
  local total = before[#before]
  if #wanted > 0 and (wanted[1] < 1 or wanted[#wanted] > total) then
    local index = wanted[1] < 1 and wanted[1] or wanted[#wanted]
    error(("index %d is outside the %d rows of all ranks%s")
      :format(index, total, index == 0 and "; indices count from 1" or ""), 0)
  end
  local starts = (wanted - 1):searchsorted(before):totable()
  local owners, requests = {}, {}
  for position = 1, #counts do
    local first, last = starts[position], starts[position + 1] - 1
    if first <= last then
      owners[#owners + 1] = { position = position, first = first, last = last }
      requests[position] = wanted:slice(first, last) - before[position]
    end
  end
  return owners, requests
end

---@param requests table<integer, mpilua.Array>
local function find_readers(requests)
  local readers, last = {}, 0
  for position in pairs(requests) do readers[#readers + 1] = { position = position } end
  table.sort(readers, function(a, b) return a.position < b.position end)
  for _, run in ipairs(readers) do
    run.first, run.last = last + 1, last + #requests[run.position]
    last = run.last
  end
  return readers, join(requests, readers, mpi.zeros("int64", 0))
end

---@param comm mpilua.Comm
---@param count integer
---@param indices mpilua.Indices
---@return mpilua.Route
return function(comm, count, indices)
  local wanted, inverse = step.open(comm, NAME, find_distinct, count, indices)
  latest_id = comm:allreduce(latest_id, mpi.MAX) + 1
  local counts = comm:allgatherv(mpi.zeros("int64", 1):fill(count))
  local owners, requests = step.run(comm, NAME, find_owners, wanted, counts)
  local readers, served = step.run(comm, NAME, find_readers, exchange(comm, requests))
  local route = setmetatable({}, metatable) --[[@as mpilua.Route]]
  plans[route] = { comm = comm, id = latest_id, count = count, wanted = #wanted, inverse = inverse,
    owners = owners, served = served, readers = readers }
  return route
end
