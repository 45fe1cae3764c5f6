local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local left, right = ranks.neighbors(world)
local several = ranks.several(it)

local function large(seed) return samples.array(seed, "int32", samples.bulk_bytes // 4) end
local function small(seed) return samples.array(seed, "int32", 2) end

describe("a message", function()
  -- So that no wildcard takes a message of the next test.
  after_each(function() world:barrier() end)

  for _, kind in ipairs(samples.kinds) do
    it("carries " .. kind[1], function()
      local make = kind[2]
      ranks.each_communicator(function(comm)
        local source, dest = ranks.neighbors(comm)
        local mine, wanted = make(comm.rank), { make(source), source, 7 }
        expect.same(wanted, { comm:sendrecv(mine, { dest = dest, source = source, tag = 7 }) })

        local sending = comm:isend(mine, dest, 7)
        expect.same(wanted, { comm:recv() })
        sending:wait()

        local receiving = comm:irecv(source, 7)
        comm:send(mine, dest, 7)
        expect.same(wanted, { receiving:wait() })
        expect.same(make(comm.rank), mine, "input")
      end)
    end)
  end

  it("carries sizes on both sides of what fits one envelope", function()
    for bytes = math.max(0, samples.opening_bytes - 64), samples.opening_bytes + 8, 3 do
      local options = { dest = right, source = left }
      expect.same(samples.text(left, bytes),
                  (world:sendrecv(samples.text(world.rank, bytes), options)))
      expect.same(samples.array(left, "int8", bytes),
                  (world:sendrecv(samples.array(world.rank, "int8", bytes), options)))
    end
  end)

  several("goes from a blocking send to a blocking receive", function()
    for _, make in ipairs { small, large } do
      if world.rank == 0 then world:send(make(0), right) end
      expect.same({ make(left), left, 0 }, { world:recv(left) })
      if world.rank > 0 then world:send(make(world.rank), right) end
    end
  end)

  it("is a copy, even to its own rank", function()
    for _, mine in ipairs { { 1 }, small(1), large(1) } do
      local before = mpi.copy(mine)
      world:sendrecv(mine, { dest = world.rank, source = world.rank })[1] = -5
      expect.same(before, mine)
    end
  end)

  it("keeps its order when large and small ones share a tag", function()
    local values = { large(1), 2, samples.text(3, samples.bulk_bytes), { 4 }, large(5), small(6) }
    for _, receive_first in ipairs { false, true } do
      local sends, receives = {}, {}
      for i = 1, receive_first and #values or 0 do
        receives[i] = world:irecv(i % 2 == 0 and left or nil, i % 3 == 0 and 4 or nil)
      end
      world:barrier()
      for i, value in ipairs(values) do sends[i] = world:isend(value, right, 4) end
      for i = #receives + 1, #values do receives[i] = world:irecv() end
      for i = #values, 1, -1 do expect.same(values[i], (receives[i]:wait())) end
      mpi.waitall(sends)
    end
  end)

  it("matches the earliest receive that fits, wildcard or not", function()
    local receives = {
      world:irecv(left, 2), world:irecv(), world:irecv(left, 1), world:irecv { tag = 2 },
      world:irecv { source = left },
    }
    local sends = {}
    for i, tag in ipairs { 1, 2, 2, 3, 1 } do sends[i] = world:isend(i, right, tag) end
    expect.same({ 2, 1, 5, 3, 4 }, mpi.waitall(receives))
    mpi.waitall(sends)
  end)

  it("is picked by tag from behind others, up to mpi.TAG_UB", function()
    local tags = { 0, 1, 32767, mpi.TAG_UB }
    local sends = {}
    for i, tag in ipairs(tags) do sends[i] = world:isend(large(i), right, tag) end
    for i = #tags, 1, -1 do
      expect.same({ large(i), left, tags[i] }, { world:recv(mpi.ANY_SOURCE, tags[i]) })
    end
    mpi.waitall(sends)
  end)

  it("is picked by source, and each source's stay in order under a wildcard", function()
    local sends = { world:isend(large(world.rank), 0) }
    for i = 1, 3 do sends[i + 1] = world:isend(i, 0, i) end
    if world.rank == 0 then
      for source = world.size - 1, 0, -1 do expect.same(large(source), (world:recv(source))) end
      local seen = ranks.list(world, function() return 0 end)
      for _ = 1, 3 * world.size do
        local value, source, tag = world:recv(mpi.ANY_SOURCE, mpi.ANY_TAG)
        seen[source + 1] = seen[source + 1] + 1
        expect.same({ seen[source + 1], seen[source + 1] }, { value, tag })
      end
    end
    mpi.waitall(sends)
  end)

  it("never matches a collective's traffic, or another communicator's", function()
    local other <close> = world:dup()
    local pending = world:irecv()
    local sending = other:isend("other", right)
    world:allreduce(large(1), mpi.SUM)
    world:alltoall(ranks.list(world, large))
    world:exchange { [right + 1] = large(1) }
    world:scan(1, mpi.SUM)
    expect.same("other", (other:recv()))
    expect.same(false, (pending:test()))
    world:barrier()
    world:send("mine", right)
    expect.same("mine", (pending:wait()))
    sending:wait()
  end)

  it("is received with recv_tag by sendrecv, which is tag by default", function()
    local decoy = world:isend("decoy", right, 99)
    expect.same({ left, left, left },
                { world:sendrecv(world.rank, { dest = right, tag = world.rank, recv_tag = left }) })
    world:barrier()
    expect.same({ left, left, 5 }, { world:sendrecv(world.rank, { dest = right, tag = 5 }) })
    expect.same({ left, left, 0 }, { world:sendrecv(world.rank, { dest = right }) })
    expect.same("decoy", (world:recv()))
    decoy:wait()
  end)

  it("is seen by probe and iprobe, which leave it there", function()
    expect.same(nil, (world:iprobe()))
    world:barrier()
    local sends = { world:isend(large(1), right, 3), world:isend(nil, right, 4) }
    expect.same({ left, 4 }, { world:probe(left, 4) })
    expect.same({ left, 3 }, { world:probe() })
    expect.same({ left, 3 }, { world:iprobe(left) })
    expect.same(nil, (world:iprobe(left, 5)))
    expect.same(large(1), (world:recv()))
    expect.same({ left, 4 }, { world:iprobe() })
    expect.same({ nil, left, 4 }, { world:recv() })
    expect.same(nil, (world:iprobe()))
    mpi.waitall(sends)
  end)

  it("arrives for a loop of iprobe, but not if a pending receive takes it", function()
    local pending = world:irecv()
    local sends = { world:isend(1, right, 1), world:isend(2, right, 2) }
    while not world:iprobe() do mpi.sleep(1e-4) end
    expect.same({ left, 2 }, { world:iprobe() })
    expect.same({ 2, 1 }, { world:recv(), (pending:wait()) })
    mpi.waitall(sends)
  end)

  it("to or from mpi.PROC_NULL is nothing", function()
    local null, out = mpi.PROC_NULL, small(1)
    local nothing = { nil, null, mpi.ANY_TAG }
    world:send(large(1), null)
    world:isend(1, null):wait()
    expect.same(nothing, { world:recv(null) })
    expect.same(nothing, { world:irecv(null, 3):wait() })
    expect.same(nothing, { world:recv { source = null, out = out } })
    expect.same(nothing, { world:sendrecv(1, { dest = null, source = null }) })
    expect.same({ null, mpi.ANY_TAG }, { world:probe(null) })
    expect.same(small(1), out)
  end)

  it("lands in out, which may be what sendrecv sends", function()
    for _, make in ipairs { small, large } do
      local out = make(-1)
      local sends = { world:isend(make(1), right), world:isend(make(2), right) }
      assert(rawequal(out, world:recv { source = left, out = out }))
      expect.same(make(1), out)
      assert(rawequal(out, world:irecv { out = out }:wait()))
      expect.same(make(2), out)
      mpi.waitall(sends)

      out = make(world.rank)
      assert(rawequal(out, world:sendrecv(out, { dest = right, source = left, out = out })))
      expect.same(make(left), out)
    end
  end)

  it("that does not fit out is consumed, and raises on the receiver alone", function()
    local misfits = { large(1), small(1):astype("uint32"), small(1):reshape(1, 2), "x", { 1, 2 } }
    for _, value in ipairs(misfits) do
      local sends = { world:isend(value, right), world:isend(value, right), world:isend(3, right) }
      expect.raises(function() world:recv { out = small(1) } end, "recv", "out")
      local request = world:irecv { out = small(1) }
      local message = expect.raises(function() request:wait() end, "out")
      expect.mentions(expect.raises(function() request:test() end), message:match("out.*"))
      expect.same(3, (world:recv()))
      mpi.waitall(sends)
    end
  end)

  it("that cannot be rebuilt is consumed, and raises on the receiver alone", function()
    local class = {}
    mpi.register("messages_spec.Fragile", class, {
      encode = function(object) return object[1] end,
      decode = function() error("shattered") end,
    })
    for _, make in ipairs { small, large } do
      local sends = { world:isend(setmetatable({ make(1) }, class), right), world:isend(2, right) }
      expect.raises(function() world:recv() end, "recv", "rank " .. world.rank, "shattered")
      expect.same(2, (world:recv()))
      mpi.waitall(sends)
    end
  end)

  it("with a bad argument raises at once, and sends or receives nothing", function()
    local unsendable = { files = { io.tmpfile() } }
    local cases = {
      { "send", { 1 }, "dest" }, { "send", { 1, world.size }, "dest" },
      { "send", { 1, mpi.ANY_SOURCE }, "dest" }, { "isend", { 1, 0.5 }, "dest" },
      { "send", { 1, right, mpi.ANY_TAG }, "tag" },
      { "isend", { 1, right, mpi.TAG_UB + 1 }, "tag" },
      { "send", { 1, 1 << 32 }, "dest" }, { "send", { 1, right, 1 << 32 }, "tag" },
      { "recv", { world.size }, "source" }, { "irecv", { left, -77 }, "tag" },
      { "recv", { { sauce = left } }, "sauce" }, { "recv", { { out = {} } }, "out" },
      { "probe", { world.size }, "source" }, { "iprobe", { left, {} }, "tag" },
      { "sendrecv", { 1, { source = left } }, "dest" },
      { "sendrecv", { 1, { dest = right, source = world.size } }, "source" },
      { "send", { unsendable, right }, "files[1]" }, { "isend", { unsendable, right }, "files[1]" },
      { "sendrecv", { unsendable, { dest = right } }, "files[1]" },
    }
    for _, case in ipairs(cases) do
      expect.raises(function() world[case[1]](world, table.unpack(case[2])) end, case[1], case[3])
    end
    expect.same("first", (world:sendrecv("first", { dest = right, recv_tag = mpi.ANY_TAG })))
  end)
end)
