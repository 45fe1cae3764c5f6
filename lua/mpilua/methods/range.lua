local arguments = require "mpilua.arguments"
local serial = require "mpilua.serial"

local function step(last, previous)
  if previous < last then return previous + 1 end
  return nil
end

---@param comm mpilua.Comm
---@param n integer
return function(comm, n)
  if type(comm) ~= "userdata" and not (type(comm) == "table" and comm.rank) then
    error("range is a method: call it as comm:range(n)", 2)
  end
  local cause = arguments.check("n", n, "count")
  if cause then error(("range failed on rank %d: %s"):format(comm.rank, cause), 2) end
  local first, last = serial.partition(n, comm.size, comm.rank)
  return step, last, first - 1
end
