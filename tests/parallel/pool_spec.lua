local mpi = require "mpilua"
local expect = require "tests.support.expect"
local farm = require "tests.support.farm"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1

local function identity(...)
  return ...
end

local function sum(...)
  local total = 1
  for position, value in ipairs { ... } do total = (total + position * value) % 1000003 end
  return total
end

local function failure_of(future)
  return expect.raises(function() future:result() end)
end

describe("pool", function()
  it("gives the root the driver's results, and runs the tasks elsewhere", function()
    for _, root in ipairs { 0, last } do
      local results = table.pack(world:pool(function(pool)
        return pool:submit(function() return world.rank end):result() == root, nil, 3
      end, { root = root }))
      expect.same(ranks.only(world, root, table.pack(last == 0, nil, 3), { n = 1 }), results)
    end
  end)

  it("computes a random graph as a loop does, with ranks on other hosts too", function()
    for _, is_elsewhere in ipairs { false, world.rank % 2 == 1 } do
      local _ <close> = farm.elsewhere(is_elsewhere)
      world:pool(function(pool)
        math.randomseed(7)
        local futures, wanted, reported = {}, {}, 0
        for number = 1, 150 do
          local arguments, values = { number }, { number }
          for position = 2, number > 1 and math.random(0, 4) or 0 do
            local earlier = math.random(number - 1)
            arguments[position], values[position] = futures[earlier], wanted[earlier]
          end
          futures[number] = pool:submit(sum, table.unpack(arguments))
          wanted[number] = sum(table.unpack(values))
          if number % 50 == 0 then futures[number - 20]:result() end
        end
        for _ in pool:completed() do reported = reported + 1 end
        expect.same(150, reported)
        expect.same(wanted, farm.numbers(150, function(i) return futures[i]:result() end))
      end)
    end
  end)

  it("passes any value, as it was when it was submitted or returned", function()
    world:pool(function(pool)
      local settings = { size = 1 }
      local first = pool:submit(identity, settings)
      settings.size = 2
      local array, none = pool:submit(mpi.zeros, "int8", 2), pool:submit(identity)
      local all = pool:submit(table.pack, none, first, false, array, nil)
      array:result():fill(1)
      first:result().size = 3
      expect.same(table.pack(nil, { size = 1 }, false, mpi.zeros("int8", 2), nil), all:result())
      assert.equal(all:result(), all:result())
      expect.same(false, pool:submit(identity, false):result())
      expect.same({ size = 3 }, pool:submit(identity, first):result())
    end)
  end)

  it("reports futures that nobody holds, and lets the loop submit more", function()
    world:pool(function(pool)
      local total = 0
      pool:submit(identity, pool:submit(identity, 3))
      collectgarbage()
      for future in pool:completed() do
        assert.is_true(future:done())
        total = total + 1
        for _ = 1, future:result() > 0 and 2 or 0 do pool:submit(identity, future:result() - 1) end
      end
      expect.same(2 * 15, total)
    end)
  end)

  it("fails the tasks that wait for one that has failed, and no others", function()
    world:pool(function(pool)
      local bad = pool:submit({ key = "fit", retries = 1 }, function() error("no convergence") end)
      local chain = pool:submit({ after = { bad } }, os.exit)
      for _ = 1, 300 do chain = pool:submit(os.exit, chain) end
      expect.mentions(failure_of(chain), "not run", '"fit"', "no convergence", "2 attempts",
        "traceback")
      expect.mentions(failure_of(pool:submit(os.exit, bad)), "no convergence")
      local coded = pool:submit(identity, pool:submit(error, { code = 42 }))
      expect.same({ false, { code = 42 } }, { pcall(coded.result, coded) })
      expect.mentions(failure_of(pool:submit(coroutine.create, print)), "cannot be sent")
      expect.mentions(failure_of(pool:submit(function() world:barrier() end)), "not allowed")
      expect.same(1, pool:submit(identity, 1):result())
    end)
  end)

  it("cancels what has not started, and lets a driver poll", function()
    local gate <close> = farm.scratch(world)
    world:pool(function(pool)
      local first = pool:submit(function(path)
        while not io.open(path) do mpi.sleep(0.001) end
      end, gate.path)
      local second = pool:submit({ after = { first } }, error, "it ran")
      local third = pool:submit(identity, second)
      expect.same({ false, true, true }, { first:done(), second:cancel(), third:done() })
      assert(io.open(gate.path, "w")):close()
      repeat until first:done()
      assert.is_false(first:cancel())
      expect.mentions(failure_of(third), "task 2 was cancelled")
    end)
  end)

  it("starts no task that it has called cancelled, and loses no other", function()
    _G.pool_spec_runs = 0
    local kept = world:pool(function(pool)
      local function count() _G.pool_spec_runs = _G.pool_spec_runs + 1 end
      local futures, kept = farm.numbers(400, function() return pool:submit(count) end), 400
      for index = 100, 390, 10 do
        futures[index]:result()
        if futures[index + 5]:cancel() then kept = kept - 1 end
      end
      for _ in pool:completed() do end
      return kept
    end)
    expect.same(world:bcast(kept), world:allreduce(_G.pool_spec_runs, mpi.SUM))
    _G.pool_spec_runs = nil
  end)

  it("raises on all ranks if the driver does", function()
    expect.all_raise(world, function()
      world:pool(function(pool)
        pool:submit(mpi.sleep, 0.002)
        error("no input")
      end)
    end, "pool", "no input", "driver's traceback")
    expect.all_raise(world, function()
      world:pool(function(pool) pool:submit(error, { code = 42 }):result() end)
    end, "task 1", "code = 42")
    expect.all_raise(world, function() world:pool(function() world:barrier() end) end,
      "not allowed")
    expect.all_raise(world, function() world:pool() end, "the driver must be a function")
    expect.all_raise(world, function() world:pool(print, { chunk = 2 }) end, "chunk")
  end)

  it("refuses a bad task when it is submitted", function()
    local other = mpi.self:pool(function(pool)
      local future = pool:submit(identity)
      future:result()
      return { pool = pool, future = future }
    end)
    expect.raises(function() other.pool:submit(print) end, "has returned")
    world:pool(function(pool)
      local future = pool:submit({ key = "a" }, identity)
      for cause, arguments in pairs {
        ["must be a function"] = { 7 },
        ["same key"] = { { key = "a" }, print },
        ["key must be a string"] = { { key = 1 }, print },
        ["unknown option"] = { { isolated = true }, print },
        ["list of futures"] = { { after = { future, 1 } }, print },
        ["another pool"] = { print, other.future },
        ["table.unpack"] = { print, { future } },
        ["stays with its driver"] = { function() return pool end },
        ["argument 2: cannot serialize a coroutine"] = { print, 1, coroutine.create(print) },
      } do
        expect.raises(function() pool:submit(table.unpack(arguments)) end, "pool_spec", cause)
      end
      future:result()
    end)
  end)

  it("redoes from a checkpoint the keyed tasks whose inputs have changed", function()
    local file <close> = farm.scratch(world)
    local function run(size, stamp)
      return world:pool(function(pool)
        local function task() return stamp end
        local source = pool:submit({ key = "source" }, task, size)
        local between = pool:submit({ after = { source } }, identity)
        local futures = {
          source, pool:submit({ key = "apart" }, task), pool:submit(task),
          pool:submit({ key = "sink", after = { between } }, task),
          pool:submit({ key = "user" }, task, pool:submit(identity, { stamp > 2 })),
        }
        return farm.numbers(5, function(i) return futures[i]:result() end)
      end, { checkpoint = file.path })
    end
    run(10, 1)
    expect.same(ranks.only(world, 0, { 1, 1, 2, 1, 1 }), run(10, 2))
    expect.same(ranks.only(world, 0, { 3, 1, 3, 3, 3 }), run(11, 3))
  end)

  it("gives a task its own time limit, and a seed that is the same on any rank", function()
    local function draw(pool)
      local number = pool:submit({ key = "k" }, math.random, 0)
      expect.mentions(failure_of(pool:submit({ timeout = 0.02 }, mpi.sleep, 60)), "timed out")
      return number:result()
    end
    local number = world:pool(draw, { seed = 3 })
    if number then expect.same(number, mpi.self:pool(draw, { seed = 3, isolate = true })) end
  end)
end)
