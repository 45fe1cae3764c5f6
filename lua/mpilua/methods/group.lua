local group = require "mpilua.group"
local internal = require "mpilua.internal"

---@param comm mpilua.Comm
---@return mpilua.Group
return function(comm)
  return group.new(internal.members(comm, "group"))
end
