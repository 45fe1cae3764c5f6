local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local left, right = ranks.neighbors(world)

local function large(seed) return samples.array(seed, "int32", samples.bulk_bytes) end

-- Asks until the answer is neither false nor nil.
local function poll(ask)
  while true do
    local answer = table.pack(ask())
    if answer[1] then return table.unpack(answer, 1, answer.n) end
    mpi.sleep(1e-4)
  end
end

-- Receives for the tags 1 to `count`, and a function that has every rank send the given tags.
local function posted(count)
  local requests = {}
  for tag = 1, count do requests[tag] = world:irecv(left, tag) end
  return requests, function(...)
    world:barrier()
    for _, tag in ipairs { ... } do world:send("value " .. tag, right, tag) end
  end
end

describe("a request", function()
  after_each(function() world:barrier() end)

  it("is pending until its message comes, and then always gives the same", function()
    local request = world:irecv()
    expect.same({ false }, { request:test() })
    world:barrier()
    world:send({ world.rank }, right, 6)
    expect.same({ true, { left }, left, 6 }, { poll(function() return request:test() end) })
    expect.same({ { left }, left, 6 }, { request:wait() })
    assert(rawequal(request:wait(), (request:wait())))
    expect.same({ true, { left }, left, 6 }, { request:test() })
  end)

  it("sends a table as it was at the call", function()
    for _, padding in ipairs { "", samples.text(1, samples.bulk_bytes) } do
      local value = { padding, inner = { 1 } }
      local request = world:isend(value, right)
      value[1], value.inner[1] = nil, 2
      collectgarbage()
      expect.same({ padding, inner = { 1 } }, (world:recv(left)))
      expect.same(true, (poll(function() return request:test() end)))
    end
  end)

  it("keeps its buffers alive when it is dropped", function()
    world:irecv(left, 1)
    world:irecv { source = left, tag = 2, out = large(0) }
    world:isend(large(3), right, 3)
    world:isend(samples.text(4, samples.bulk_bytes), right, 4)
    world:isend({ large(5) }, right, 5)
    collectgarbage()
    collectgarbage()
    for _ = 1, 4 do large(9) end
    world:barrier()
    world:send(large(1), right, 1)
    world:send(large(2), right, 2)
    world:sendrecv("last", { dest = right, tag = 6 })
    expect.same(large(3), (world:recv(left, 3)))
    expect.same(samples.text(4, samples.bulk_bytes), (world:recv(left, 4)))
    expect.same({ large(5) }, (world:recv(left, 5)))
    expect.same(nil, (world:iprobe()))
  end)

  it("makes progress while its rank waits for something else", function()
    local request = world:irecv(left)
    world:send(large(world.rank), right)
    world:barrier()
    expect.same(large(left), (request:wait()))
  end)

  it("outlives its communicator", function()
    local comm = world:dup()
    local requests = { comm:irecv(left), comm:isend(large(world.rank), right) }
    comm:free()
    expect.same(large(left), mpi.waitall(requests)[1])
  end)

  it("can be cancelled only as a receive that has not matched", function()
    local cancelled, matched = world:irecv(), world:irecv()
    expect.same(true, cancelled:cancel())
    expect.raises(function() cancelled:wait() end, "cancel")
    world:barrier()
    local sends = { world:isend(large(1), right), world:isend(2, right) }
    expect.same(false, sends[1]:cancel())
    expect.same(2, (world:recv()))
    expect.same(false, matched:cancel())
    expect.same(large(1), (matched:wait()))
    expect.same(false, matched:cancel())
    mpi.waitall(sends)
  end)

  it("is waited for with others by waitall and testall", function()
    local requests, send = posted(3)
    expect.same(false, mpi.testall(requests))
    send(3, 1)
    requests[1]:wait()
    expect.same(false, mpi.testall(requests))
    send(2)
    local values = { "value 1", "value 2", "value 3" }
    expect.same(values, poll(function() return mpi.testall(requests) end))
    expect.same(values, mpi.waitall(requests))
    expect.same({ {}, {} }, { mpi.waitall {}, mpi.testall {} })
  end)

  it("is reported once by waitany and testany", function()
    local requests, send = posted(4)
    expect.same(false, (mpi.testany(requests)))
    send(3)
    expect.same({ 3, "value 3", left, 3 }, { mpi.waitany(requests) })
    expect.same(false, (mpi.testany(requests)))
    send(1)
    expect.same({ 1, "value 1", left, 1 }, { poll(function() return mpi.testany(requests) end) })
    send(2, 4)
    requests[2]:wait()
    expect.same(4, (mpi.waitany(requests)))
    expect.same({}, { mpi.waitany(requests), mpi.testany(requests), (mpi.waitany {}) })
  end)

  it("is reported once by waitsome and testsome", function()
    local requests, send = posted(4)
    expect.same({}, mpi.testsome(requests))
    send(2)
    expect.same({ 2 }, mpi.waitsome(requests))
    send(4, 1, 3)
    local seen = {}
    poll(function()
      for _, index in ipairs(mpi.testsome(requests)) do seen[#seen + 1] = index end
      return #seen >= 3
    end)
    table.sort(seen)
    expect.same({ 1, 3, 4 }, seen)
    expect.same({}, { mpi.waitsome(requests), (mpi.testsome(requests)) })
    expect.same("value 4", (requests[4]:wait()))
  end)

  it("has filled out by the time that waitsome or testsome reports it", function()
    local function tested(requests)
      return poll(function() return mpi.testsome(requests)[1] end)
    end
    for _, finish in ipairs { mpi.waitsome, tested } do
      local out = mpi.zeros("int8", 2)
      local requests = { world:irecv { source = left, out = out } }
      world:send(mpi.array("int8", { 7, world.rank }), right)
      finish(requests)
      expect.same({ 7, left }, out:totable())
    end
  end)

  it("is never overlooked in a table that is no list", function()
    local one = world:irecv(mpi.PROC_NULL)
    for name in ("waitall testall waitany testany waitsome testsome"):gmatch("%a+") do
      expect.raises(function() mpi[name] { [0] = one, one } end, name, "key 0")
      expect.raises(function() mpi[name] { [2] = one } end, name, "key 2")
      expect.raises(function() mpi[name] { north = one } end, name, "north")
      expect.raises(function() mpi[name] { one, nil, one } end, name, "entry 2")
      mpi[name](table.pack(one, one))
    end
  end)

  it("is all that the functions on lists take", function()
    for name in ("waitall testall waitany testany waitsome testsome"):gmatch("%a+") do
      expect.raises(function() mpi[name] { world:irecv(mpi.PROC_NULL), world } end, name, "request")
      expect.raises(function() mpi[name]() end, "table")
    end
  end)
end)
