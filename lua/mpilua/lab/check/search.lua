-- Looks for a small case that breaks a law. Samples are never taken apart to make them smaller: the
-- pieces might not be valid operands, and would blame the operator for what it never gets.
local laws = require "mpilua.lab.check.laws"
local random = require "mpilua.lab.random"
local samples = require "mpilua.lab.check.samples"

---@class (exact) mpilua.Outcome
---@field law mpilua.Law
---@field cases integer
---@field failure? mpilua.Finding
---@field rounding? mpilua.Finding the first case that held only up to rounding
---@field is_tested? boolean whether there were samples that could have broken the law
---@field mixes_sizes? boolean whether the group that was tried last does
---@field refusal? mpilua.Finding the first case of mixed sizes on which the operator raised

local LONGEST_FOLD = 8
local SUBSTITUTES = 32

local search = {}

---Tries one case. An operator may refuse operands of different sizes, which the user never said
---could meet.
---@param subject mpilua.Subject
---@param outcome mpilua.Outcome
---@param operands any[]
---@return mpilua.Finding? failure
function search.attempt(subject, outcome, operands)
  outcome.cases = outcome.cases + 1
  local finding = laws.judge(subject, outcome.law, operands)
  if finding and finding.rounding then
    outcome.rounding = outcome.rounding or finding
  elseif finding and finding.raised and outcome.mixes_sizes then
    outcome.refusal = outcome.refusal or finding
  else
    outcome.failure = finding
  end
  return outcome.failure
end

local attempt = search.attempt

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

-- Each sample in turn stands in each position, among random others.
local function try_random(subject, outcome, group, cases)
  local arity = outcome.law.arity
  for case = 0, cases - 1 do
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
    local ok, result = laws.combine(subject, value, group.values[math.random(group.count)])
    if not ok then break end
    value = result
  end
  return value
end

-- High in a tree an operator gets only its own results, which can be unlike any sample: a list that
-- has reached its cap, or records of unequal weight.
local function try_results(subject, outcome, group, cases)
  for case = 1, cases do
    local longest = 2 + (LONGEST_FOLD - 2) * case // cases
    local operands = operands_from(outcome.law.arity, function()
      return random_fold(subject, group, math.random(longest))
    end)
    if attempt(subject, outcome, operands) then return true end
  end
  return false
end

-- How many samples to try in every combination, then how many random cases, then how many on the
-- operator's results. With `total`, they add up to that.
local function plan(group, arity, total)
  local most, few = total and total // 2 or group.effort, group.count
  while few ^ arity > most do few = few - 1 end
  if total then
    local rest = total - math.tointeger(few ^ arity)
    local at_random = few < group.count and rest - total // 5 or 0
    return few, at_random, rest - at_random
  end
  if group.has_identity then few = math.min(few + 1, group.count) end
  return few, few < group.count and math.max(most, arity * group.count) or 0, most // 4
end

-- On one value and its own results, even a mean is associative and a matrix product commutes.
local function can_break(subject, outcome, group)
  if outcome.law == laws.identity then
    return group.is_varied or samples.differ(group.values[1], subject.identity)
  end
  return group.is_varied and not outcome.refusal
end

local function fails_alike(finding, failure)
  return not finding.rounding and (finding.raised == nil) == (failure.raised == nil)
end

-- Puts shorter samples in the operands' places for as long as the case fails in the same way.
local function simplify(subject, law, group, failure)
  for position = 1, law.arity do
    local length = samples.text_length(failure.operands[position])
    for i = 1, math.min(group.count, SUBSTITUTES) do
      if samples.text_length(group.values[i]) >= length then break end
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

-- A field that is passed on from one side is associative, but would break the other laws, although
-- it may be a dimension that all real operands share.
local function groups_for(law, groups)
  local fit = {}
  for _, group in ipairs(groups) do
    if law == laws.associative or not group.mixes_labels then fit[#fit + 1] = group end
  end
  return fit
end

---@param subject mpilua.Subject
---@param law mpilua.Law
---@param groups mpilua.SampleGroup[] from small samples to large
---@param cases? integer how many to try, if the user says
---@param with_results boolean whether the operator's own results serve as operands too
---@return mpilua.Outcome
function search.run(subject, law, groups, cases, with_results)
  local outcome = { law = law, cases = 0 }
  groups = groups_for(law, groups)
  for position, group in ipairs(groups) do
    local few, at_random, on_results =
      plan(group, law.arity, cases and random.share(cases, #groups, position))
    outcome.mixes_sizes = group.mixes_sizes
    if try_all(subject, outcome, group, few) or try_random(subject, outcome, group, at_random)
      or with_results and try_results(subject, outcome, group, on_results) then
      outcome.failure = simplify(subject, law, group, outcome.failure)
      return outcome
    end
    outcome.is_tested = outcome.is_tested or can_break(subject, outcome, group)
  end
  outcome.mixes_sizes = nil
  return outcome
end

return search
