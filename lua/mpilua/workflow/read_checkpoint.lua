-- mpi.read_checkpoint. It takes no lock: a record that a job is just writing reads as a torn one.
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal
local Checkpoint = require "mpilua.workflow.checkpoint"
local Packer = require "mpilua.workflow.packer"

local CALLER = 3 -- past the C function that loads this one

local function read(path)
  local journal <close> = helpers.journal()
  local checkpoint, packer = Checkpoint.inspect(journal, path), Packer.new(false)
  local results, errors = {}, {}
  if not checkpoint then return results, errors end
  for name, offset in next, checkpoint.offsets do
    local ok, result = pcall(packer.restore, packer, checkpoint.records:result_at(offset))
    if ok then results[name] = result else errors[name] = arguments.cause(result) end
  end
  return results, errors
end

---@param path string
---@return table<integer|string, any> results
---@return table<integer|string, string> errors
return function(path)
  local cause = arguments.check("the checkpoint", path, "path")
  if cause then error(cause, CALLER) end
  local ok, results, errors = pcall(read, path)
  if not ok then error(("cannot read the checkpoint %s: %s"):format(path, results), CALLER) end
  return results, errors
end
