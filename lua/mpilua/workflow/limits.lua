-- Time limits, and the words for how a process ended: what tasks and programs have in common.
local arguments = require "mpilua.arguments"
local helpers = require("mpilua.serial").internal

local limits = {}

---@param options { timeout: any, isolate: boolean? }
---@return string? cause
function limits.check(options)
  local timeout = options.timeout
  if timeout == nil then return nil end
  if not (math.type(timeout) and timeout > 0) then
    return "the option timeout must be seconds, more than 0, not " .. arguments.brief(timeout)
  end
  if options.isolate == false then return "the option timeout cannot go with isolate = false" end
  return nil
end

---@param status integer?
---@param signal integer?
---@param timeout number|false|nil the limit, if the process outlasted it
---@return string
function limits.ending(status, signal, timeout)
  if timeout then return ("timed out after %g s"):format(timeout) end
  if signal then return "was killed by " .. helpers.signal_text(signal) end
  return ("exited with status %d"):format(status)
end

return limits
