-- Prints, as a Markdown table, the most messages and bytes that any rank sends in one call, on the
-- first 2, 4, 8, ... ranks of the job.
local mpi = require "mpilua"

local world = mpi.world
local record = { count = 1, total = 0.5, name = "rank" }
local large = mpi.zeros("float64", 1 << 20)

local function left(a) return a end

local calls = {
  { "allreduce of a float", function(comm) comm:allreduce(0.5, mpi.SUM) end },
  { "bcast of a record", function(comm) comm:bcast(record) end },
  { "scan of a record", function(comm) comm:scan(record, left) end },
  { "allgather of a record", function(comm) comm:allgather(record) end },
  { "exchange with a neighbor", function(comm)
    comm:exchange { [(comm.rank + 1) % comm.size + 1] = record }
  end },
  { "allreduce of 8 MiB", function(comm) comm:allreduce(large, mpi.SUM, { out = large }) end },
  { "bcast of 8 MiB", function(comm) comm:bcast(large, { out = large }) end },
}

local function traffic_of(call, comm)
  local before = mpi.stats()
  call(comm)
  local after = mpi.stats()
  local sent = { after.messages - before.messages, after.bytes - before.bytes }
  local messages, bytes = table.unpack(comm:allreduce(sent, mpi.MAX))
  if bytes < 1 << 20 then return ("%d / %d B"):format(messages, bytes) end
  return ("%d / %.1f MiB"):format(messages, bytes / 2 ^ 20)
end

local rows = { { "messages / bytes from the busiest rank" }, { "---" } }
for index, call in ipairs(calls) do rows[index + 2] = { call[1] } end

local size = 2
while size <= world.size do
  local comm <close> = world:split(world.rank < size and 0 or nil)
  table.insert(rows[1], size .. " ranks")
  table.insert(rows[2], "--:")
  for index, call in ipairs(comm and calls or {}) do
    table.insert(rows[index + 2], traffic_of(call[2], comm))
  end
  size = 2 * size
end

for _, row in ipairs(world.rank == 0 and rows or {}) do
  print("| " .. table.concat(row, " | ") .. " |")
end
