-- Ready operators. Like any operator they own their operands, and most change the left one.
local arguments = require "mpilua.arguments"
local serial = require "mpilua.serial"

local brief = arguments.brief

---@type mpilua.Ops
local ops = {} ---@diagnostic disable-line: missing-fields

-- An operator's caller is mostly a collective, which adds the place itself.
local function fail(name, cause)
  local own, level = debug.getinfo(1, "S").source, 1
  local caller
  repeat
    level = level + 1
    caller = debug.getinfo(level, "S")
  until not caller or caller.source ~= own
  local is_script = caller and not arguments.is_own_code(caller)
  error(("ops.%s: %s"):format(name, cause), is_script and level or 0)
end

local function expect(name, what, value, fits)
  if not fits then fail(name, ("expected %s, got %s"):format(what, brief(value))) end
end

local function expect_tables(name, what, left, right)
  expect(name, what, left, type(left) == "table")
  expect(name, what, right, type(right) == "table")
end

local function check_argument(name, cause)
  if cause then error(("ops.%s: %s"):format(name, cause), 3) end
end

local function is_list(value)
  return arguments.list_length(value) ~= nil and value.n == nil
end

local function is_sequence(value)
  return is_list(value) or serial.isarray(value)
end

function ops.concat(left, right)
  if type(left) == "string" and type(right) == "string" then return left .. right end
  -- The left list may be long, and grown by many short ones: it is not gone through each time.
  local starts_as_list = type(left) == "table" and (left[1] ~= nil or next(left) == nil)
  if not (starts_as_list and left.n == nil and is_list(right)) then
    fail("concat", ("expected two strings or two lists, got %s and %s"):format(brief(left),
      brief(right)))
  end
  return table.move(right, 1, #right, #left + 1, left)
end

function ops.union(left, right)
  local what = "a set, as in {member = true}"
  expect_tables("union", what, left, right)
  local _, first = next(left)
  expect("union", what, left, first == nil or type(first) == "boolean")
  for member, present in pairs(right) do
    if type(present) ~= "boolean" then expect("union", what, right, false) end
    left[member] = present or rawget(left, member) or false
  end
  return left
end

-- A class's __index would pass off a method or a default as an entry. A plain map, the usual case,
-- is spared a call of rawget for each key.
local function own_entries(map)
  if getmetatable(map) == nil then return map end
  return setmetatable({}, { __index = function(_, key) return rawget(map, key) end })
end

function ops.merge(op)
  check_argument("merge", arguments.check("the operator", op, "function"))
  return function(left, right)
    expect_tables("merge", "a table", left, right)
    local entries = own_entries(left)
    for key, value in pairs(right) do
      local present = entries[key]
      if present == nil then left[key] = value else left[key] = op(present, value) end
    end
    return left
  end
end

local function expect_only(operators, record)
  for name in pairs(record) do
    if not operators[name] then fail("fields", "no operator for the field " .. brief(name)) end
  end
end

function ops.fields(operators_by_name)
  if type(operators_by_name) ~= "table" then
    check_argument("fields", "expected a table of operators, got " .. brief(operators_by_name))
  end
  local operators, names = {}, {}
  for name, op in pairs(operators_by_name) do
    check_argument("fields", arguments.check("the operator for " .. brief(name), op, "function"))
    operators[name], names[#names + 1] = op, name
  end
  -- So that the same field fails first in every run.
  table.sort(names, function(a, b) return brief(a) < brief(b) end)
  return function(left, right)
    expect_tables("fields", "a record", left, right)
    expect_only(operators, left)
    expect_only(operators, right)
    for _, name in ipairs(names) do
      local ok, result = pcall(operators[name], rawget(left, name), rawget(right, name))
      if not ok and type(result) ~= "string" then error(result, 0) end
      if not ok then
        fail("fields", ("in the field %s: %s"):format(brief(name), arguments.cause(result)))
      end
      left[name] = result
    end
    return left
  end
end

function ops.optional(op)
  check_argument("optional", arguments.check("the operator", op, "function"))
  return function(left, right)
    if left == nil then return right end
    if right == nil then return left end
    return op(left, right)
  end
end

local function natural_less(a, b)
  if a ~= a or b ~= b then fail("topk", "NaN has no place in the order") end
  return a < b
end

local function order_problem(k, less)
  return arguments.check("k", k, "count") or arguments.check("less", less, "function")
end

-- Of equal items the left goes first, which is what makes merging associative.
local function merge_greatest(left, right, k, less)
  local merged, i, j, left_count, right_count = {}, 1, 1, #left, #right
  for position = 1, math.min(k, left_count + right_count) do
    if i > left_count or j <= right_count and less(left[i], right[j]) then
      merged[position], j = right[j], j + 1
    else
      merged[position], i = left[i], i + 1
    end
  end
  return merged
end

local function sort_greatest(items, first, last, k, less)
  if first >= last then return { items[first] } end
  local middle = (first + last) // 2
  return merge_greatest(sort_greatest(items, first, middle, k, less),
    sort_greatest(items, middle + 1, last, k, less), k, less)
end

local function expect_descending(list, less)
  local what = "a list made by topk_of, greatest first"
  expect("topk", what, list, is_list(list))
  for i = 2, #list do
    if less(list[i - 1], list[i]) then expect("topk", what, list, false) end
  end
end

function ops.topk(k, less)
  less = less or natural_less
  check_argument("topk", order_problem(k, less))
  return function(left, right)
    expect_descending(left, less)
    expect_descending(right, less)
    return merge_greatest(left, right, k, less)
  end
end

-- Most items lose to the k-th greatest so far in one comparison; the rest go in k at a time.
function ops.topk_of(list, k, less)
  less = less or natural_less
  check_argument("topk_of", order_problem(k, less))
  if not is_sequence(list) then
    check_argument("topk_of", "expected a list, got " .. brief(list))
  end
  local greatest, pending = {}, {}
  local function merge_pending()
    greatest = merge_greatest(greatest, sort_greatest(pending, 1, #pending, k, less), k, less)
    pending = {}
  end
  for i = 1, k > 0 and #list or 0 do
    local item, threshold = list[i], greatest[k]
    if threshold == nil or less(threshold, item) then
      pending[#pending + 1] = item
      if #pending == k then merge_pending() end
    end
  end
  merge_pending()
  return greatest
end

local function no_moments()
  return { n = 0, mean = 0.0, variance = 0.0, min = math.huge, max = -math.huge }
end

local function expect_moments(name, record)
  local fits = type(record) == "table" and math.type(record.n) and math.type(record.mean)
    and math.type(record.variance) and math.type(record.min) and math.type(record.max)
  expect(name, "a record made by moments_of or moments_add", record, fits)
end

-- The pairwise update of Chan, Golub and LeVeque. It works with the distance between the means,
-- where sums of squares would cancel for data far from zero.
local function absorb(record, n, mean, variance, min, max)
  if n == 0 then return record end
  if record.n == 0 then
    record.n, record.mean, record.variance, record.min, record.max = n, mean, variance, min, max
    return record
  end
  local total = record.n + n
  local old_weight, new_weight = record.n / total, n / total
  local distance = mean - record.mean
  if distance - distance == 0 then
    record.mean = record.mean + distance * new_weight
  else -- an infinite distance would turn an infinite mean into NaN
    record.mean = record.mean * old_weight + mean * new_weight
  end
  record.variance = record.variance * old_weight + variance * new_weight
    + (distance * old_weight) * (distance * new_weight)
  -- Only a new extreme, a zero's sign or a NaN needs the built-ins.
  if not (min > record.min and max < record.max) then
    record.min, record.max = serial.MIN(record.min, min), serial.MAX(record.max, max)
  end
  record.n = total
  return record
end

local function absorb_number(record, x)
  -- x - x is the variance of one number: 0, or NaN if it is not finite.
  return absorb(record, 1, x + 0.0, x - x + 0.0, x, x)
end

function ops.moments(left, right)
  expect_moments("moments", left)
  expect_moments("moments", right)
  local record = absorb(no_moments(), left.n, left.mean, left.variance, left.min, left.max)
  return absorb(record, right.n, right.mean, right.variance, right.min, right.max)
end

function ops.moments_add(record, x)
  if not math.type(x) then check_argument("moments_add", "expected a number, got " .. brief(x)) end
  if record ~= nil then expect_moments("moments_add", record) end
  return absorb_number(record or no_moments(), x)
end

function ops.moments_of(numbers)
  if not is_sequence(numbers) then
    check_argument("moments_of", "expected a list of numbers, got " .. brief(numbers))
  end
  if serial.isarray(numbers) then numbers = numbers:reshape(numbers.size) end
  local record = no_moments()
  for i = 1, #numbers do
    local x = numbers[i]
    if not math.type(x) then
      check_argument("moments_of", ("entry %d is %s, not a number"):format(i, brief(x)))
    end
    absorb_number(record, x)
  end
  return record
end

return ops
