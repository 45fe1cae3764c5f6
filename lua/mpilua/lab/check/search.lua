-- Looks for a small case that breaks a law. Samples are never taken apart to make them smaller: the
-- pieces might not be valid operands, and would blame the operator for what it never gets.
local apply = require "mpilua.lab.apply"
local laws = require "mpilua.lab.check.laws"
local show = require "mpilua.show"

---Samples that may be combined with each other, the shortest to read first.
---@class (exact) mpilua.SampleGroup
---@field values any[]
---@field count integer
---@field cases integer about how many cases to try on them

---@class (exact) mpilua.Outcome
---@field law mpilua.Law
---@field cases integer
---@field failure? mpilua.Finding
---@field rounding? mpilua.Finding the first case that held only up to rounding

local LONGEST_FOLD = 8
local SUBSTITUTES = 32

local search = {}

local function text_length(value)
  return #show(value, { width = 1 << 20 })
end

---@param values any[]
---@param count integer
---@param cases integer
---@return mpilua.SampleGroup
function search.group(values, count, cases)
  local order, lengths = {}, {}
  for i = 1, count do order[i], lengths[i] = i, text_length(values[i]) end
  table.sort(order, function(i, j)
    if lengths[i] ~= lengths[j] then return lengths[i] < lengths[j] end
    return i < j
  end)
  local sorted = {}
  for position, i in ipairs(order) do sorted[position] = values[i] end
  return { values = sorted, count = count, cases = cases }
end

local function attempt(subject, outcome, operands)
  outcome.cases = outcome.cases + 1
  local finding = laws.judge(subject, outcome.law, operands)
  if finding and finding.rounding then
    outcome.rounding = outcome.rounding or finding
  else
    outcome.failure = finding
  end
  return outcome.failure
end

local function operands_from(arity, pick)
  local operands = { n = arity }
  for position = 1, arity do operands[position] = pick(position) end
  return operands
end

-- Every case over the first `count` samples.
local function try_all(subject, outcome, group, count)
  local arity = outcome.law.arity
  for case = 0, count ^ arity - 1 do
    local operands = operands_from(arity, function(position)
      return group.values[case // count ^ (arity - position) % count + 1]
    end)
    if attempt(subject, outcome, operands) then return true end
  end
  return false
end

-- Each sample stands in each position at least once, among random others.
local function try_random(subject, outcome, group)
  local arity = outcome.law.arity
  for case = 0, math.max(group.cases, arity * group.count) - 1 do
    local operands = operands_from(arity, function(position)
      local in_turn = position == case % arity + 1
      return group.values[in_turn and case // arity % group.count + 1 or math.random(group.count)]
    end)
    if attempt(subject, outcome, operands) then return true end
  end
  return false
end

-- If the operator raises on the way, the fold ends early: the other cases are there to find that.
local function random_fold(subject, group, length)
  local value = group.values[math.random(group.count)]
  for _ = 2, length do
    local ok, result = apply.protected(subject.op, value, group.values[math.random(group.count)])
    if not ok then break end
    value = result
  end
  return value
end

-- High in a tree an operator gets only its own results, which can be unlike any sample: a list that
-- has reached its cap, or records of unequal weight.
local function try_results(subject, outcome, group)
  local cases = group.cases // 4
  for case = 1, cases do
    local longest = 2 + (LONGEST_FOLD - 2) * case // cases
    local operands = operands_from(outcome.law.arity, function()
      return random_fold(subject, group, math.random(longest))
    end)
    if attempt(subject, outcome, operands) then return true end
  end
  return false
end

local function try_samples(subject, outcome, group)
  local arity, few = outcome.law.arity, group.count
  while few ^ arity > group.cases do few = few - 1 end
  return try_all(subject, outcome, group, few)
    or few < group.count and try_random(subject, outcome, group)
end

local function fails_alike(finding, failure)
  return not finding.rounding and (finding.raised == nil) == (failure.raised == nil)
end

-- Puts shorter samples in the operands' places for as long as the case fails in the same way.
local function simplify(subject, law, group, failure)
  for position = 1, law.arity do
    local length = text_length(failure.operands[position])
    for i = 1, math.min(group.count, SUBSTITUTES) do
      if text_length(group.values[i]) >= length then break end
      local finding = laws.judge(subject, law, operands_from(law.arity, function(other)
        if other == position then return group.values[i] end
        return failure.operands[other]
      end))
      if finding and fails_alike(finding, failure) then
        failure = finding
        break
      end
    end
  end
  return failure
end

---@param subject mpilua.Subject
---@param law mpilua.Law
---@param groups mpilua.SampleGroup[] from small samples to large
---@param with_results boolean whether the operator's own results serve as operands too
---@return mpilua.Outcome
function search.run(subject, law, groups, with_results)
  local outcome = { law = law, cases = 0 }
  for _, group in ipairs(groups) do
    if try_samples(subject, outcome, group)
      or with_results and try_results(subject, outcome, group) then
      outcome.failure = simplify(subject, law, group, outcome.failure)
      break
    end
  end
  return outcome
end

return search
