local lab = require "mpilua.lab"
local mpi = require "mpilua.serial"
local ops = require "mpilua.ops"
local problems = require "tests.support.problems"

local function assert_says(text, report)
  assert.matches(text, tostring(report), 1, true)
end

local function same(list) return list end
local function length(list) return #list end

local function sum(list)
  local total = 0
  for _, x in ipairs(list) do total = total + x end
  return total
end

local function numbers(count)
  local list = {}
  for i = 1, count do list[i] = i end
  return list
end

local function flatten(runs)
  local items = {}
  for _, run in ipairs(runs) do table.move(run, 1, #run, #items + 1, items) end
  return items
end

-- The options for a sum, with changes.
local function summing(changes)
  local options = { of = sum, expect = sum, data = { 1, 2, 3 } }
  for name, value in pairs(changes) do options[name] = value end
  return options
end

describe("lab.verify", function()
  for name, problem in pairs(problems.by_name) do
    for source, generated in pairs { ["a list"] = false, ["a generator"] = true } do
      it(("passes %s from %s, and catches its faults"):format(name, source), function()
        local op, options = problems.arguments(problem, nil, generated)
        options.cases = 200
        local report = lab.verify(op, options)
        assert.is_true(report.ok, tostring(report))
        assert.matches("^right answer: yes[^\n]* %(200 cases%)$", tostring(report))
        for fault_name, fault in pairs(problem.faults) do
          report = lab.verify(problems.arguments(problem, fault, generated))
          assert.is_false(report.ok, fault_name)
          assert.is_true(#flatten(report.counterexample.runs) <= 4, tostring(report))
        end
      end)
    end
  end

  it("shows the runs, both answers and the steps", function()
    local report = lab.verify(mpi.MAX, summing { data = { 7, 7 } })
    assert.same({ runs = { { 7 }, { 7 } }, got = 7, expected = 14 }, report.counterexample)
    assert.equal([[
right answer: no

With 2 items on 2 ranks:
  run of rank 0 = {7}
  run of rank 1 = {7}
  got = 7
  expected = 14

reduce over 2 ranks: 1 operator call in 1 round
[0-1] 7
├─ [0] 7
└─ [1] 7]], tostring(report))
  end)

  it("tries 1 to 16 ranks, empty runs, each item alone and the whole list, in order", function()
    local ranks, alone, longest, has_empty = {}, {}, 0, false
    assert.is_true(lab.verify(ops.concat, {
      data = numbers(300),
      of = function(run) return { run } end,
      finish = function(runs)
        ranks[#runs], has_empty = #runs, has_empty or #runs[1] == 0
        return flatten(runs)
      end,
      expect = function(items)
        for i = 2, #items do assert(items[i - 1] < items[i]) end
        if #items == 1 then alone[items[1]] = items[1] end
        longest = math.max(longest, #items)
        return items
      end,
    }).ok)
    assert.same({ numbers(16), numbers(300), 300, true }, { ranks, alone, longest, has_empty })
  end)

  it("shrinks until no item or rank can be dropped", function()
    local function capped(a, b) return math.min(a + b, 100) end
    local report = lab.verify(capped, { of = length, expect = length, data = numbers(500) })
    assert.same({ 101, 2 }, { #flatten(report.counterexample.runs), #report.counterexample.runs })
    assert.same({ 100, 101 }, { report.counterexample.got, report.counterexample.expected })

    local function count_ranks(a, b) return a + b > 11 and error("too many", 0) or a + b end
    report = lab.verify(count_ranks, summing {
      of = function() return 1 end, equal = function() return true end })
    assert.same({ 1, 12 }, { #flatten(report.counterexample.runs), #report.counterexample.runs })
  end)

  it("gets past a case from which no single item can be dropped", function()
    local report = lab.verify(mpi.SUM, {
      data = numbers(6), of = length, cases = 1,
      expect = function(items) return (#items == 6 or #items == 1) and 0 or #items end,
    })
    assert.equal(1, #flatten(report.counterexample.runs))
  end)

  it("finds the one tie in a long list", function()
    local problem = problems.by_name["top three"]
    local op, options = problems.arguments(problem, problem.faults["drops ties"])
    options.data = ops.concat(numbers(1000), { 17 })
    assert.same({ 17, 17 }, flatten(lab.verify(op, options).counterexample.runs))
  end)

  it("takes parts of what a generator gives, if that ignores the size", function()
    local problem = problems.by_name.maximum
    local op, options = problems.arguments(problem, problem.faults["starts from 0"])
    options.data = function() return { 4, -1, 6 } end
    assert.same({ { -1 } }, lab.verify(op, options).counterexample.runs)
  end)

  it("reports what raised, and on which runs", function()
    local problem = {}
    local function fail() error(problem) end
    for text, arguments in pairs {
      ["op(left, right) raised on [0] and [1]"] = { fail, {}, 2 },
      ["of(run of rank 0) failed"] = { mpi.SUM, { of = fail }, 1 },
      ["finish raised"] = { mpi.SUM, { finish = fail }, 1 },
      ["equal raised"] = { mpi.SUM, { equal = fail }, 1 },
    } do
      local op, changes, ranks = table.unpack(arguments)
      local report = lab.verify(op, summing(changes))
      assert.equal(problem, report.counterexample.error)
      assert.equal(ranks, #report.counterexample.runs)
      assert_says(text, report)
    end
    assert_says("mpi.SUM has no meaning for nil", lab.verify(mpi.SUM, summing {
      of = function(run) return run[1] and sum(run) end }))
  end)

  it("points to the likely cause", function()
    local problem = problems.by_name.covariance
    assert_says("The operator made a NaN from [0] and [1]",
      lab.verify(problems.arguments(problem, problem.faults["0/0 on two empty sides"])))
    assert_says("Is a `return` missing?", lab.verify(function() end, summing {}))
    assert_says("Is the option finish missing?", lab.verify(ops.concat, summing { of = same }))
    assert_says("the operator is not called", lab.verify(mpi.SUM, summing { of = length }))
  end)

  it("passes the variance of equal numbers, remarking that it says little", function()
    for _, name in ipairs { "variance from sums of squares", "ops.moments far from zero" } do
      local op, options = problems.arguments(problems.by_name[name])
      options.data, options.cases = { 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1 }, 200
      local report = lab.verify(op, options)
      assert.is_true(report.ok, tostring(report))
      assert_says("No list had two different items", report)
    end
  end)

  it("takes a tolerance, or a comparison of the user's", function()
    local data = { 0.1, 0.2, 0.3 }
    assert_says("yes, up to float rounding", lab.verify(mpi.SUM, summing { data = data }))
    assert.is_false(lab.verify(mpi.SUM, summing { data = data, tolerance = 0 }).ok)
    local function nearly(total) return total * 1.001 end
    assert.is_false(lab.verify(mpi.SUM, summing { finish = nearly }).ok)
    assert.is_true(lab.verify(mpi.SUM, summing { finish = nearly, tolerance = 0.01 }).ok)
    assert.is_true(lab.verify(mpi.SUM, summing {
      finish = nearly, equal = function(got, expected) return got > expected end }).ok)
  end)

  it("points out a NaN that the user's comparison lets pass", function()
    assert_says("let a NaN pass", lab.verify(function() return 0 / 0 end, summing {
      equal = function(got, expected)
        local is_far = math.abs(got - expected) > 1e-9
        return not is_far
      end }))
  end)

  it("remarks on answers that are always NaN", function()
    local function broken(items) return { sum = sum(items), mean = 0 / 0 } end
    assert_says("Every expected answer holds a NaN",
      lab.verify(mpi.SUM, summing { of = broken, expect = broken }))
  end)

  it("compares all the values that finish and expect return", function()
    local function with_count(items) return sum(items), #items end
    local report = lab.verify(mpi.SUM, summing {
      data = { 5 }, expect = with_count, finish = function(total) return total, 0 end })
    assert.same({ runs = { { 5 } }, got = { 5, 0 }, expected = { 5, 1 } }, report.counterexample)
    assert.is_true(lab.verify(mpi.SUM, summing { expect = with_count }).ok)
  end)

  it("leaves out the parts for which expect has no answer, and says so", function()
    local report = lab.verify(mpi.SUM, summing {
      expect = function(items) return assert(items[2], "too short") and sum(items) end })
    assert.is_true(report.ok)
    assert.matches("Left out: %d+ cases in which expect raised.*too short", tostring(report))
  end)

  it("never changes the data, whatever the user's functions do to theirs", function()
    local data = { { 1 }, { 2 }, { 3 } }
    local function consume(run)
      local total = 0
      while run[1] do total = total + table.remove(table.remove(run)) end
      return total
    end
    assert.is_true(lab.verify(mpi.SUM, { of = consume, expect = consume, data = data }).ok)
    local report = lab.verify(mpi.MAX, { of = consume, expect = consume, data = data })
    assert.equal(report.counterexample.expected, consume(flatten(report.counterexample.runs)))
    assert.same({ { 1 }, { 2 }, { 3 } }, data)
  end)

  it("gives the same report for the same seed", function()
    local function text(seed)
      return tostring(lab.verify(mpi.MAX, summing {
        seed = seed, data = function() return { math.random(), math.random() } end }))
    end
    assert.equal(text(), text(1))
    assert.not_equal(text(7), text(8))
  end)

  it("refuses bad arguments, and a pass that would mean nothing", function()
    local function gives(value) return function() return value end end
    for message, options in pairs {
      ["expected {of =, expect =, data =} after the operator"] = { 1, 2 },
      ["the option of is missing"] = { expect = sum, data = { 1 } },
      ["the option data is missing"] = { of = sum, expect = sum },
      ['unknown option "expected"'] = { of = sum, expected = sum, data = { 1 } },
      ["the option cases must be a whole number, 1 or more"] = summing { cases = 0 },
      ["the option data has no items"] = summing { data = {} },
      ["the option data must be a list of items"] = summing { data = mpi.zeros("int8", 2) },
      ["item 2 of the data is nil"] = summing { data = table.pack(1, nil) },
      ["the data: cannot serialize a coroutine"] = summing { data = { coroutine.create(sum) } },
      ["data(size) must return a list of items, not 1"] = summing { data = gives(1) },
      ["data(size) gave only empty lists"] = summing { data = gives {} },
      ["expect raised on {1, 2, 3}"] =
        summing { expect = function(items) return assert(#items < 3) and sum(items) end },
      ["expect raised on {4}"] = summing { data = gives { 4 }, expect = error },
      ["expect gave nil for every list"] = summing { expect = gives(), finish = gives() },
      ["cannot compare answers that hold a function"] = summing { expect = gives, finish = gives },
    } do
      assert.error_matches(function() lab.verify(mpi.SUM, options) end, "lab.verify: " .. message,
        1, true)
    end
    assert.error_matches(function() lab.verify(summing {}) end, "the operator must be a function")
  end)
end)
