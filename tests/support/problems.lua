-- Reductions as users write them, for testing the lab. Each has `of`, `expect`, perhaps `finish`,
-- the right operator `op`, a list `data`, a maker of one random `item`, and in `faults` the wrong
-- versions: the fields that each replaces.
local mpi = require "mpilua.serial"
local ops = require "mpilua.ops"

local problems = {}

local function sum(list, term)
  local total = 0
  for i, item in ipairs(list) do total = total + (term and term(item, i) or item) end
  return total
end

local function whole(low, high)
  return function() return math.random(low, high) end
end

-- Of the points {x, y}.
local function comoments(run)
  if #run == 0 then return { n = 0, x = 0.0, y = 0.0, xy = 0.0 } end
  local x = sum(run, function(point) return point[1] end) / #run
  local y = sum(run, function(point) return point[2] end) / #run
  local xy = sum(run, function(point) return (point[1] - x) * (point[2] - y) end)
  return { n = #run, x = x, y = y, xy = xy }
end

local function merge_comoments(cross, guarded)
  return function(a, b)
    local n, dx, dy = a.n + b.n, b.x - a.x, b.y - a.y
    if guarded and n == 0 then return a end
    a.xy = a.xy + b.xy + cross * dx * dy * a.n * b.n / n
    a.n, a.x, a.y = n, a.x + dx * b.n / n, a.y + dy * b.n / n
    return a
  end
end

local function covariance(offset, spread)
  local function point(x, y) return { offset + spread * x, offset + spread * y } end
  return {
    of = comoments,
    op = merge_comoments(1, true),
    finish = function(total) return total.xy / total.n end,
    expect = function(points) return comoments(points).xy / #points end,
    data = { point(1, 1), point(2, 2), point(3, 1), point(4.7, -2.2), point(0.3, 9), point(1, 1) },
    item = function() return point(math.random(), math.random()) end,
    faults = {
      ["no cross term"] = { op = merge_comoments(0, true) },
      ["0/0 on two empty sides"] = { op = merge_comoments(1, false) },
    },
  }
end

problems.covariance = covariance(0, 1)
problems["covariance far from zero"] = covariance(1e9, 100)
problems["covariance of tiny numbers"] = covariance(0, 1e-20)

local function variance(numbers)
  local mean = sum(numbers) / #numbers
  return sum(numbers, function(x) return (x - mean) ^ 2 end) / #numbers
end

local SQUARES = {
  of = function(run) return { #run, sum(run), sum(run, function(x) return x ^ 2 end) } end,
  op = mpi.SUM,
  finish = function(total) return total[3] / total[1] - (total[2] / total[1]) ^ 2 end,
}

problems["variance from sums of squares"] = {
  of = SQUARES.of, op = SQUARES.op, finish = SQUARES.finish, expect = variance,
  data = { 0.1, 0.1, 0.1, 50.001, 50.002, 7 },
  item = function() return 100 * math.random() end,
  faults = {},
}

problems["ops.moments far from zero"] = {
  of = ops.moments_of, op = ops.moments, expect = variance,
  finish = function(total) return total.variance end,
  data = { 1e9 + 0.1, 1e9 + 0.2, 1e9 + 0.3, 1e9 + 4, 1e9 + 7 },
  item = function() return 1e9 + 10 * math.random() end,
  faults = { ["sums of squares"] = SQUARES },
}

local function greatest(start)
  return function(run) return math.max(start, table.unpack(run)) end
end

problems.maximum = {
  of = greatest(-math.huge), op = mpi.MAX,
  expect = function(numbers) return math.max(table.unpack(numbers)) end,
  data = { 3, 1e16, -2.5, 5, 8, 1 }, item = whole(-20, 100),
  faults = { ["starts from 0"] = { of = greatest(0) } },
}

local function top_three(list)
  table.sort(list, function(a, b) return a > b end)
  return table.move(list, 1, 3, 1, {})
end

problems["top three"] = {
  of = top_three, op = ops.topk(3), expect = top_three,
  data = { 5, 9, 2, 7, 11, 3, 2, 8, 6, 1 }, item = whole(1, 200),
  faults = {
    ["drops ties"] = { op = function(a, b)
      local seen, merged = {}, {}
      for _, x in ipairs(ops.concat(a, b)) do
        if not seen[x] then seen[x], merged[#merged + 1] = true, x end
      end
      return top_three(merged)
    end },
  },
}

local function subarrays(run)
  local sums = { total = 0, prefix = 0, suffix = 0, best = 0 }
  for _, x in ipairs(run) do
    sums.total, sums.suffix = sums.total + x, math.max(sums.suffix + x, 0)
    sums.prefix, sums.best = math.max(sums.prefix, sums.total), math.max(sums.best, sums.suffix)
  end
  return sums
end

local function merge_subarrays(across)
  return function(a, b)
    return {
      total = a.total + b.total, best = math.max(a.best, b.best, across(a, b)),
      prefix = math.max(a.prefix, a.total + b.prefix),
      suffix = math.max(b.suffix, b.total + a.suffix),
    }
  end
end

problems["maximum subarray"] = {
  of = subarrays, op = merge_subarrays(function(a, b) return a.suffix + b.prefix end),
  finish = function(sums) return sums.best end,
  expect = function(numbers) return subarrays(numbers).best end,
  data = { -2, 1, -3, 4, -1, 2, 1, -5, 4 }, item = whole(-9, 9),
  faults = {
    ["prefix and suffix swapped"] =
      { op = merge_subarrays(function(a, b) return a.prefix + b.suffix end) },
  },
}

local function dot(rows)
  return sum(rows, function(pair) return pair[1] * pair[2] end)
end

problems["dot product that cancels"] = {
  of = dot, op = mpi.SUM, expect = dot,
  data = { { 0.1, 0.1 }, { 1e8, 1e8 }, { -1e8, 1e8 }, { 0.3, -0.7 } },
  item = function() return { (math.random(3) - 2) * 1e8 + 0.1, 10.0 ^ math.random(-8, 8) } end,
  faults = {},
}

local function timed_mean(run)
  local mean = #run > 0 and sum(run, function(row) return row.value end) / #run or 0.0
  return { n = #run, mean = mean, time = #run > 0 and run[#run].time or 0.0 }
end

local function merge_means(weight)
  return function(a, b)
    if a.n == 0 or b.n == 0 then return a.n == 0 and b or a end
    return { n = a.n + b.n, time = b.time, mean = a.mean + (b.mean - a.mean) * weight(a, b) }
  end
end

local function reading(value) return { time = 1.7e18 + 1e9 * value, value = 1013 + value / 9 } end

problems["mean beside a time stamp"] = {
  of = timed_mean, op = merge_means(function(a, b) return b.n / (a.n + b.n) end),
  expect = timed_mean,
  data = { reading(1.5), reading(2.25), reading(0.1), reading(4.0) },
  item = function() return reading(math.random()) end,
  faults = { ["mean of means"] = { op = merge_means(function() return 0.5 end) } },
}

local function histogram(run)
  local bins = mpi.zeros("int32", 4)
  for _, bin in ipairs(run) do bins[bin] = bins[bin] + 1 end
  return bins
end

problems["histogram in an array"] = {
  of = histogram, op = mpi.elementwise(function(a, b) return a + b end), expect = histogram,
  data = { 1, 4, 2, 3, 4 }, item = whole(1, 4),
  faults = { ["or for plus"] = { op = mpi.BOR } },
}

problems["sum in float32"] = {
  of = function(run) return mpi.array("float32", { sum(run) }) end, op = mpi.SUM, expect = sum,
  finish = function(total) return total[1] end,
  data = { 0.1, 0.2, -0.3, 1234.5678 }, item = function() return math.random() - 0.5 end,
  faults = { ["maximum for sum"] = { op = mpi.MAX } },
}

local function counts(words)
  local map = {}
  for _, word in ipairs(words) do map[word] = (map[word] or 0) + 1 end
  return map
end

problems["word count"] = {
  of = counts, op = ops.merge(mpi.SUM), expect = counts,
  data = { "the", "cat", "sat", "on", "the", "mat" },
  item = function() return string.char(math.random(97, 122)) end,
  faults = { ["overwrites"] = { op = ops.merge(function(_, b) return b end) } },
}

local function first_least(run)
  local best
  for _, row in ipairs(run) do
    if not best or row.cost < best.cost then best = row end
  end
  return best
end

problems["first of the least"] = {
  of = first_least, op = ops.optional(function(a, b) return b.cost < a.cost and b or a end),
  expect = first_least,
  data = { { cost = 3, id = 1 }, { cost = 7, id = 2 }, { cost = 2, id = 3 }, { cost = 7, id = 4 } },
  item = function() return { cost = math.random(9), id = math.random(999) } end,
  faults = {
    ["ties go right"] = { op = ops.optional(function(a, b) return a.cost < b.cost and a or b end) },
    ["no empty ranks"] = { op = function(a, b) return b.cost < a.cost and b or a end },
  },
}

local function log_sum(a, b)
  local top = math.max(a, b)
  return top + math.log(math.exp(a - top) + math.exp(b - top))
end

local function log_sum_of(run)
  local top = math.max(-math.huge, table.unpack(run))
  return top + math.log(sum(run, function(x) return math.exp(x - top) end))
end

problems["log-sum-exp"] = {
  of = log_sum_of, expect = log_sum_of,
  op = function(a, b) return a == -math.huge and b or log_sum(a, b) end,
  data = { 1, 1000, -5, math.log(0.25), math.log(0.75) },
  item = function() return 2000 * math.random() - 1000 end,
  faults = {
    ["inf - inf on two empty sides"] = { op = log_sum },
    ["overflows"] = { op = function(a, b) return math.log(math.exp(a) + math.exp(b)) end },
  },
}

local function run_lengths(letters)
  local runs = {}
  for _, letter in ipairs(letters) do
    if not runs[1] or runs[#runs][1] ~= letter then runs[#runs + 1] = { letter, 0 } end
    runs[#runs][2] = runs[#runs][2] + 1
  end
  return runs
end

local function join_runs(length)
  return function(a, b)
    if a[1] and b[1] and a[#a][1] == b[1][1] then
      a[#a][2] = a[#a][2] + length(table.remove(b, 1))
    end
    return ops.concat(a, b)
  end
end

problems["run-length coding"] = {
  of = run_lengths, op = join_runs(function(run) return run[2] end), expect = run_lengths,
  data = { "a", "b", "b", "c", "b", "a" },
  item = function() return math.random(2) == 1 and "a" or "b" end,
  faults = { ["adds one at the seam"] = { op = join_runs(function() return 1 end) } },
}

-- The operator and the options of lab.verify for a problem, or for a wrong version of it.
local function arguments(problem, fault, generated)
  local function field(name) return fault and fault[name] or problem[name] end
  local function generate(size)
    local items = {}
    for i = 1, size do items[i] = problem.item() end
    return items
  end
  return field "op", {
    of = field "of", finish = field "finish", expect = problem.expect,
    data = generated and generate or problem.data,
  }
end

return { by_name = problems, arguments = arguments }
