local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local rank, last_rank = world.rank, world.size - 1
local left, right = ranks.neighbors(world)
local several = ranks.several(it)

local function concat(a, b) return a .. b end
local function large(seed) return samples.array(seed, "int32", samples.bulk_bytes // 2) end
local function total(make) return ranks.fold(last_rank, make, mpi.SUM) end

-- A call of each collective, as its name and arguments, on values of about that size.
local function calls(bytes)
  local function text(seed) return samples.text(rank + 7 * seed, bytes) end
  local function rows(seed) return samples.array(rank + seed, "int16", bytes // 4 + rank, 2) end
  local array = samples.array(rank, "int32", bytes)
  return {
    { "barrier" }, { "bcast", { text(1), array }, last_rank }, { "gather", text(2), last_rank },
    { "allgather", { text(3) } }, { "scatter", ranks.list(world, text) },
    { "alltoall", ranks.list(world, text) }, { "reduce", text(4), concat, last_rank },
    { "allreduce", text(5), concat }, { "allreduce", array, mpi.SUM },
    { "allreduce", rank, mpi.MAX },
    { "reduce", array, mpi.elementwise(function(a, b) return a - b // 2 end) },
    { "scan", text(6), concat }, { "scan", array, mpi.SUM },
    { "exscan", text(7), concat, { initial = "" } }, { "exscan", rank, mpi.SUM },
    { "reduce_scatter", ranks.list(world, text), concat }, { "gatherv", rows(1), last_rank },
    { "allgatherv", rows(2) }, { "scatterv", rows(3) }, { "alltoallv", ranks.list(world, rows) },
  }
end

local function run(prefix, call) return world[prefix .. call[1]](world, table.unpack(call, 2)) end

describe("nonblocking collectives", function()
  for _, bytes in ipairs { 4, samples.bulk_bytes } do
    local list, wanted = calls(bytes), {}
    setup(function()
      for index, call in ipairs(list) do wanted[index] = table.pack(run("", call)) end
    end)

    it(("on %d bytes give the blocking results, in any order"):format(bytes), function()
      local requests = {}
      for index, call in ipairs(list) do requests[index] = run("i", call) end
      for turn = 1, #list do
        local index = (7 * turn + 3 * rank) % #list + 1
        expect.same(wanted[index], table.pack(requests[index]:wait()), list[index][1])
      end
    end)

    several(("on %d bytes match the blocking ones"):format(bytes), function()
      local results = {}
      for index, call in ipairs(list) do
        local blocks = (index + rank) % 3 == 0
        results[index] = blocks and table.pack(run("", call)) or run("i", call)
      end
      for index, result in ipairs(results) do
        expect.same(wanted[index], result.n and result or table.pack(result:wait()), list[index][1])
      end
    end)
  end

  it("take the value as it was at the call, and fill out", function()
    local counts, out = { [rank] = 1, all = { 1 } }, mpi.zeros("int32", samples.bulk_bytes // 2)
    local requests = { world:iallreduce(counts, mpi.SUM), world:iallgather(counts.all),
      world:iallreduce(large(rank), mpi.SUM, { out = out }) }
    counts[rank], counts.all[1] = 100, 100
    collectgarbage()
    local sum, all, result = table.unpack(mpi.waitall(requests))
    expect.same({ world.size, 1, { 1 } }, { sum.all[1], sum[last_rank], all[world.size] })
    expect.same({ true, total(large) }, { rawequal(out, result), out })
  end)

  it("may cross on two communicators", function()
    local other <close> = world:split(0, -rank)
    local comms, requests = rank % 2 == 0 and { world, other } or { other, world }, {}
    for _, comm in ipairs(comms) do requests[comm] = comm:iallreduce(large(rank), mpi.SUM) end
    for _, comm in ipairs(comms) do expect.same(total(large), requests[comm]:wait()) end
  end)

  it("finish on a communicator that has been freed", function()
    local other = world:dup()
    local request = other:iallreduce(large(rank), mpi.SUM)
    other:free()
    expect.same(total(large), request:wait())
  end)

  several("advance while a rank receives, probes, tests or sleeps", function()
    for _, wait in ipairs {
      function() world:recv(last_rank) end,
      function() return world:probe(last_rank), world:recv(last_rank) end,
      function()
        local receive = world:irecv(last_rank)
        repeat until receive:test { timeout = 1e-3 }
      end,
      function(has_run)
        repeat mpi.sleep(1e-3) until has_run()
        world:recv(last_rank)
      end,
    } do
      local has_run
      local request = world:iallreduce("x", function(a, b)
        has_run = true
        return a .. b
      end)
      if rank == 0 then wait(function() return has_run end) end
      expect.same(("x"):rep(world.size), request:wait())
      if rank == last_rank then world:send("done", 0) end
    end
  end)

  it("raise at the wait what the blocking call raises, as often as asked", function()
    local requests = {
      world:ibcast(1, ranks.only(world, last_rank, -1)),
      world:iallgather { ranks.only(world, 0, coroutine.create(print)) },
      world:iallreduce(1, mpi.SUM),
    }
    local line = "nonblocking_spec.lua:" .. debug.getinfo(1, "l").currentline - 4
    for _ = 1, 2 do
      expect.all_raise(world, function() requests[1]:wait() end, line, "root", "rank " .. last_rank)
    end
    expect.all_raise(world, function() mpi.waitall(requests) end, "root")
    expect.all_raise(world, function() requests[2]:test() end, "coroutine", "rank 0")
    expect.same({ false, world.size }, { requests[3]:cancel(), requests[3]:wait() })
  end)

  several("report a disagreement, and an operator that raises or communicates", function()
    local array = mpi.zeros(rank == 0 and "int64" or "float64", 1)
    expect.all_raise(world, function()
      if rank == 0 then world:allreduce(array, mpi.SUM) end
      world:iallreduce(array, mpi.SUM):wait()
    end, "disagree", "int64", "float64")
    expect.all_raise(world, function() world:iscan(1, error):wait() end, "iscan")
    local request = world:iallreduce(1, function() world:barrier() end)
    mpi.sleep(2e-3)
    expect.all_raise(world, function() request:wait() end, "operator")
  end)

  it("mix with other requests in the lists", function()
    local requests = { world:iallreduce(1, mpi.SUM), world:irecv(left), world:isend(5, right),
      world:iallgatherv(mpi.zeros("int8", 1)), world.raw:ibarrier() }
    local results = {}
    for index, value, second in mpi.waitany, requests do results[index] = { value, second } end
    expect.same({ { world.size }, { 5, left }, {} }, { table.unpack(results, 1, 3) })
    expect.same(ranks.list(world, function() return 1 end), results[4][2])
  end)

  it("can be started in a coroutine that is gone before they end", function()
    local request = coroutine.wrap(function() return world:iscan("x", concat) end)()
    collectgarbage()
    expect.same(("x"):rep(rank + 1), request:wait())
  end)

  it("outlive a comm:try that succeeds", function()
    local _, request = world:try(world.iallreduce, world, large(rank), mpi.SUM)
    expect.same(total(large), request:wait())
  end)

  it("fail with a comm:try that they were started in, and earlier ones finish", function()
    local other <close> = world:dup()
    local earlier, inside = other:iallreduce(large(rank), mpi.SUM), {}
    expect.same(false, (world:try(function()
      inside[1] = world:iallreduce(large(rank), mpi.SUM)
      if rank == last_rank then error("broken") end
      for index = 2, 20 do inside[index] = other:ibcast(large(index)) end
    end)))
    for _, request in ipairs(inside) do expect.raises(function() request:wait() end, "comm:try") end
    expect.same(total(large), earlier:wait())
    expect.same({ world.size, 1 }, { other:allreduce(1, mpi.SUM), world:ibcast(1):wait() })
  end)

  several("never match the wrong call when only some ranks began before a failed try", function()
    local other <close> = world:dup()
    local first = rank == 0 and other:iallreduce(1, mpi.SUM)
    world:try(error, "broken")
    if first then expect.raises(function() first:wait() end, "comm:try") end
    expect.raises(function() other:allreduce(100, mpi.SUM) end, "out of step")
    world:try(error, "broken")
    expect.same(world.size, other:allreduce(1, mpi.SUM))
  end)

  several("outlive a comm:try in which a waitany for them ended otherwise", function()
    local request
    assert(world:try(function()
      if rank == 0 then
        request = world:ibarrier()
        expect.same(2, (mpi.waitany { request, world:irecv(last_rank) }))
      elseif rank == last_rank then
        mpi.sleep(0.05)
        world:send(1, 0)
      end
    end))
    request = request or world:ibarrier()
    request:wait()
  end)

  several("do not keep a waitany in a comm:try that has failed", function()
    local other <close> = world:dup()
    local request = rank == 0 and world:ibarrier()
    expect.same({ false, "broken", last_rank }, { other:try(function()
      if rank == last_rank then error("broken", 0) end
      if request then mpi.waitany { request, other:irecv(last_rank) } end
    end) })
    request = request or world:ibarrier()
    request:wait()
  end)

  it("give the root of an ibcast the value as it was at the call", function()
    local state, requests = {}, {}
    for step = 1, 3 do
      state.step = step
      requests[step] = world:ibcast(state)
    end
    expect.same({ { step = 1 }, { step = 2 }, { step = 3 } }, mpi.waitall(requests))
  end)

  several("raise in a comm:try for a rank that has gone past them", function()
    local ok, message = world:try(function()
      if rank > 0 then world:ibarrier():wait() end
    end)
    expect.same(false, ok)
    expect.mentions(message, "rank 0", "gone past")
  end)
end)

describe("an operator that returns a table of its own", function()
  local scratch = {}
  local function add(a, b)
    scratch[1] = 0
    scratch[1] = a[1] + b[1]
    return scratch
  end

  it("changes no earlier result, and none that is under way", function()
    local ones = ranks.list(world, function() return { 1 } end)
    local results = { world:scan({ 1 }, add), world:exscan({ 1 }, add, { initial = { 0 } }),
      world:allreduce({ 1 }, add), world:reduce_scatter(ones, add) }
    local requests = { world:iscan({ 10 }, add), world:iallreduce({ 100 }, add) }
    results[5] = world:allreduce({ 1000 }, add)
    results[6], results[7] = table.unpack(mpi.waitall(requests))
    local size = world.size
    expect.same({ { rank + 1 }, { rank }, { size }, { size }, { 1000 * size }, { 10 * (rank + 1) },
      { 100 * size } }, results)
  end)
end)
