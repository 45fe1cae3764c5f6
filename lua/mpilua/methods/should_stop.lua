local internal = require "mpilua.internal"
local mpi = require "mpilua"

local NAMES = { "USR1", "TERM" }

---@param comm mpilua.Comm
---@return string?
return function(comm)
  internal.check(comm, "should_stop")
  return NAMES[comm:allreduce(internal.stop_signal(), mpi.MAX)]
end
