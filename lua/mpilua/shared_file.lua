-- One file that all ranks of a communicator read or write together.
local mpi = require "mpilua"
local agree = require("mpilua.internal").agree
local arguments = require "mpilua.arguments"
local native = require("mpilua.serial").internal

local shared_file = {}

---Opens the collective `name`: all ranks must give the same path, and none may have a `failure`.
---@param comm mpilua.Comm
---@param name string
---@param path any
---@param failure? string
function shared_file.agree(comm, name, path, failure)
  failure = arguments.check("the first argument", path, "path") or failure
  agree(comm, name, failure, nil, not failure and "path " .. path or nil)
end

---Strings and arrays that lie one after the other in a file, from the offset `at`. If `at` is an
---int64 array of offsets, there is one string or array, and an equal part of it lies at each.
---@class mpilua.FileRun
---@field at integer|mpilua.Array
---@field [integer] string|mpilua.Array

---Replaces the file by all ranks' runs, or raises on all and leaves it as it was.
---Rank 0 makes a temporary file, each rank writes its own runs, and rank 0 renames the whole.
---@param comm mpilua.Comm
---@param name string The collective to report a failure under.
---@param path string
---@param runs mpilua.FileRun[]
function shared_file.write_runs(comm, name, path, runs)
  ---@param cause? string
  local function check(cause)
    agree(comm, name, cause and ("cannot write %s: %s"):format(path, cause))
  end

  local begun, cause
  if comm.rank == 0 then begun, cause = native.replacement(path) end
  local replacement <close> = begun
  check(cause)
  local temporary = comm:bcast(replacement and replacement.temporary)
  check(#runs > 0 and select(2, native.write_runs(temporary, runs)) or nil)
  check(replacement and select(2, replacement:commit()))
end

---As `write_runs`, with every rank's pieces in rank order.
---@param comm mpilua.Comm
---@param name string
---@param path string
---@param pieces (string|mpilua.Array)[]
function shared_file.write_list(comm, name, path, pieces)
  local size = native.byte_size(pieces)
  local run = setmetatable({ at = comm:exscan(size, mpi.SUM) or 0 }, { __index = pieces })
  shared_file.write_runs(comm, name, path, size > 0 and { run } or {})
end

return shared_file
