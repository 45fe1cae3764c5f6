local mpi = require "mpilua"
local expect = require "tests.support.expect"
local farm = require "tests.support.farm"
local ranks = require "tests.support.ranks"

local world = mpi.world

local function kill_self(signal)
  local stat <close> = assert(io.open("/proc/self/stat"))
  os.execute(("kill -%s %d"):format(signal, stat:read("n")))
  mpi.sleep(10)
end

describe("an isolated task", function()
  it("fails alone if it is killed, exits or communicates", function()
    local request = world:irecv(mpi.PROC_NULL)
    local endings = {
      function() kill_self("KILL") end,
      function() os.exit(0, true) end,
      function() mpi.abort(3) end,
      function() mpi.self:barrier() end,
      function() world:send(1, 0) end,
      function() request:wait() end,
      function() world.raw:barrier() end,
      function() return "fine" end,
    }
    local results, errors, details = world:map(function(_, index) return endings[index]() end,
      farm.numbers(#endings), { isolate = true, keep_going = true })
    if not results then return end
    expect.same({ [8] = "fine" }, results)
    expect.mentions(errors[1], "item 1", "signal 9")
    expect.same({ 9, false }, { details[1].signal, details[1].timed_out })
    expect.mentions(errors[2], "status 0")
    expect.mentions(errors[3], "status 3")
    for index = 4, 7 do expect.mentions(errors[index], "isolated task cannot communicate") end
  end)

  it("ends at its time limit, on each attempt", function()
    local _, errors, details = world:map(function() while true do end end, { 1 },
      { timeout = 0.02, retries = 1, keep_going = true })
    if not errors then return end
    expect.mentions(errors[1], "timed out after 0.02 s")
    expect.same({ true, 2 }, { details[1].timed_out, details[1].attempts })
  end)

  it("keeps its changes and the rank's messages apart, and passes any value", function()
    local before, after = ranks.neighbors(world)
    local request, calls = world:isend("mine", after), 0
    local items = table.pack(nil, ("x"):rep(400000), mpi.zeros("int8", 3), { math.sin }, 0.5)
    local results = world:map(function(item)
      calls = calls + 1
      mpi.sleep(0.001)
      return item
    end, items, { isolate = true })
    expect.same(ranks.only(world, 0, table.move(items, 1, 5, 1, {})), results)
    expect.same({ 0, "mine", before, 0 }, { calls, world:recv() })
    request:wait()
  end)
end)
