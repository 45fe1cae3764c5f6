-- The plain steps of a random program: collectives and messages, each with a model of its result.
-- A step gets a communicator, `draw(n)` for a number from 0 to n - 1 that is the same on all of
-- its ranks, and `check(wanted, got, label)`.
local mpi = require "mpilua"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local steps = {}

local function draw_values(draw)
  local make, base = samples.kinds[draw(#samples.kinds) + 1][2], draw(10000)
  return function(index) return make(base + index) end
end

local function draw_bytes(draw)
  return draw(({ 16, samples.opening_bytes // 2, 2 * samples.opening_bytes })[draw(3) + 1])
end

function steps.barrier(comm) comm:barrier() end

function steps.rooted(comm, draw, check)
  local make, root, choice = draw_values(draw), draw(comm.size), draw(3)
  if choice == 0 then
    check(make(root), comm:bcast(make(comm.rank), root), "bcast")
  elseif choice == 1 then
    local wanted = comm.rank == root and ranks.list(comm, make) or nil
    check(wanted, comm:gather(make(comm.rank), root), "gather")
  else
    check(make(comm.rank), comm:scatter(ranks.packed(comm, make), root), "scatter")
  end
end

function steps.allgather(comm, draw, check)
  local make = draw_values(draw)
  check(ranks.list(comm, make), comm:allgather(make(comm.rank)), "allgather")
end

function steps.alltoall(comm, draw, check)
  local make, sparse, gap = draw_values(draw), draw(2) == 0, draw(5) + 2
  local function entry(source, dest)
    if sparse and (source + 2 * dest) % gap > 0 then return nil end
    return make(source * comm.size + dest)
  end
  local list = ranks.list(comm, function(dest) return entry(comm.rank, dest) end)
  list.n = not sparse and comm.size or nil
  local name = sparse and "exchange" or "alltoall"
  check(ranks.list(comm, function(r) return entry(r, comm.rank) end), comm[name](comm, list), name)
end

local function concat(a, b) return a .. b end

function steps.reduction(comm, draw, check)
  local base, bytes, typed = draw(10000), draw_bytes(draw), draw(2) == 0
  local op = typed and mpi.SUM or concat
  local function make(rank)
    return typed and samples.array(base + rank, "int8", bytes) or samples.text(base + rank, bytes)
  end
  local name = ({ "reduce", "allreduce", "scan", "exscan", "reduce_scatter" })[draw(5) + 1]
  local root = name == "reduce" and draw(comm.size) or nil
  local last = ({ scan = comm.rank, exscan = comm.rank - 1 })[name] or comm.size - 1
  if root and root ~= comm.rank then last = -1 end
  local mine = make(comm.rank)
  local operand = name == "reduce_scatter" and ranks.list(comm, function() return mine end) or mine
  check(ranks.fold(last, make, op), comm[name](comm, operand, op, root), name)
end

function steps.ragged(comm, draw, check)
  local base, most, root = draw(10000), draw_bytes(draw) + 1, draw(comm.size)
  local function text(rank) return samples.text(base + rank, (base + rank * 7919) % most) end
  local texts = ranks.list(comm, text)
  local mine = mpi.frombytes("uint8", texts[comm.rank + 1])
  local joined, counts = comm:allgatherv(mine)
  check(table.concat(texts), joined:tobytes(), "allgatherv")
  check(mine, comm:scatterv(joined, { root = root, counts = counts }), "scatterv")
end

-- Starts a nonblocking collective, and returns its request and its result.
local function start(comm, draw)
  local make, base, bytes, root = draw_values(draw), draw(10000), draw_bytes(draw), draw(comm.size)
  local function text(rank) return samples.text(base + rank, bytes) end
  local function array(rank) return samples.array(base + rank, "int8", bytes) end
  local choice, last = draw(7), comm.size - 1
  if choice == 0 then return comm:ibcast(make(comm.rank), root), make(root) end
  if choice == 1 then return comm:iallgather(make(comm.rank)), ranks.list(comm, make) end
  if choice == 2 then return comm:iscatter(ranks.packed(comm, make), root), make(comm.rank) end
  if choice <= 4 then
    local call, upto = comm.iallreduce, last
    if choice == 3 then call, upto = comm.iscan, comm.rank end
    return call(comm, text(comm.rank), concat), ranks.fold(upto, text, concat)
  end
  if choice == 5 then
    return comm:iallreduce(array(comm.rank), mpi.SUM), ranks.fold(last, array, mpi.SUM)
  end
  local joined = ranks.fold(last, function(rank) return array(rank):tobytes() end, concat)
  return comm:iallgatherv(array(comm.rank)), mpi.frombytes("int8", joined)
end

-- More than are active at once. Each rank waits for some before it starts the next.
function steps.nonblocking(comm, draw, check)
  local requests, wanted = {}, {}
  for index = 1, draw(4) == 0 and 12 or 2 do
    requests[index], wanted[index] = start(comm, draw)
    if draw(2 * comm.size) == comm.rank then requests[index]:wait() end
  end
  check(wanted, mpi.waitall(requests), "nonblocking collectives")
end

function steps.ring(comm, draw, check)
  local make, distance, tag = draw_values(draw), draw(comm.size), draw(3)
  local source = (comm.rank - distance) % comm.size
  local options = { dest = (comm.rank + distance) % comm.size, source = source, tag = tag }
  check({ make(source), source, tag }, { comm:sendrecv(make(comm.rank), options) }, "sendrecv")
end

-- Some messages between random pairs. Those from one source must arrive in order.
function steps.messages(comm, draw, check)
  local tag, any_source, blocking = 3 + draw(1 << 20), draw(2) == 0, draw(2) == 0
  local sends, receives, queues = {}, {}, ranks.list(comm, function() return {} end)
  for _ = 1, 1 + draw(2 * comm.size) do
    local source, dest, make = draw(comm.size), draw(comm.size), draw_values(draw)
    local send = draw(4) == 0 and comm.issend or comm.isend
    if comm.rank == source then sends[#sends + 1] = send(comm, make(0), dest, tag) end
    if comm.rank == dest then
      table.insert(queues[source + 1], { make(0), source, tag })
      local pattern = any_source and { tag = tag } or { source = source }
      receives[#receives + 1] = blocking and pattern or comm:irecv(pattern)
    end
  end
  for _, receive in ipairs(receives) do
    local got = blocking and { comm:recv(receive) } or { receive:wait() }
    check(table.remove(queues[got[2] + 1], 1), got, "message")
  end
  mpi.waitall(sends)
end

-- A collective that fails on all ranks. Another error is one that releases this rank: pass it on.
function steps.failing_collective(comm, draw, check)
  local guilty, choice = comm.rank == draw(comm.size), draw(comm.size > 1 and 3 or 1)
  local padding = samples.text(1, draw_bytes(draw))
  local ok, message = pcall(function()
    if choice == 0 then
      comm:allgather { padding, planted = guilty and coroutine.create(print) }
    elseif choice == 1 then
      comm:allreduce({ padding, guilty }, function(a, b)
        assert(not (a[2] or b[2]), "planted")
        return a
      end)
    else
      comm[guilty and "gather" or "bcast"](comm, padding)
    end
  end)
  check(false, ok, "success of a failing collective")
  if not ok and not message:find(choice == 2 and "called gather" or "planted") then
    error(message, 0)
  end
end

return { plain = steps, start = start }
