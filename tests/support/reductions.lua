-- Runs every reducing collective against a serial answer.
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"

local reductions = {}

-- `make(rank)` is a rank's operand, and `upto(last)` the reduction of the ranks 0 to `last`.
-- `reduce` is tried at every root of `ranks.roots`, unless `root` is given.
function reductions.check(comm, op, make, upto, root)
  local mine, total = make(comm.rank), upto(comm.size - 1)
  local first, last = ranks.roots(comm)
  for at = root or first, root or last do
    expect.same(ranks.only(comm, at, total), comm:reduce(mine, op, at), "reduce")
  end
  expect.same(total, comm:allreduce(mine, op), "allreduce")
  expect.same(upto(comm.rank), comm:scan(mine, op), "scan")
  local below = nil
  if comm.rank > 0 then below = upto(comm.rank - 1) end
  expect.same(below, comm:exscan(mine, op), "exscan")
  local list = ranks.packed(comm, function() return mine end)
  expect.same(total, comm:reduce_scatter(list, op), "reduce_scatter")
  expect.same(make(comm.rank), mine, "input")
end

-- The same, where the answer is a fold with `serial_op`.
function reductions.check_fold(comm, op, make, serial_op, root)
  reductions.check(comm, op, make, function(last)
    return ranks.fold(last, make, serial_op)
  end, root)
end

return reductions
