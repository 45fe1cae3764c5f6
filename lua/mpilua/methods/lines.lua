local internal = require "mpilua.internal"
local share = require "mpilua.share"

---@param comm mpilua.Comm
---@param paths string|string[]
---@param options? mpilua.LinesOptions
return function(comm, paths, options)
  internal.check(comm, "lines")
  return share.lines(comm.rank, comm.size, paths, options)
end
