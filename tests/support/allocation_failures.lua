-- Fails each allocation inside a collective in turn, on each of three ranks. That must be an error
-- on all ranks or a reported abort, and leak nothing.
local launch = require "tests.support.launch"
local scripted = require "tests.support.scripted"

-- Its arguments are the first and last place (a call and a rank), and the allocation to start with.
-- Before every attempt rank 0 writes down where it is, so that a job that aborts can be resumed.
local SCRIPT = [[
  local fail = require "failing_allocator"
  local small, large = mpi.zeros("int32", 3):fill(1), mpi.zeros("int32", 6000):fill(1)
  local record, text = { name = "x", { 1.5, small } }, ("x"):rep(20000)
  local function left(a) return a end
  local function each(value) return { value, value, value } end
  local calls = {
    { "bcast", record, 1 }, { "bcast", { text, large } }, { "gather", text, 2 },
    { "allgather", record }, { "scatter", each(large) }, { "alltoall", each(record) },
    { "exchange", { text, record } }, { "reduce", record, left, 1 }, { "allreduce", text, left },
    { "allreduce", { a = 1, b = small }, mpi.SUM }, { "allreduce", large, mpi.SUM },
    { "scan", { text }, left }, { "exscan", large, mpi.MAX },
    { "reduce_scatter", each(small), mpi.SUM }, { "gatherv", large }, { "allgatherv", small },
    { "scatterv", large }, { "alltoallv", each(large) },
  }

  -- Returns whether the call got as far as that allocation.
  local function attempt(call, wanted, culprit, nth)
    local method, value, second, third = world[call[1] ], table.unpack(call, 2, 4)
    -- Lua may need memory to enter a call, which is before mpilua can do anything.
    pcall(select, "#", world, value, second, third)
    fail(world.rank == culprit and nth or 0)
    local ok, result = pcall(method, world, value, second, third)
    local reached = fail(0)
    local verdict = ok or result
    expect.same(each(verdict), world:allgather(verdict), call[1])
    if ok then expect.same(wanted, result, call[1]) else expect.mentions(result, "memory") end
    return world:bcast(reached, culprit)
  end

  local function blocks_held()
    for _ = 1, 3 do collectgarbage() end
    return (select(2, fail(0)))
  end

  local last, nth = tonumber(arg[2]) or 3 * #calls - 1, tonumber(arg[3])
  local log = world.rank == 0 and assert(io.open("attempts", "a"))
  for at = tonumber(arg[1]), last do
    local call = calls[at // 3 + 1]
    local wanted = world[call[1] ](world, table.unpack(call, 2, 4))
    local first = nth
    repeat
      if log then log:write(at, " ", nth, "\n"):flush() end
      world:barrier()
      nth = nth + 1
    until not attempt(call, wanted, at % 3, nth - 1)
    -- Caches come and go, but a leak grows every time that all this is done again.
    local leaked = math.huge
    for _ = 1, 5 do
      local before = blocks_held()
      for again = first, nth do attempt(call, wanted, at % 3, again) end
      leaked = math.min(leaked, blocks_held() - before)
      if world:allreduce(leaked <= 0, mpi.LAND) then break end
    end
    assert(leaked <= 0, ("%s leaked %d blocks"):format(call[1], leaked))
    nth = 1
  end
]]

-- Goes through the places up to `last`, or all, and returns the number of attempts.
return function(last)
  local folder, library = launch.folder(), launch.build .. "/tests/failing_allocator.so"
  local place, nth = 0, 1
  while true do
    local job = scripted.run {
      ranks = 3, script = SCRIPT, cwd = folder, args = { place, last or "all", nth },
      program = { "env", "LD_PRELOAD=" .. library, "LUA_CPATH=" .. library, "MPILUA_HEAP=system",
        launch.binary },
    }
    local attempts = launch.read(folder .. "/attempts")
    if job.status == 0 then return #launch.lines(attempts) end
    assert(job.status == 1 and job.stderr:find("memory") and not job.stderr:find("traceback"),
           ("exit status %d\n%s"):format(job.status, job.stderr))
    place, nth = attempts:match("(%d+) (%d+)\n$")
    nth = tonumber(nth) + 1
  end
end
