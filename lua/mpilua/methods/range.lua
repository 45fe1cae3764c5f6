local internal = require "mpilua.internal"
local share = require "mpilua.share"

---@param comm mpilua.Comm
---@param n integer
return function(comm, n)
  internal.check(comm, "range")
  return share.range(comm.rank, comm.size, n)
end
