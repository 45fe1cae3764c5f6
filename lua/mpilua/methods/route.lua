-- comm:route plans the traffic, as the inspector of a sparse code does. It sorts the wanted rows,
-- drops repeats, and tells each owner once which of its rows to serve.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local route = require "mpilua.route"
local step = require "mpilua.workflow.step"

local NAME = "route"
local INT32_MAX = (1 << 31) - 1

local latest_id = 0

---As `unique`, but the inverse is int32 where it can be, which is less to read in each use. If no
---index exceeds their number, marking them in a table is quicker, and makes no int64 inverse.
---@param indices mpilua.Array of one axis
---@return mpilua.Array wanted
---@return mpilua.Array inverse
local function drop_repeats(indices)
  local most = #indices > 0 and indices:min() >= 1 and indices:max() or 0
  if most < 1 or most > math.min(#indices, INT32_MAX) then
    local wanted, inverse = indices:unique()
    if indices.dtype == "uint64" and #wanted > 0 and wanted[#wanted] < 0 then
      error("an index of 2^63 or more is outside the rows of all ranks", 0)
    end
    return wanted:astype("int64"), #wanted <= INT32_MAX and inverse:astype("int32") or inverse
  end
  local wanted = mpi.zeros("bool", most):put(indices, true):nonzero()
  local places = mpi.zeros("int32", most):put(wanted, mpi.sequence("int32", 1, #wanted))
  return wanted, places:take(indices)
end

local function find_distinct(count, indices)
  local cause = arguments.check("the count", count, "count")
  if cause then error(cause, 0) end
  if type(indices) == "table" then indices = mpi.array("int64", indices) end
  if not mpi.isarray(indices) or not indices.dtype:find("int") then
    step.reject("the indices must be an array of an integer dtype, or a list", indices)
  end
  local wanted, inverse = drop_repeats(indices:reshape(indices.size))
  return {}, wanted, inverse:reshape(indices.shape)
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
  return readers, route.join(requests, readers, mpi.zeros("int64", 0))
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
  local readers, served = step.run(comm, NAME, find_readers, route.exchange(comm, requests))
  return route.new { comm = comm, id = latest_id, count = count, wanted = #wanted,
    inverse = inverse, owners = owners, served = served, readers = readers }
end
