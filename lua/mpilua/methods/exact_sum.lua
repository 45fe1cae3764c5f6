local mpi = require "mpilua"
local native = require("mpilua.serial").internal
local step = require "mpilua.workflow.step"

---Each rank sums into a wide fixed-point number. Its words add as integers, in any order, and the
---only rounding comes last.
---@param comm mpilua.Comm
---@param numbers number|number[]|mpilua.Array
---@param extra? any
---@return number
return function(comm, numbers, extra)
  if extra ~= nil then
    native.warn_dropped(extra, "exact_sum", "it sums all elements of one value")
  end
  local words = step.run(comm, "exact_sum", native.exact_words, numbers)
  return native.exact_round(comm:allreduce(words, mpi.SUM))
end
