-- comm:csv in one process, which plays every rank.
local read = require "mpilua.csv.read"

local csv = {}

-- Calls `f(row, path, offset, rank)` for each row of each rank, in rank order.
function csv.each(size, paths, options, f)
  local plans, before = {}, nil
  for rank = 0, size - 1 do plans[rank] = read.plan(rank, size, paths, options) end
  for rank = 0, size - 1 do
    for row, path, offset in read.rows(plans[rank], before) do f(row, path, offset, rank) end
    before = before and read.compose(before, plans[rank].effect) or plans[rank].effect
  end
end

function csv.rows(size, paths, options)
  local rows = {}
  csv.each(size, paths, options, function(row) rows[#rows + 1] = row end)
  return rows
end

return csv
