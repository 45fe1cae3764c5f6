local scripted = require "tests.support.scripted"

-- Runs the script with that many GiB a rank. N is past 2^31; HALF is not, but twice it is.
local function moves(name, ranks, gibibytes, script, bulk)
  it(name, function()
    scripted.succeed {
      ranks = ranks, memory = gibibytes * 1024, timeout = 600,
      env = { MPILUA_SEGMENT_BYTES = false, MPILUA_BULK = bulk or false },
      script = 'local huge = require "tests.support.huge" local N, rank = huge.BYTES, world.rank '
        .. "local HALF = N // 2 + 1 " .. script,
    }
  end)
end

-- A Lua string cannot be filled in place, so receiving one takes twice its size for a moment.
for kind, gibibytes in pairs { array = 5, text = 7 } do
  describe("one " .. kind .. " past 2^31 bytes goes through", function()
    local function moves_one(name, script)
      moves(name, 2, gibibytes,
            ("local mine = huge.%s(rank + 1, rank == 1 and N or 5) "):format(kind) .. script)
    end

    moves_one("bcast", "huge.check(world:bcast(mine, 1), 2, N)")
    moves_one("bcast, inside a table", "huge.check(world:bcast({ data = mine }, 1).data, 2, N)")
    moves_one("gather", [[
      local list = world:gather(mine)
      if rank == 0 then huge.check(list[2], 2, N) end
    ]])
    moves_one("allgather", "huge.check(world:allgather(mine)[2], 2, N)")
    moves_one("scatter", [[
      local got = world:scatter({ mine, "small" }, 1)
      if rank == 0 then huge.check(got, 2, N) end
    ]])
    for _, name in ipairs { "alltoall", "exchange" } do
      moves_one(name, "local list = world:" .. name .. [[{ mine, "small" }
        if rank == 0 then huge.check(list[2], 2, N) end
      ]])
    end
    moves_one("send and recv", [[
      if rank == 1 then world:send(mine, 0) else huge.check(world:recv(), 2, N) end
    ]])
    moves_one("allreduce with a Lua operator", [[
      huge.check(world:allreduce(mine, function(_, b) return b end), 2, N)
    ]])
    moves_one("scan and exscan with a Lua operator", [[
      local reversed = world:split(0, -rank)
      huge.check(reversed:scan(mine, function(a) return a end), 2, N)
      collectgarbage()
      local below = reversed:exscan(mine, function(a) return a end)
      if rank == 0 then huge.check(below, 2, N) end
    ]])
    moves_one("reduce_scatter with a Lua operator", [[
      local got = world:reduce_scatter({ mine, "small" }, function(_, b) return b end)
      if rank == 0 then huge.check(got, 2, N) end
    ]])
  end)

  describe("a total of smaller " .. kind .. "s past 2^31 bytes goes through", function()
    local function moves_total(name, script)
      moves(name, 3, gibibytes,
            ("local mine = huge.%s(rank + 1, rank > 0 and HALF or 5) "):format(kind) .. script)
    end

    moves_total("gather", [[
      local list = world:gather(mine)
      for i = 2, rank == 0 and 3 or 0 do huge.check(list[i], i, HALF) end
    ]])
    moves_total("allgather", [[
      local list = world:allgather(mine)
      for i = 2, 3 do huge.check(list[i], i, HALF) end
    ]])
    moves_total("scatter", [[
      local got = world:scatter({ mine, "small", mine }, 1)
      if rank ~= 1 then huge.check(got, 2, HALF) end
    ]])
    moves_total("alltoall", [[
      local list = world:alltoall { mine, 1, 2 }
      for i = 2, rank == 0 and 3 or 0 do huge.check(list[i], i, HALF) end
    ]])
  end)
end

describe("with out, past 2^31 bytes and within 64 MiB of the input and output:", function()
  moves("bcast", 3, 3, [[
    if rank == 1 then
      world:bcast(huge.array(2, N), 1)
    else
      huge.check(huge.into(N, function(out) world:bcast(nil, { root = 1, out = out }) end), 2, N)
    end
  ]])

  for name, check in pairs {
    reduce = "if rank == 0 then huge.check(out, 3, N, 2) end",
    allreduce = "huge.check(out, 3, N, 2)",
    scan = "huge.check(out, 2 * rank + 1, N, rank + 1)",
    exscan = "if rank == 1 then huge.check(out, 1, N) end",
  } do
    moves(name, 2, 5, ([[
      local mine = huge.array(rank + 1, N)
      local out = huge.into(N, function(out) world:%s(mine, mpi.SUM, { out = out }) end)
    ]]):format(name) .. check)
  end

  for _, bulk in ipairs { false, "mpi" } do
    moves("allreduce in place, with MPILUA_BULK " .. (bulk or "unset"), 3, 3, [[
      local mine = huge.array(rank + 1, N)
      huge.into(0, function() world:allreduce(mine, mpi.SUM, { out = mine }) end)
      huge.check(mine, 6, N, 3)
    ]], bulk)
  end

  moves("recv", 2, 3, [[
    if rank == 1 then return world:send(huge.array(2, N), 0) end
    huge.check(huge.into(N, function(out) world:recv { out = out } end), 2, N)
  ]])

  -- The last rank's rows start past 2^31 in both.
  for _, counts in ipairs { "{ 0, N, 5 }", "{ HALF, HALF, 5 }" } do
    local function moves_rows(name, script)
      moves(name .. " of " .. counts, 3, 5, "local counts = " .. counts .. [[
        local offsets, mine = mpi.offsets(counts), huge.array(rank + 1, counts[rank + 1])
        local function check_joined(joined)
          for i = 1, 3 do huge.check(joined:slice(offsets[i] + 1, offsets[i + 1]), i, counts[i]) end
        end
      ]] .. script)
    end

    moves_rows("gatherv and scatterv", [[
      local joined = huge.into(rank == 2 and offsets[4] or 0, function(out)
        world:gatherv(mine, { root = 2, out = out })
      end)
      if rank == 2 then check_joined(joined) end
      mine:fill(0)
      huge.into(0, function() world:scatterv(joined, { root = 2, counts = counts, out = mine }) end)
      huge.check(mine, rank + 1, counts[rank + 1])
    ]])
    moves_rows("allgatherv", [[
      check_joined(huge.into(offsets[4], function(out) world:allgatherv(mine, { out = out }) end))
    ]])
    moves_rows("alltoallv, there and back,", [[
      local joined = huge.into(rank == 2 and offsets[4] or 0, function(out)
        world:alltoallv(mine, { counts = { 0, 0, #mine }, out = out })
      end)
      if rank == 2 then check_joined(joined) end
      mine:fill(0)
      huge.into(0, function()
        world:alltoallv(joined, { counts = rank == 2 and counts or { 0, 0, 0 }, out = mine })
      end)
      huge.check(mine, rank + 1, counts[rank + 1])
    ]])
  end
end)

describe("without out", function()
  moves("allgatherv lands its rows directly in the result", 2, 4, [[
    local memory = require "tests.support.memory"
    local mine = huge.array(rank + 1, HALF)
    local before = memory.resident()
    local joined = world:allgatherv(mine)
    assert(memory.peak() - before <= 2 * HALF / 2 ^ 20 + 64)
    huge.check(joined:slice(HALF + 1, 2 * HALF), 2, HALF)
  ]])
end)
