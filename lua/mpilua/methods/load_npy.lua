local agree = require("mpilua.internal").agree
local native = require("mpilua.serial").internal
local shared_file = require "mpilua.shared_file"

---@param comm mpilua.Comm
---@param path string
---@return mpilua.Array rows
---@return integer first
---@return integer total
return function(comm, path)
  shared_file.agree(comm, "load_npy", path)
  local ok, rows, first, total, layout = pcall(native.load_npy_part, path, comm.size, comm.rank)
  -- One path can name different files on different nodes.
  local detail = ok and "a file of " .. layout or nil
  agree(comm, "load_npy", not ok and tostring(rows) or nil, nil, detail)
  return rows, first, total
end
