-- comm:write_csv. Each rank formats its own rows, and writes them into the shared file.
local csv_options = require "mpilua.csv.options"
local format = require "mpilua.csv.format"
local shared_file = require "mpilua.shared_file"
local step = require "mpilua.workflow.step"

local NAME = "write_csv"

local function make_text(comm, rows, given)
  local options = csv_options.for_writing(given)
  local digest = csv_options.digest {
    options.separator, tostring(options.verbatim), table.concat(options.columns, "\0"),
  }
  return { detail = "columns and options with the digest " .. digest },
    format.pieces(rows, options, comm.rank == 0)
end

---@param comm mpilua.Comm
---@param path string
---@param rows table[]
---@param options mpilua.WriteCsvOptions
return function(comm, path, rows, options)
  shared_file.agree(comm, NAME, path)
  shared_file.write_list(comm, NAME, path, step.open(comm, NAME, make_text, comm, rows, options))
end
