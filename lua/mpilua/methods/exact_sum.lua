local mpi = require "mpilua"
local agree = require("mpilua.internal").agree
local native = require("mpilua.serial").internal

---Each rank sums into a wide fixed-point number. Its words add as integers, in any order, and the
---only rounding comes last.
---@param comm mpilua.Comm
---@param numbers number|number[]|mpilua.Array
---@return number
return function(comm, numbers)
  local ok, words = pcall(native.exact_words, numbers)
  agree(comm, "exact_sum", not ok and tostring(words) or nil)
  return native.exact_round(comm:allreduce(words, mpi.SUM))
end
