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

---Replaces the file by every rank's pieces in rank order, or raises on all and leaves it as it was.
---Rank 0 makes a temporary file, each rank writes its own part, and rank 0 renames the whole.
---@param comm mpilua.Comm
---@param name string The collective to report a failure under.
---@param path string
---@param ... string|mpilua.Array
function shared_file.write(comm, name, path, ...)
  ---@param cause? string
  local function check(cause)
    agree(comm, name, cause and ("cannot write %s: %s"):format(path, cause))
  end

  local size = 0
  for _, piece in ipairs { ... } do size = size + native.byte_size(piece) end
  local offset = comm:exscan(size, mpi.SUM) or 0

  local begun, cause
  if comm.rank == 0 then begun, cause = native.replacement(path) end
  local replacement <close> = begun
  check(cause)
  local temporary = comm:bcast(replacement and replacement.temporary)
  check(size > 0 and select(2, native.write_at(temporary, offset, ...)) or nil)
  check(replacement and select(2, replacement:commit()))
end

return shared_file
