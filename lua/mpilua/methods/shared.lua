local native = require("mpilua.serial").internal
local step = require "mpilua.workflow.step"

local NAME = "shared"

local function check(...)
  return { detail = native.shared_layout(...) }
end

---@param host mpilua.Comm
local function create_on_first(host, ...)
  if host.rank == 0 then return native.shared_create(...) end
end

---The first rank of each host makes the memory, and holds it open until all have mapped it.
---@param comm mpilua.Comm
---@param dtype mpilua.Dtype
---@param ... integer|integer[]
---@return mpilua.Array
return function(comm, dtype, ...)
  step.open(comm, NAME, check, dtype, ...)
  local host <close> = comm:split_shared()
  local memory <close>, path, inode = step.run(comm, NAME, create_on_first, host, dtype, ...)
  local address = host:bcast(memory and { path, inode })
  return step.run(comm, NAME, native.shared_attach, address[1], address[2], dtype, ...)
end
