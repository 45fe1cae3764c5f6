local expect = require "tests.support.expect"
local mpi = require "mpilua"
local ranks = require "tests.support.ranks"

local world = mpi.world

local function ints(list) return mpi.array("int32", list) end
local function blank(count) return mpi.zeros("int32", count):fill(-1) end

-- The blocks `make(0)` to `make(size - 1)`, one after another.
local function joined(comm, make)
  local list = {}
  for rank = 0, comm.size - 1 do
    for _, element in ipairs(make(rank)) do list[#list + 1] = element end
  end
  return ints(list)
end

local function pair(rank) return { rank + 1, 10 * rank } end
local function pair_sums(n) return ints { (n + 1) * (n + 2) // 2, 5 * n * (n + 1) } end

local function ragged(rank, mark)
  local list = {}
  for i = 1, rank % 3 do list[i] = 100 * rank + i + (mark or 0) end
  return list
end

local function layout(comm, count)
  local counts = ranks.list(comm, count)
  local displacements = mpi.offsets(counts)
  local total = table.remove(displacements)
  return counts, displacements, total
end

local forms = {
  blocking = function(comm, name, ...) return comm.raw[name](comm.raw, ...) end,
  nonblocking = function(comm, name, ...) return comm.raw["i" .. name](comm.raw, ...):wait() end,
}

for _, form in ipairs { "blocking", "nonblocking" } do
  local call = forms[form]

  describe("a " .. form .. " raw call", function()
    local comm, root, is_root
    setup(function()
      comm = world:split(0, -world.rank)
      root = comm.size // 2
      is_root = comm.rank == root
    end)

    it("broadcasts, reduces and scans", function()
      call(comm, "barrier")
      local buffer = ints(pair(comm.rank))
      call(comm, "bcast", buffer, root)
      expect.same(ints(pair(root)), buffer)
      for _, case in ipairs {
        { "reduce", is_root and comm.size - 1 or -1 }, { "allreduce", comm.size - 1 },
        { "scan", comm.rank }, { "exscan", comm.rank - 1 },
      } do
        local mine, result = ints(pair(comm.rank)), blank(2)
        call(comm, case[1], mine, result, mpi.SUM, root)
        call(comm, case[1], mine, mine, mpi.SUM, root)
        local wanted = pair_sums(case[2])
        if case[2] >= 0 then expect.same({ wanted, wanted }, { result, mine }, case[1]) end
      end
    end)

    it("wraps integers around, also in arrays that MPI vectorizes", function()
      for _, dtype in ipairs { "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64" } do
        local bits = tonumber(dtype:match("%d+"))
        local function large(rank)
          local array = mpi.zeros(dtype, 75)
          for i = 1, #array do array[i] = (1 << bits - 1) - 1 - (i * (rank + 1)) % 50 end
          return array
        end
        for _, op in ipairs { mpi.SUM, mpi.PROD } do
          local wanted, result = large(0), mpi.zeros(dtype, 75)
          for rank = 1, comm.size - 1 do wanted = op(wanted, large(rank)) end
          call(comm, "allreduce", large(comm.rank), result, op)
          expect.same(wanted, result, dtype)
        end
      end
    end)

    it("orders unsigned integers as unsigned", function()
      for _, case in ipairs { { "uint8", 200 }, { "uint32", 1 << 31 }, { "uint64", -1 } } do
        local dtype, high = case[1], case[2]
        local mine = mpi.array(dtype, { comm.rank == root and high or comm.rank })
        local result = mpi.zeros(dtype, 1)
        call(comm, "allreduce", mine, result, mpi.MAX)
        expect.same(high, result[1])
        call(comm, "allreduce", mine, result, mpi.MIN)
        expect.same(comm.size == 1 and high or 0, result[1])
      end
    end)

    it("gathers, scatters and transposes equal blocks", function()
      local all, mine = joined(comm, pair), ints(pair(comm.rank))
      local result = blank(#all)
      call(comm, "gather", mine, is_root and result or nil, root)
      expect.same(is_root and all or blank(#all), result)
      result = blank(#all)
      result:slice(2 * comm.rank + 1, 2 * comm.rank + 2):assign(mine)
      call(comm, "allgather", result, result)
      expect.same(all, result)
      call(comm, "allgather", mine, result:fill(0))
      expect.same(all, result)
      local part = blank(2)
      call(comm, "scatter", is_root and all or nil, part, root)
      expect.same(mine, part)
      local sent = joined(comm, function(rank) return { comm.rank, rank } end)
      call(comm, "alltoall", sent, result)
      call(comm, "alltoall", sent, sent)
      expect.same(joined(comm, function(rank) return { rank, comm.rank } end), result)
      expect.same(result, sent)
    end)

    it("does the same with blocks of any size", function()
      local counts, displacements, total = layout(comm, function(rank) return rank % 3 end)
      local all, mine = joined(comm, ragged), ints(ragged(comm.rank))
      local result, part = blank(total), blank(#mine)
      call(comm, "gatherv", mine, result, counts, displacements, root)
      expect.same(is_root and all or blank(total), result)
      call(comm, "allgatherv", mine, result:fill(0), counts, displacements)
      expect.same(all, result)
      call(comm, "scatterv", all, counts, displacements, part, root)
      expect.same(mine, part)
      local sent = joined(comm, function(rank) return ragged(comm.rank, 10 * rank) end)
      local sent_counts, sent_displacements = layout(comm, function() return #mine end)
      call(comm, "alltoallv", sent, sent_counts, sent_displacements, result, counts, displacements)
      expect.same(joined(comm, function(rank) return ragged(rank, 10 * comm.rank) end), result)
    end)

    it("sends and receives, apart from value messages", function()
      local left, right = ranks.neighbors(comm)
      comm:send("a value", right, 7)
      local incoming = blank(5)
      local request = comm.raw:irecv(incoming)
      call(comm, "send", ints(pair(comm.rank)), right, 7)
      expect.same({ 2, left, 7 }, { request:wait() })
      expect.same(ints(pair(left)), incoming:slice(1, 2))
      expect.same("a value", (comm:recv()))
      comm:barrier()
      request = comm.raw:isend(ints { 1, 2, 3 }, right)
      expect.same({ left, 0, 12 }, { comm.raw:probe() })
      expect.same({ left, 0, 12 }, { comm.raw:iprobe(left, 0) })
      expect.same({ 3, left, 0 }, { call(comm, "recv", incoming, left, mpi.ANY_TAG) })
      request:wait()
      expect.same(nil, comm.raw:iprobe())
      local nobody = mpi.PROC_NULL
      expect.same({ 0, nobody, mpi.ANY_TAG }, { call(comm, "recv", incoming, nobody) })
    end)

    it("refuses arguments that would take MPI outside a buffer", function()
      local counts, displacements = layout(comm, function() return 1 end)
      local one, floats = blank(1), mpi.zeros("float64", 1)
      local function refuses(words, name, ...)
        local arguments = table.pack(...)
        expect.raises(function() call(comm, name, table.unpack(arguments, 1, arguments.n)) end,
                      name, "rank " .. comm.rank, words)
      end
      refuses("array", "bcast", { 1 }, 0)
      refuses("root", "bcast", one, comm.size)
      refuses("dtype", "allreduce", one, floats, mpi.SUM)
      refuses("elements", "allreduce", blank(2), one, mpi.SUM)
      refuses("built-in", "allreduce", one, one, math.max)
      refuses("no meaning", "allreduce", floats, floats, mpi.LAND)
      refuses("elements", "allgather", blank(2), blank(comm.size))
      refuses("outside", "allgatherv", one, blank(comm.size - 1), counts, displacements)
      refuses("length", "allgatherv", one, blank(comm.size), {}, displacements)
      refuses("destination", "send", one, -1)
      local three = blank(3)
      refuses("overlap", "allreduce", three:slice(1, 2), three:slice(2, 3), mpi.SUM)
    end)
  end)
end

describe("the raw layer", function()
  local raw = world.raw
  local left, right = ranks.neighbors(world)

  it("reduces in place at any root, also more than MPI does in one step", function()
    for root = 0, world.size - 1 do
      local mine = mpi.zeros("int32", 2000):fill(world.rank + 1)
      raw:reduce(mine, mine, mpi.SUM, root)
      local wanted = world.rank == root and pair_sums(world.size - 1)[1] or world.rank + 1
      expect.same(mpi.zeros("int32", 2000):fill(wanted), mine)
    end
  end)

  it("takes an array as counts, and mpi.offsets of it as displacements", function()
    local counts = joined(world, function() return { 2 } end)
    local result = blank(2 * world.size)
    raw:allgatherv(ints(pair(world.rank)), result, counts, mpi.offsets(counts))
    expect.same(joined(world, pair), result)
  end)

  it("swaps with sendrecv, also in place", function()
    local buffer = mpi.zeros("int32", 50000):fill(world.rank)
    expect.same({ #buffer, left, 3 }, { raw:sendrecv(buffer, right, 3, buffer, left, 3) })
    expect.same(mpi.zeros("int32", #buffer):fill(left), buffer)
  end)

  it("raises when a message is longer than the buffer", function()
    local request = raw:isend(blank(4), right)
    expect.raises(function() raw:recv(blank(2), left) end, "raw:recv", "longer")
    request:wait()
  end)

  it("has requests that can be cancelled, and mixed with others", function()
    local unwanted = raw:irecv(blank(1), left, 9)
    expect.same(false, unwanted:test())
    expect.same(true, unwanted:cancel())
    local total = ints { 1 }
    local requests = { raw:iallreduce(total, total, mpi.SUM), world:irecv(left) }
    world:send("value", right)
    expect.same(3, mpi.waitany(requests) + mpi.waitany(requests))
    expect.same({ world.size, "value" }, { total[1], (requests[2]:wait()) })
  end)

  ranks.several(it)("is released from a receive by a failure in comm:try", function()
    expect.same({ false, "broken", 1 }, { world:try(function()
      raw:barrier()
      world:barrier()
      if world.rank == 1 then error("broken", 0) end
      raw:recv(blank(1), 1)
    end) })
  end)
end)
