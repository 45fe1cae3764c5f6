local mpi = require "mpilua"
local expect = require "tests.support.expect"
local farm = require "tests.support.farm"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1

local function identity(item)
  return item
end

local function square(x)
  return x * x
end

local function expect_on_root(wanted, got, root)
  expect.same(ranks.only(world, root or 0, wanted), got)
end

-- Returns the sorted indices of the tasks that ran, on any rank, and what `map` did.
local function logged_map(f, items, options)
  local own = {}
  local outcome = table.pack(pcall(world.map, world, function(item, index)
    own[#own + 1] = index
    return f(item, index)
  end, items, options))
  return world:allreduce(world:sort(own), function(a, b)
    return table.move(b, 1, #b, #a + 1, a)
  end), table.unpack(outcome, 2, outcome.n)
end

local function fails_at(...)
  local bad = {}
  for _, index in ipairs { ... } do bad[index] = true end
  return function(x, index)
    if bad[index] then error("no convergence") end
    return x * x
  end
end

local function behaves(is_elsewhere)
  local function spec(name, f)
    it(name, function()
      local _ <close> = farm.elsewhere(is_elsewhere)
      f()
    end)
  end

  spec("runs each item once and returns the results in order, at any root", function()
    for _, root in ipairs { 0, last } do
      for _, count in ipairs { 0, 1, 50 } do
        local items = ranks.only(world, root, farm.numbers(count, square))
        local ran, results = logged_map(function(x, index) return x + index end, items, root)
        expect.same(farm.numbers(count), ran)
        expect_on_root(farm.numbers(count, function(i) return i * i + i end), results, root)
      end
    end
  end)

  spec("gives a whole chunk to one rank", function()
    for _, chunk in ipairs { 7, math.maxinteger } do
      local options = { chunk = chunk }
      local owners = world:map(function() return world.rank end, farm.numbers(30), options)
      for index = 1, owners and 30 or 0 do
        expect.same(owners[(index - 1) // chunk * chunk + 1] or "an owner", owners[index])
      end
    end
  end)

  spec("spares the root if asked, unless it is alone", function()
    local on_root = world:map(function() return world.rank == 0 end, farm.numbers(20),
      { root_works = false })
    expect_on_root(farm.numbers(20, function() return tostring(last == 0) end),
      on_root and farm.numbers(20, function(i) return tostring(on_root[i]) end))
  end)

  spec("raises the earliest failure on all ranks, with its item and rank", function()
    local ran_it = false
    local message = expect.all_raise(world, function()
      world:map(function(x, index)
        ran_it = ran_it or index == 9
        return fails_at(9, 10, 30)(x, index)
      end, farm.numbers(40), { chunk = 3 })
    end, "map", "item 9:", "no convergence")
    if ran_it then expect.mentions(message, "rank " .. world.rank) end
  end)

  spec("hands out no more tasks after a failure", function()
    local ran = logged_map(function(_, index)
      assert(index > 1)
      mpi.sleep(0.005)
    end, farm.numbers(1000))
    assert.is_true(#ran < 1000)
  end)

  spec("keeps going if asked", function()
    local ran, results, errors = logged_map(fails_at(1, 3), { 1, 2, 3, 4 }, { keep_going = true })
    expect.same({ 1, 2, 3, 4 }, ran)
    expect_on_root({ [2] = 4, [4] = 16 }, results)
    if world.rank ~= 0 then return assert.is_nil(errors) end
    expect.mentions(errors[3], "item 3", "on rank ", "no convergence")
    expect.same({ [1] = errors[1] or "an error", [3] = errors[3] }, errors)
  end)

  spec("redoes from a checkpoint only what is unfinished or failed", function()
    local file <close> = farm.scratch(world)
    local items, options = farm.numbers(20), { checkpoint = file.path, keep_going = true }
    logged_map(fails_at(4, 17), items, options)
    local ran, results, errors = logged_map(square, items, options)
    expect.same({ 4, 17 }, ran)
    expect_on_root({ farm.numbers(20, square), {} }, results and { results, errors })
    ran, results = logged_map(error, items, { checkpoint = file.path, root = last })
    expect.same({}, ran)
    expect_on_root(farm.numbers(20, square), results, last)
  end)

  spec("keeps in the checkpoint what finished before a failure", function()
    local file <close> = farm.scratch(world)
    local items, options = farm.numbers(12), { checkpoint = file.path }
    local first = logged_map(fails_at(6), items, options)
    local second, results = logged_map(square, items, options)
    expect.same(13, #first + #second)
    expect.same(6, second[1])
    expect_on_root(farm.numbers(12, square), results)
  end)

  spec("tries a failed item again, with a fresh copy, and tells of the last failure", function()
    local attempts = {}
    local function check(item) error { code = item.needs } end
    local results, errors, details = world:map(function(item, index)
      assert(not item.is_spoilt)
      item.is_spoilt, attempts[index] = true, (attempts[index] or 0) + 1
      if attempts[index] < item.needs then check(item) end
      return attempts[index]
    end, { { needs = 1 }, { needs = 3 }, { needs = 4 } }, { retries = 2, keep_going = true })
    local rank = world:allreduce(attempts[3] and world.rank or 0, mpi.MAX)
    expect_on_root({ 1, 3 }, results)
    if not results then return assert.is_nil(details) end
    expect.same({ [3] = ("item 3 failed on rank %d: {code = 4}"):format(rank) }, errors)
    local traceback = details[3].traceback
    expect.same({ [3] = {
      error = { code = 4 }, traceback = traceback, rank = rank, attempts = 3, timed_out = false,
    } }, details)
    assert.matches("^stack traceback:\n[^\n]*'error'\n[^\n]*'check'\n[^\n]*map_spec[^\n]*$",
      traceback)
  end)

  spec("tells on_result of each item once, restored ones too", function()
    local file <close> = farm.scratch(world)
    for _, case in ipairs { { fails_at(2, 5), 1 }, { fails_at(5), 4 } } do
      local seen = {}
      local results = world:map(case[1], farm.numbers(9), {
        checkpoint = file.path, keep_going = true, keep = false, chunk = case[2],
        on_result = function(index, result, err)
          assert.is_nil(seen[index])
          seen[index] = result or err:match("^item %d+")
        end,
      })
      expect_on_root({}, results)
      expect.same(world.rank == 0 and farm.numbers(9, function(i)
        return pcall(case[1], i, i) and i * i or "item " .. i
      end) or {}, seen)
    end
  end)

  spec("resumes by key, and records what it does not keep", function()
    local file <close> = farm.scratch(world)
    local options = { checkpoint = file.path, key = tostring, keep = false }
    expect_on_root({}, world:map(square, { 3, 4, 5 }, options))
    options.keep = nil
    local ran, results = logged_map(square, { 6, 5, 3, 7 }, options)
    expect.same({ 1, 4 }, ran)
    expect_on_root({ 36, 25, 9, 49 }, results)
  end)

  spec("carries items and results that take many messages", function()
    local items = farm.numbers(12, function(i) return { text = ("%x"):format(i):rep(100000) } end)
    expect_on_root(items, world:map(identity, items))
  end)

  spec("carries any item and result, with and without a checkpoint", function()
    local file <close> = farm.scratch(world)
    local cycle = {}
    cycle.self = cycle
    local items = table.pack(nil, false, -0.0, 0 / 0, ("x\0"):rep(6000), cycle,
      mpi.array("int16", { { 1, 2 }, { 3, 4 } }), nil)
    local wanted = table.move(items, 1, items.n, 1, {})
    expect_on_root(wanted, world:map(identity, items))
    expect_on_root(wanted, world:map(identity, items, { checkpoint = file.path }))
    expect_on_root(wanted, world:map(error, items, { checkpoint = file.path }))
  end)
end

describe("map on one host", function() behaves(false) end)
describe("map with some ranks on other hosts", function() behaves(world.rank % 3 ~= 2) end)

describe("map", function()
  it("works on any communicator", function()
    ranks.each_communicator(function(comm)
      expect.same(ranks.only(comm, 0, { 1, 4, 9 }), comm:map(square, { 1, 2, 3 }))
    end)
  end)

  it("takes the elements or rows of an array", function()
    expect_on_root({ 4, 9 }, world:map(square, mpi.array("uint8", { 2, 3 })))
    local matrix = mpi.array("int32", { { 1, 2 }, { 3, 4 } })
    expect_on_root({ 2, 2 }, world:map(function(row) return row:fill(1):sum() end, matrix))
    expect.same({ { 1, 2 }, { 3, 4 } }, matrix:totable())
  end)

  it("lets a task change its item, and reuse the table of its result", function()
    local shared, scratch = { count = 0 }, {}
    local items = farm.numbers(20, function() return shared end)
    expect_on_root(farm.numbers(20, function(i) return { i + 1 } end),
      world:map(function(item, index)
        item.count = item.count + 1
        scratch[1] = item.count + index
        return scratch
      end, items))
    expect.same({ count = 0 }, shared)
  end)

  it("lets a task communicate on mpi.self, and leaves the user's messages alone", function()
    local before, after = ranks.neighbors(world)
    local request = world:isend("mine", after)
    expect_on_root({ 2, 8, 18 }, world:map(function(x)
      return mpi.self:allreduce(2, mpi.SUM) * mpi.self:map(square, { x })[1]
    end, { 1, 2, 3 }))
    expect.same({ "mine", before, 0 }, { world:recv() })
    request:wait()
  end)

  it("leaves the user's random numbers alone", function()
    math.randomseed(5)
    local wanted = math.random(0)
    math.randomseed(5)
    world:map(square, { 1 })
    expect.same(wanted, math.random(0))
  end)

  it("seeds each attempt from the key or index, and then gives the stream back", function()
    local function draw() return math.random(0) end
    math.randomseed(5)
    local wanted = draw()
    math.randomseed(5)
    local by_index = world:map(draw, { "a", "b" }, { seed = 1 })
    local by_key = world:map(draw, { "a", "b" }, { seed = 1, key = tostring })
    expect.same(wanted, draw())
    if not by_index then return end
    expect.same(by_index, mpi.self:map(draw, { "c", "d" }, { seed = 1 }))
    expect.same({ by_key[2], by_key[1] },
      mpi.self:map(draw, { "b", "a" }, { seed = 1, key = tostring }))
    assert.are_not.equal(by_index[1], by_index[2])
    assert.are_not.equal(by_index[2], mpi.self:map(draw, { "a" }, { seed = 2 })[1])
  end)

  it("shows the item and the traceback of a failure", function()
    local function solve() error("no solution") end
    local message = expect.all_raise(world, function()
      world:map(function() return (solve()) end, { { depth = 7 } })
    end, "no solution", "{depth = 7}", "'solve'")
    assert.is_nil(message:find("[mpilua", 1, true))
  end)

  it("fails on all ranks if on_result raises, and spares the root for it", function()
    expect.all_raise(world, function()
      world:map(function() return world.rank end, farm.numbers(1000), {
        on_result = function(_, rank)
          error(rank == 0 and last > 0 and "on the root" or "disk full")
        end,
      })
    end, "map", "disk full")
  end)

  it("refuses keys that are no strings, or not unique", function()
    for _, case in ipairs {
      { function(x) return "k" .. x % 2 end, "items 1 and 3 have the same key" },
      { identity, "item 1 must be a string" }, { error, "key of item 1: 1" },
    } do
      expect.all_raise(world, function() world:map(square, { 1, 2, 3 }, { key = case[1] }) end,
        case[2])
    end
  end)

  it("fails a task whose result cannot be sent", function()
    local function f(x) return { handle = x == 2 and coroutine.create(print) } end
    expect.all_raise(world, function() world:map(f, { 1, 2 }) end, "item 2", "be sent", "handle")
    local results, errors = world:map(f, { 1, 2 }, { keep_going = true })
    expect_on_root({ { handle = false } }, results)
    if errors then expect.mentions(errors[2], "item 2", "be sent") end
  end)

  it("fails a task whose result cannot be rebuilt", function()
    local Fragile = {}
    mpi.register("map_spec.Fragile", Fragile, { encode = tostring, decode = error })
    local function f(x) return x == 2 and setmetatable({}, Fragile) end
    expect.all_raise(world, function() world:map(f, { 1, 2 }) end, "item 2", "be rebuilt")
    local results, errors = world:map(f, { 1, 2 }, { keep_going = true })
    expect_on_root({ false }, results)
    if errors then expect.mentions(errors[2], "item 2", "be rebuilt") end
  end)

  it("tells an error that is no string", function()
    expect.all_raise(world, function() world:map(error, { { code = 42 } }) end, "code = 42")
    expect.all_raise(world, function() world:map(error, { false }) end, "item 1: false")
  end)

  it("refuses bad options from any one rank, before any task runs", function()
    for _, case in ipairs {
      { { chunk = 0 }, "chunk" }, { { chunk = 1.5 }, "chunk" }, { { chunk = "2" }, "chunk" },
      { { root = world.size }, "root" }, { { progress = 1 }, "progress" },
      { { checkpoint = true }, "checkpoint" }, { { checkpoint = "a\0b" }, "checkpoint" },
      { { keepgoing = true }, "keepgoing" }, { "fast", "options" },
      { { timeout = 0 }, "timeout" }, { { timeout = 1, isolate = false }, "isolate" },
      { { retries = -1 }, "retries" }, { { seed = "1" }, "seed" }, { { key = "name" }, "key" },
    } do
      expect.all_raise(world, function()
        world:map(error, { "ran" }, ranks.only(world, last, case[1]))
      end, "map", "rank " .. last, case[2])
    end
  end)

  it("refuses a bad task or bad items", function()
    expect.all_raise(world, function() world:map({ 1 }, square) end, "must be a function")
    expect.all_raise(world, function() world:map(square) end, "must be a list")
    expect.all_raise(world, function() world:map(square, { a = 1 }) end, "must be a list")
    expect.all_raise(world, function() world:map(square, { 1, nil, 3 }) end, "must be a list")
    expect.all_raise(world, function() world:map(square, { [0] = 1, 2 }) end, "must be a list")
    expect.all_raise(world, function() world:map(square, { 1, io.tmpfile() }) end, "map", "[2]")
  end)

  ranks.several(it)("refuses ranks that name different roots", function()
    expect.all_raise(world, function() world:map(square, {}, world.rank) end, "map", "root")
  end)

  it("goes by the root's options", function()
    local results = world:map(fails_at(1), { 1, 2 }, { keep_going = world.rank == 0 })
    expect_on_root({ [2] = 4 }, results)
  end)

  it("refuses on all ranks a checkpoint for other items", function()
    local file <close> = farm.scratch(world)
    world:map(square, { 1, 2 }, { checkpoint = file.path })
    expect.all_raise(world, function()
      world:map(square, { 1, 3 }, { checkpoint = file.path })
    end, file.path, "other items")
    expect_on_root({ 1, 4 }, world:map(error, { 1, 2 }, { checkpoint = file.path }))
  end)
end)
