-- How the root tells of a task that has failed, for comm:map and comm:pool alike.
local arguments = require "mpilua.arguments"

local failure = {}

---The failure of a task whose result reached the root, but cannot be rebuilt there.
---@param err any
---@return mpilua.Failure
function failure.of_result(err)
  return { cause = "its result cannot be rebuilt: " .. arguments.cause(err), attempts = 1 }
end

---The value that the task raised; its text if there is none, or if it cannot travel.
---@param failed mpilua.Failure
---@param packer mpilua.Packer
---@return any
function failure.value(failed, packer)
  if not failed.has_error then return failed.cause end
  local ok, value = pcall(packer.unpack, packer, failed.error)
  if ok then return value end
  return failed.cause
end

---The lines that follow the cause in a message, each behind a line break.
---@param failed mpilua.Failure
---@return string
function failure.background(failed)
  local attempts = failed.attempts > 1
    and ("\nthat was the last of %d attempts"):format(failed.attempts)
  local frames = failed.traceback and failed.traceback:match("\n.*")
  return (attempts or "") .. (frames and "\nthe task's traceback:" .. frames or "")
end

return failure
