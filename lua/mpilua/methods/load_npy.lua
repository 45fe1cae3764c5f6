local native = require("mpilua.serial").internal
local shared_file = require "mpilua.shared_file"
local step = require "mpilua.workflow.step"

---The ranks must agree on what they found, since one path can name a different file on each node.
---@param comm mpilua.Comm
---@param path string
local function load_share(comm, path)
  local rows, first, total, layout = native.load_npy_part(path, comm.size, comm.rank)
  return { detail = "a file of " .. layout }, rows, first, total
end

---@param comm mpilua.Comm
---@param path string
---@return mpilua.Array rows
---@return integer first
---@return integer total
return function(comm, path)
  shared_file.agree(comm, "load_npy", path)
  -- No tail call: without this frame, the profile would count a second call.
  local rows, first, total = step.open(comm, "load_npy", load_share, comm, path)
  return rows, first, total
end
