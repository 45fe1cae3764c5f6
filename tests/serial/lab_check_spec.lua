local mpi = require "mpilua.serial"
local lab = require "mpilua.lab"
local ops = require "mpilua.ops"
local problems = require "tests.support.problems"

local function add(a, b) return a + b end
local function subtract(a, b) return a - b end
local function mean(a, b) return (a + b) / 2 end

local function assert_says(text, report)
  assert.matches(text, tostring(report), 1, true)
end

local function segment(size)
  return { flag = math.random(2) == 1, sum = math.random(size) }
end

describe("lab.check", function()
  it("passes a lawful operator, and judges the identity only if there is one", function()
    local report = lab.check(add, { 1, 2, 3 })
    assert.same({ associative = true, commutative = true, counterexamples = {}, rounding = {} },
      report)
    assert.is_true(lab.check(add, { 1, 2, 3 }, { identity = 0 }).identity)
    assert.is_true(lab.check(mpi.LOR, { true, false }, { identity = false }).identity)
  end)

  it("finds subtraction out with the shortest samples", function()
    local report = lab.check(subtract, { 1000000, 5000, 1, 2 })
    assert.same({ operands = { 1, 1, 1, n = 3 }, left = -1, right = 1 },
      report.counterexamples.associative)
    assert.equal([[
associative: no
commutative: no

Not associative:
  a = 1
  b = 1
  c = 1
  op(op(a, b), c) = -1
  op(a, op(b, c)) = 1
  The result would change with the number of ranks.

Not commutative:
  a = 1
  b = 2
  op(a, b) = -1
  op(b, a) = 1
  That is allowed: collectives combine values in rank order.]], tostring(report))
  end)

  it("finds a mean of means, whatever the scale of the numbers", function()
    for _, samples in ipairs { { 1, 2 }, { 1e-30, 2e-30 }, { 1e30, 1.001e30 }, { 1e300, 1, 2 } } do
      local report = lab.check(mean, samples)
      assert.same({ false, true }, { report.associative, report.commutative })
    end
    local report = lab.check(function(a, b)
      return { n = a.n + b.n, mean = mean(a.mean, b.mean) }
    end, function(size) return { n = 1, mean = math.random(size) } end)
    assert_says("They differ at .mean:", report)
  end)

  it("finds a mean of means beside a large float that is only passed on", function()
    local function latest_mean(a, b) return { time = b.time, mean = mean(a.mean, b.mean) } end
    local samples = {}
    for i = 1, 3 do samples[i] = { time = 1.7e18 + 1e9 * i, mean = i + 0.0 } end
    assert.is_false(lab.check(latest_mean, samples).associative)
  end)

  it("passes a compensated sum, whose small part is all rounding", function()
    local function two_sum(a, b)
      local sum = a.sum + b.sum
      local part = sum - a.sum
      return { sum = sum, lost = a.lost + b.lost + (a.sum - (sum - part)) + (b.sum - part) }
    end
    local report = lab.check(two_sum, function(size)
      return { sum = (math.random() - 0.5) * 2 ^ math.random(-size, size), lost = 0.0 }
    end)
    assert.is_true(report.associative, tostring(report))
  end)

  it("tells a segmented sum from one that drops the left flag", function()
    local function segmented(keeps_flag)
      return function(a, b)
        return { flag = keeps_flag and a.flag or b.flag, sum = b.flag and b.sum or a.sum + b.sum }
      end
    end
    assert.is_true(lab.check(segmented(true), segment).associative)
    local operands = lab.check(segmented(false), segment).counterexamples.associative.operands
    assert.same({ 1, 1, 1 }, { operands[1].sum, operands[2].sum, operands[3].sum })
    assert.same({ true, false }, { operands[2].flag, operands[3].flag })
  end)

  it("finds an identity that is wrong, also on one side only", function()
    local report = lab.check(math.max, { 3, -2, 5 }, { identity = 0 })
    assert.same({ operands = { -2, n = 1 }, left = 0, right = -2 }, report.counterexamples.identity)
    assert_says("e = 0\n  a = -2\n  op(e, a) = 0", report)
    assert_says("op(a, e) = 0", lab.check(function(_, b) return b end, { 1 }, { identity = 0 }))
  end)

  it("tries the identity against itself, and in the other laws", function()
    local problem = problems.by_name["log-sum-exp"]
    local op, options = problem.faults["inf - inf on two empty sides"].op, { identity = -math.huge }
    for _, samples in ipairs { { 1, 1000, -5 }, function() return math.random() end } do
      local report = lab.check(op, samples, options)
      assert.same({ false, false }, { report.identity, report.associative })
      assert.same({ -math.huge, n = 1 }, report.counterexamples.identity.operands)
      assert_says("Not an identity:\n  e = -inf\n  op(e, e) = nan\n", report)
      assert.same({}, lab.check(problem.op, samples, options).counterexamples)
    end
    local function weighted(a, b)
      return { n = a.n + b.n, mean = (a.n * a.mean + b.n * b.mean) // (a.n + b.n) }
    end
    assert_says("op(e, e) raised",
      lab.check(weighted, { { n = 1, mean = 2 } }, { identity = { n = 0, mean = 0 } }))
  end)

  it("does not blame the other laws for a value that is no identity", function()
    local report = lab.check(ops.concat, { "a", "b" }, { identity = {} })
    assert.same({ false, true }, { report.identity, report.associative })
  end)

  it("points out a NaN that arises from operands without one", function()
    local report = lab.check(add, { math.huge, -math.huge })
    assert.is_true(report.associative)
    assert.same({ math.huge, -math.huge, n = 2 }, report.nan.operands)
    assert_says("made a NaN from operands that hold none:\n  a = inf\n  b = -inf\n", report)
    local function pair(x) return { values = mpi.array("float32", { { 1, x } }) } end
    assert.is_table(lab.check(mpi.PROD, { pair(0), pair(math.huge) }).nan)
    assert.is_nil(lab.check(add, { 0 / 0, 1 }).nan)
  end)

  it("mixes the sizes of one shape, if each gives only one operand", function()
    for _, generate in ipairs {
      function(size) return size end,
      function(size) return { mean = size, name = "a", nested = { size } } end,
      function(size) return mpi.zeros("float64", size < 10 and 2 or size):fill(size) end,
    } do
      local report = lab.check(mpi.elementwise(function(a, b)
        return type(a) == "string" and a or mean(a, b)
      end), generate)
      assert.is_false(report.associative)
      assert_says("so sizes were mixed", report)
    end
    assert.same({ associative = true, commutative = true, counterexamples = {}, rounding = {} },
      lab.check(add, function(size) return size end))
    local report = lab.check(function(f, g) return function(x) return g(f(x)) end end,
      function(size) return function(x) return size * x + 1 end end,
      { equal = function(f, g) return f(3) == g(3) end })
    assert.same({ true, false }, { report.associative, report.commutative })
  end)

  it("calls a law untested if no two different samples can meet", function()
    local function modular(a, b)
      assert(a.modulus == b.modulus, "two moduli")
      return { modulus = a.modulus, value = (a.value + b.value) % a.modulus }
    end
    local function bytewise_max(a, b)
      return (a:gsub("()(.)", function(i, x) return mpi.MAX(x, b:sub(i, i)) end))
    end
    for _, case in ipairs {
      { "same shape", mpi.SUM, function(size) return mpi.zeros("int32", size):fill(size) end },
      { "same shape", mpi.SUM, function(size) return { [size] = 1 } end },
      { "same shape", bytewise_max, function(size) return ("x"):rep(size) end },
      { "two moduli", modular, function(size) return { modulus = size + 1, value = size } end },
      { "samples that differ", mean, { 5 } },
      { "samples that differ", mpi.SUM, { { 5 }, { 5 } } },
    } do
      local report = lab.check(case[2], case[3])
      assert.same({ true, true }, { report.associative, report.commutative })
      assert.same({ associative = true, commutative = true }, report.untested)
      assert.matches("^associative: untested\ncommutative: untested\n\n", tostring(report))
      assert_says(case[1], report)
    end
    assert.is_true(lab.check(add, { 0 }, { identity = 0 }).untested.identity)
    assert.is_nil(lab.check(add, { 1 }, { identity = 0 }).untested.identity)
  end)

  it("gives the caller's line when it cannot compare results", function()
    local _, message = pcall(function()
      lab.check(function(a) return function() return a end end, { 1, 2 })
    end)
    assert.matches("lab_check_spec.lua:%d+: lab.check: cannot compare", message)
  end)

  it("does not mix sizes that decide a parameter", function()
    local function modular(a, b) return { ring = a.ring, x = (a.x + b.x) % b.ring.modulus } end
    for _, generate in ipairs {
      function(size) return { ring = { modulus = size + 1 }, x = size } end,
      function(size) return { ring = { modulus = size + 1 }, x = 1 } end,
    } do
      local report = lab.check(modular, generate)
      assert.same({ true, true }, { report.associative, report.commutative })
      assert.same({ associative = true, commutative = true }, report.untested)
      assert_says("only passes on", report)
    end
    assert.is_true(lab.check(function(a, b)
      return mpi.array("int64", { a[1], (a[2] + b[2]) % a[1] })
    end, function(size) return mpi.array("int64", { size + 1, size }) end).untested.associative)
    local function two_rings(size) return { ring = { modulus = 70 + size % 2 }, x = size } end
    assert.same({ associative = true, commutative = true, counterexamples = {}, rounding = {} },
      lab.check(modular, two_rings))
    assert.is_false(lab.check(function(a, b)
      return { ring = a.ring, x = (a.x - b.x) % a.ring.modulus }
    end, two_rings).associative)
  end)

  it("tries associativity across a field that nothing depends on", function()
    local function check(op)
      return lab.check(function(a, b) return { dim = b.dim, x = op(a.x, b.x) } end,
        function(size) return { dim = size, x = size } end)
    end
    assert.is_false(check(mean).associative)
    assert.same({ commutative = true }, check(add).untested)
    assert.is_true(check(add).associative and check(add).commutative)
  end)

  it("keeps sizes apart if they give several operands", function()
    local function modular(a, b) return { a[1], (a[2] + b[2]) % a[1] } end
    local report = lab.check(modular, function(size) return { size, math.random(size) - 1 } end)
    assert.same({ associative = true, commutative = true, counterexamples = {}, rounding = {} },
      report)
  end)

  it("tries as many cases as it is asked to", function()
    local many = {}
    for i = 1, 500 do many[i] = i end
    for _, samples in ipairs { { 1, 2 }, many, math.random, function(size) return size end } do
      for _, cases in ipairs { 2, 37, 400 } do
        local yes = (": yes (%d cases)"):format(cases)
        assert.equal("associative" .. yes .. "\ncommutative" .. yes .. "\nidentity" .. yes,
          tostring(lab.check(add, samples, { identity = 0, cases = cases })))
      end
    end
  end)

  it("passes right operators on large and small floats, with their identities", function()
    for name, problem in pairs(problems.by_name) do
      local generate = select(2, problems.arguments(problem, nil, true)).data
      local report = lab.check(problem.op, function(size) return problem.of(generate(size)) end,
        { identity = problem.of {}, cases = 50 })
      assert.is_true(report.associative and report.identity ~= false and not report.nan,
        name .. "\n" .. tostring(report))
    end
  end)

  it("finds an operator that cannot take its own result", function()
    local report = lab.check(function(a, b) return a.sum + b.sum end, { { sum = 1 } })
    assert.same({ false, true }, { report.associative, report.commutative })
    assert.same({ 2, { sum = 1 }, n = 2 }, report.counterexamples.associative.operands)
    assert_says("op(a, b) = 2\n  op(op(a, b), c) raised:", report)
    assert_says("cannot take its own result", report)
  end)

  it("finds a fault that only larger results show", function()
    local function forgetful(a, b) return #a + #b > 6 and a or a .. b end
    assert.is_false(lab.check(forgetful, { "a", "b" }).associative)
  end)

  it("finds the one bad sample among many", function()
    local samples = {}
    for i = 1, 3000 do samples[i] = i end
    local report = lab.check(function(a, b) return a == 2500 and 0 or math.max(a, b) end, samples)
    assert.is_false(report.associative)
    assert.same({ 1, 2500, n = 2 }, report.counterexamples.commutative.operands)
  end)

  it("reports an operator that raises, with the operands", function()
    local function picky(a, b) return b == 2 and error("no twos", 0) or a end
    local report = lab.check(picky, { 1, 2 })
    assert.same({ operands = { 1, 2, n = 2 }, error = "no twos" },
      report.counterexamples.commutative)
    assert_says("raised an error\n  a = 1\n  b = 2\n  op(a, b) raised: no twos", report)
    assert.is_false(lab.check(function() return coroutine.create(add) end, { 1 }).associative)
  end)

  it("remarks on a missing return", function()
    assert_says("Is a `return` missing?", lab.check(function(a, b) a[1] = b[1] end, { { 1 } }))
  end)

  it("passes float addition, noting the rounding, also after cancellation", function()
    for _, samples in ipairs {
      { 0.1, 0.2, 0.3 }, { 0.1, 0.2, -0.3 }, { 1e16, -1e16, 1.0 },
      function(size) return (math.random() - 0.5) * 2 ^ math.random(-size, size) end,
      function() return mpi.array("float32", { math.random(), math.random() - 0.5 }) end,
      function() return mpi.array("complex64", { { math.random(), math.random() - 0.5 } }) end,
    } do
      local report = lab.check(mpi.SUM, samples)
      assert.is_true(report.associative, tostring(report))
      assert.is_table(report.rounding.associative)
      assert.matches("^associative: yes, up to float rounding[^\n]*\ncommutative: yes[^\n]*$",
        tostring(report))
    end
  end)

  it("takes a tolerance, or a comparison of the user's", function()
    assert.is_false(lab.check(add, { 0.1, 0.2, 0.3 }, { tolerance = 0 }).associative)
    assert_says("a relative difference of 2.5e-07", lab.check(mean, { 1000000, 1000001 }))
    assert.is_true(lab.check(mean, { 100, 101 }, { tolerance = 0.1 }).associative)
    local function same_length(a, b) return #a == #b end
    local function join(a, b) return a .. b end
    assert.is_true(lab.check(join, { "a", "b" }, { equal = same_length }).commutative)
  end)

  it("never puts a difference of integers down to rounding", function()
    assert.is_false(lab.check(math.min, { 1 << 60 }, { identity = (1 << 60) - 1 }).identity)
  end)

  it("compares NaN, cycles, tables as keys and arrays by content", function()
    local function left(a) return a end
    local cycle = {}
    cycle.next = cycle
    for _, value in ipairs { 0 / 0, cycle, { [{ 1 }] = 1, [{ 1 }] = 2 }, mpi.zeros("int8", 2) } do
      assert.is_true(lab.check(left, { value }).commutative)
    end
    for _, pair in ipairs {
      { { [{ 1 }] = 1 }, { [{ 2 }] = 1 } }, { {}, { x = false } },
      { mpi.zeros("int8", 2), mpi.zeros("int16", 2) },
      { mpi.zeros("int8", 0, 2), mpi.zeros("int8", 0, 3) },
      { mpi.array("int8", { 1 }), mpi.array("int8", { 2 }) },
    } do
      assert.is_false(lab.check(left, pair).commutative)
    end
  end)

  it("asks how to compare functions", function()
    local function compose(f, g) return function(x) return g(f(x)) end end
    local samples = { function(x) return x + 1 end, function(x) return 2 * x end }
    assert.error_matches(function() lab.check(compose, samples) end, "give the option equal")
    local report = lab.check(compose, samples, { equal = function(f, g) return f(3) == g(3) end })
    assert.same({ true, false }, { report.associative, report.commutative })
  end)

  it("never changes its samples", function()
    local samples, identity = { { 1 }, { 2 } }, { 0 }
    local report = lab.check(function(a, b)
      a[1], b[1] = a[1] + b[1], nil
      return a
    end, samples, { identity = identity })
    assert.same({}, report.counterexamples)
    assert.same({ { { 1 }, { 2 } }, { 0 } }, { samples, identity })
  end)

  it("gives the same report for the same seed", function()
    local function text(seed)
      return tostring(lab.check(subtract, function() return math.random() end, { seed = seed }))
    end
    assert.equal(text(), text())
    assert.equal(text(7), text(7))
    assert.not_equal(text(7), text(8))
  end)

  it("leaves math.random depending on the caller's seed", function()
    local function draw_after_check(seed)
      math.randomseed(seed)
      lab.check(add, { 1 })
      return math.random(0)
    end
    assert.equal(draw_after_check(1), draw_after_check(1))
    assert.not_equal(draw_after_check(1), draw_after_check(2))
  end)

  it("refuses a generated sample or an identity that a collective would", function()
    assert.error_matches(function() lab.check(add, function() return coroutine.create(add) end) end,
      "lab.check: a generated sample: cannot serialize a coroutine")
    assert.error_matches(function() lab.check(mpi.SUM, { 1 }, { identity = "0" }) end,
      "lab.check: the option identity: mpi.SUM has no meaning for a string")
  end)

  it("refuses bad arguments", function()
    for message, call in pairs {
      ["the operator must be a function"] = { 1, { 1 } },
      ["no samples"] = { add, {} },
      ["must be a list or a function"] = { add, { sum = 1 } },
      ["sample 2: "] = { add, { 1, coroutine.create(add) } },
      ['unknown option "identiy"'] = { add, { 1 }, { identiy = 0 } },
      ["cases must be a whole number, 1 or more"] = { add, { 1 }, { cases = 0.5 } },
      ["tolerance must be a number, 0 or more"] = { add, { 1 }, { tolerance = -1 } },
    } do
      assert.error_matches(function() lab.check(table.unpack(call)) end, message, 1, true)
    end
  end)
end)
