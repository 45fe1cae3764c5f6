local mpi = require "mpilua"
local native = require("mpilua.serial").internal
local shared_file = require "mpilua.shared_file"
local step = require "mpilua.workflow.step"
local tiled_npy = require "mpilua.tiled_npy"

---The layout of the rows of some ranks, and the rank that it was taken from.
---@class mpilua.JoinedLayout
---@field dtype mpilua.Dtype
---@field shape integer[]
---@field rank integer

---The first rank that has rows decides, or else the first rank.
---@param left mpilua.JoinedLayout
---@param right mpilua.JoinedLayout
---@return mpilua.JoinedLayout
local function join(left, right)
  if left.shape[1] == 0 and right.shape[1] > 0 then return right end
  left.shape[1] = left.shape[1] + right.shape[1]
  if left.shape[1] < 0 then error("the number of rows overflows", 0) end
  return left
end

---@param layout mpilua.JoinedLayout|mpilua.Array
---@return string
local function describe_rows(layout)
  local shape = { "n", table.unpack(layout.shape, 2) }
  return ("%s[%s]"):format(layout.dtype, table.concat(shape, ", "))
end

---@param rows mpilua.Array
---@param whole mpilua.JoinedLayout
---@return string
local function make_header(rows, whole)
  local mine, theirs = describe_rows(rows), describe_rows(whole)
  if #rows > 0 and mine ~= theirs then
    error(("its rows, %s, do not join rank %d's, %s"):format(mine, whole.rank, theirs), 0)
  end
  return native.npy_header(whole.dtype, whole.shape)
end

---@param comm mpilua.Comm
---@param path string
---@param rows mpilua.Array
---@param options? mpilua.TiledOptions
return function(comm, path, rows, options)
  if tiled_npy.is_meant(options) then
    tiled_npy.save(comm --[[@as mpilua.Cart]], path, rows, options --[[@as table]])
    return
  end
  local failure = not mpi.isarray(rows) and "expected an array, got " .. type(rows) or nil
  shared_file.agree(comm, "save_npy", path, failure)
  local whole = comm:allreduce({ dtype = rows.dtype, shape = rows.shape, rank = comm.rank }, join)
  local header = step.run(comm, "save_npy", make_header, rows, whole)
  shared_file.write_list(comm, "save_npy", path, { comm.rank == 0 and header or "", rows })
end
