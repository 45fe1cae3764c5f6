local internal = require "mpilua.internal"
local native = require("mpilua.serial").internal
local share = require "mpilua.share"

---@param comm mpilua.Comm
---@param n integer
---@param extra any
return function(comm, n, extra)
  internal.check(comm, "range")
  if extra ~= nil then
    native.warn_dropped(extra, "range", "it shares out 1 to n, so give a count and add the offset")
  end
  return share.range(comm.rank, comm.size, n)
end
