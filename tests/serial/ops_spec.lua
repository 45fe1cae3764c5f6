local mpi = require "mpilua.serial"
local lab = require "mpilua.lab"
local ops = require "mpilua.ops"

local function random_list(length, most)
  local list = {}
  for i = 1, length do list[i] = math.random(most) end
  return list
end

local function assert_refused(message, f, ...)
  local ok, failure = pcall(f, ...)
  assert.is_false(ok)
  assert.matches(message, failure, 1, true)
end

local function by_score(a, b)
  return a.score < b.score
end

describe("ops", function()
  it("concat joins strings and lists", function()
    assert.equal("ab", ops.concat("a", "b"))
    assert.same({ 1, false, 3 }, ops.concat({ 1 }, { false, 3 }))
    assert.same({ 1 }, ops.concat({}, { 1 }))
    assert_refused('got "a" and {1}', ops.concat, "a", { 1 })
    assert_refused("two strings or two lists", ops.concat, 1, 2)
    assert_refused("two strings or two lists", ops.concat, { 1 }, { x = 1 })
    assert_refused("two strings or two lists", ops.concat, { 1 }, { 1, nil, 3 })
    assert_refused("two strings or two lists", ops.concat, table.pack(1, 2), { 3 })
  end)

  it("union joins sets, and does not mistake lists for them", function()
    assert.same({ a = true, b = true }, ops.union({ a = true, b = false }, { a = false, b = true }))
    assert_refused("expected a set", ops.union, { "a" }, {})
    assert_refused("expected a set", ops.union, {}, { "b" })
  end)

  it("take no method or default of a class for an entry", function()
    local function instance(entries)
      return setmetatable(entries, { __index = { add = print, least = 0 } })
    end
    assert.same({ a = true, add = true }, ops.union(instance { a = true }, { add = true }))
    assert.same({ least = 5 }, ops.merge(mpi.MIN)(instance {}, { least = 5 }))
    assert.same({ add = 5 }, ops.fields { add = ops.optional(mpi.SUM) }({ add = 5 }, instance {}))
  end)

  it("merge combines shared keys in order and keeps the rest", function()
    assert.same({ a = "lr", b = false, c = "r" },
      ops.merge(ops.concat)({ a = "l", b = false }, { a = "r", c = "r" }))
    assert.same({ ok = false }, ops.merge(mpi.LAND)({ ok = false }, { ok = true }))
    assert_refused("the operator must be a function, not nil", ops.merge)
    assert_refused("expected a table, got nil", ops.merge(mpi.SUM), {}, nil)
  end)

  it("fields gives each field its operator, and names the one that fails", function()
    local op = ops.fields { n = mpi.SUM, log = ops.concat, worst = ops.optional(mpi.MAX) }
    assert.same({ n = 3, log = "ab", worst = 9 },
      op({ n = 1, log = "a" }, { n = 2, log = "b", worst = 9 }))
    assert_refused('in the field "log"', op, { n = 1 }, { n = 2, log = "b" })
    assert_refused('no operator for the field "x"', op, { n = 1, log = "" }, { x = 1 })
    assert_refused('the operator for "n" must be a function', ops.fields, { n = 1 })
  end)

  it("optional skips nil but not false", function()
    local op = ops.optional(mpi.LAND)
    assert.same({ true, true, false }, { op(nil, true), op(true, nil), op(false, true) })
    assert.is_nil(op(nil, nil))
  end)

  it("topk agrees with a stable sort, however the list is cut", function()
    math.randomseed(1)
    for _ = 1, 200 do
      local items, k = {}, math.random(0, 12)
      for i, score in ipairs(random_list(math.random(0, 40), 8)) do
        items[i] = { score = score, position = i }
      end
      local cut, sorted = math.random(0, #items), mpi.copy(items)
      table.sort(sorted, function(a, b)
        return a.score > b.score or a.score == b.score and a.position < b.position
      end)
      local left = ops.topk_of(table.move(items, 1, cut, 1, {}), k, by_score)
      local right = ops.topk_of(table.move(items, cut + 1, #items, 1, {}), k, by_score)
      assert.same(table.move(sorted, 1, k, 1, {}), ops.topk(k, by_score)(left, right))
    end
  end)

  it("topk_of leaves its list alone, and takes arrays", function()
    local list = { 2, 9, 4 }
    assert.same({ 9, 4 }, ops.topk_of(list, 2))
    assert.same({ 2, 9, 4 }, list)
    assert.same({ 9, 4, 2 }, ops.topk_of(mpi.array("int32", list), math.maxinteger))
  end)

  it("topk refuses what would give a wrong order", function()
    assert_refused("made by topk_of", ops.topk(2), { 1, 2 }, {})
    assert_refused("NaN", ops.topk_of, { 1, 0 / 0, 2 }, 2)
    assert_refused("expected a list", ops.topk_of, { word = 3 }, 2)
    assert_refused("k must be a whole number", ops.topk, -1)
  end)

  it("moments are the count, mean, population variance and range", function()
    local record = ops.moments(ops.moments_of { 2, 4, 4 }, ops.moments_of { 4, 5, 5, 7, 9 })
    assert.same({ 8, 2, 9 }, { record.n, record.min, record.max })
    assert.near(5, record.mean, 1e-14)
    assert.near(4, record.variance, 1e-14)
    assert.same(ops.moments_of { 1, 2 }, ops.moments_add(ops.moments_add(nil, 1), 2))
    assert.same(ops.moments_of { 1, 2 }, ops.moments_of(mpi.array("uint8", { { 1 }, { 2 } })))
  end)

  it("moments keep their precision far from zero", function()
    local records = {}
    for i = 1, 100 do records[i] = ops.moments_of { 1e9 + i, 1e9 - i } end
    local record = lab.simulate("reduce", records, ops.moments)
    assert.near(101 * 201 / 6, record.variance, 1e-6)
    assert.equal(2.0 ^ 63, ops.moments_of { math.maxinteger, math.maxinteger }.mean)
  end)

  it("moments carry infinities and NaN from any position", function()
    for _, numbers in ipairs { { math.huge, 1, 2 }, { 1, 2, math.huge } } do
      assert.equal(math.huge, ops.moments_of(numbers).mean)
    end
    for _, numbers in ipairs { { 0 / 0, 1, 2 }, { 1, 3, 0 / 0, 2 } } do
      local record = ops.moments_of(numbers)
      for _, name in ipairs { "mean", "variance", "min", "max" } do
        assert.is_true(record[name] ~= record[name], name)
      end
    end
  end)

  it("moments refuse what is no number or record", function()
    assert_refused('entry 2 is "3", not a number', ops.moments_of, { 1, "3" })
    assert_refused("expected a number, got nil", ops.moments_add, nil, nil)
    assert_refused("made by moments_of", ops.moments, ops.moments_of {}, { 1, 2 })
  end)

  it("are all associative, with their identities", function()
    local function set(size)
      local members = {}
      for _, member in ipairs(random_list(size, 20)) do members[member] = true end
      return members
    end
    local function times(size)
      local list = random_list(math.random(0, size), 100000)
      for i = 1, #list do list[i] = 1.7e9 + list[i] / 7 end
      return ops.moments_of(list)
    end
    for _, case in ipairs {
      { ops.concat, { "a", "b", "cd" }, "", false },
      { ops.union, set, {}, true },
      { ops.merge(ops.concat), { { a = "1" }, { a = "2", b = "3" } }, {}, false },
      { ops.topk(3), function(size) return ops.topk_of(random_list(size, 50), 3) end, {}, true },
      { ops.moments, times, ops.moments_of {}, true },
    } do
      local op, samples, identity, commutes = table.unpack(case)
      local report = lab.check(op, samples, { identity = identity })
      assert.same({ true, true, commutes },
        { report.associative, report.identity, report.commutative }, tostring(report))
    end
  end)
end)
