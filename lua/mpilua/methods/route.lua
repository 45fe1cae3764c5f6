-- comm:route plans the traffic, as the inspector of a sparse code does. It sorts the wanted rows,
-- drops repeats, and tells each owner once which of its rows to serve.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local route = require "mpilua.route"
local step = require "mpilua.workflow.step"

local NAME = "route"

local latest_id = 0

local function find_distinct(count, indices)
  local cause = arguments.check("the count", count, "count")
  if cause then error(cause, 0) end
  if type(indices) == "table" then indices = mpi.array("int64", indices) end
  if not mpi.isarray(indices) or not indices.dtype:find("int") then
    step.reject("the indices must be an array of an integer dtype, or a list", indices)
  end
  local wanted, inverse = indices:reshape(indices.size):unique()
  if #wanted < 1 << 31 then inverse = inverse:astype("int32") end -- less to read in each use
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
