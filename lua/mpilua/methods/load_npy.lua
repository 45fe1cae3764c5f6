local native = require("mpilua.serial").internal
local shared_file = require "mpilua.shared_file"
local step = require "mpilua.workflow.step"
local tiled_npy = require "mpilua.tiled_npy"

---The ranks must agree on what they found, since one path can name a different file on each node.
---@param comm mpilua.Comm
---@param path string
local function load_share(comm, path)
  local rows, first, shape, layout = native.load_npy_part(path, { comm.size }, { comm.rank })
  return { detail = "a file of " .. layout }, rows, first[1], shape[1]
end

---@param comm mpilua.Comm
---@param path string
---@param options? mpilua.TiledOptions
---@return mpilua.Array part
---@return integer|integer[] first
---@return integer|integer[] total
return function(comm, path, options)
  -- No tail calls: without this frame, the profile would count a second call.
  local part, first, total
  if tiled_npy.is_meant(options) then
    part, first, total = tiled_npy.load(comm --[[@as mpilua.Cart]], path, options --[[@as table]])
  else
    shared_file.agree(comm, "load_npy", path)
    part, first, total = step.open(comm, "load_npy", load_share, comm, path)
  end
  return part, first, total
end
