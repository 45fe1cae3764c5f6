-- Takes one case of lab.verify through `of`, the reduction and `finish`, and compares the answer
-- with that of `expect`. Each of the user's functions gets copies, and may change them.
local apply = require "mpilua.lab.apply"
local cases = require "mpilua.lab.verify.cases"
local compare = require "mpilua.lab.compare"
local play = require "mpilua.lab.play"
local rounding = require "mpilua.lab.rounding"

---@class (exact) mpilua.Trial how a case went
---@field case mpilua.Case
---@field verdict "right"|"rounding"|"wrong"|"raised"|"refused" the last, if `expect` raised
---@field run? mpilua.Run
---@field got? any
---@field expected? any
---@field difference? mpilua.Difference
---@field error? any
---@field culprit? "of"|"op"|"finish"|"equal" which function raised
---@field rank? integer on which `of` raised

local USUAL_LISTS = 4 -- from each stage, to learn how large the answers are

local function pack_outcome(ok, ...)
  if ok then return table.pack(...) end
  return nil, ...
end

-- All that f returns for a copy of the value, or nil and what it raised.
local function call(f, value)
  return pack_outcome(pcall(f, apply.copy(value)))
end

-- If `finish` and `expect` both return several values, all of them count.
local function answer(results, count)
  if count > 1 then return table.move(results, 1, count, 1, {}) end
  return results[1]
end

local function answers(lists_of_results, count)
  local list = {}
  for _, results in ipairs(lists_of_results) do list[#list + 1] = answer(results, count) end
  return list
end

local function usual_results(subject)
  local list = {}
  for _, stage in ipairs(subject.stages) do
    for turn = 1, USUAL_LISTS do
      local items = stage.draw(turn)
      list[#list + 1] = items[1] ~= nil and call(subject.expect, items) or nil
    end
  end
  return list
end

---@return mpilua.Provenance
local function provenance(subject, trial, count)
  local steps, items, usual = {}, trial.case.items, nil
  for _, node in ipairs(trial.run.nodes) do steps[#steps + 1] = node.value end
  local function item_answers()
    local list = {}
    for _, item in ipairs(items) do list[#list + 1] = call(subject.expect, { item }) end
    return answers(list, count)
  end
  local function pair_operands()
    local list = {}
    for i = 2, #items do list[#list + 1] = call(subject.of, { items[i - 1], items[i] }) end
    return list
  end
  local function usual_answers()
    subject.usual_results = subject.usual_results or usual_results(subject)
    usual = usual or answers(subject.usual_results, count)
    return usual
  end
  return {
    items = items, steps = steps,
    pair_operands = pair_operands, item_answers = item_answers, usual_answers = usual_answers,
  }
end

local function raised(trial, culprit, err)
  trial.verdict, trial.culprit, trial.error = "raised", culprit, err
  return trial
end

local function operand(subject, run)
  return apply.admit(subject.op, (subject.of(apply.copy(run))))
end

local function as_it_is(result)
  return result
end

local function users_verdict(equal, got, expected)
  return equal(apply.copy(got), apply.copy(expected)) and "right" or "wrong"
end

local function compare_answers(subject, trial, got, expected)
  local count = math.min(got.n, expected.n)
  trial.got, trial.expected = answer(got, count), answer(expected, count)
  if subject.equal then
    local ok, verdict = pcall(users_verdict, subject.equal, trial.got, trial.expected)
    if not ok then return raised(trial, "equal", verdict) end
    trial.verdict = verdict
    return trial
  end
  local difference = compare(trial.got, trial.expected,
    rounding.of_answer(provenance(subject, trial, count), subject.tolerance))
  if difference and difference.opaque then
    error(("cannot compare answers that hold a %s; give the option equal")
      :format(type(difference.left)), 0)
  end
  trial.difference = difference
  trial.verdict = difference and (difference.rounding and "rounding" or "wrong") or "right"
  return trial
end

-- One list is often cut in many ways in a row, and `expect` may be slow.
local function expected_results(subject, items)
  if not (subject.last and subject.last.items == items) then
    subject.last = { items = items, call(subject.expect, items) }
  end
  return subject.last[1], subject.last[2]
end

---@param subject mpilua.VerifySubject
---@param case mpilua.Case
---@return mpilua.Trial
return function(subject, case)
  local expected, complaint = expected_results(subject, case.items)
  if not expected then return { case = case, verdict = "refused", error = complaint } end

  local trial, operands = { case = case }, {}
  for position, run in ipairs(cases.runs(case)) do
    local ok, result = pcall(operand, subject, run)
    if not ok then
      trial.rank = position - 1
      return raised(trial, "of", result)
    end
    operands[position] = result
  end

  trial.run = play("reduce", subject.op, operands, case.ranks)
  if trial.run.raised then return raised(trial, "op", trial.run.raised.error) end

  local got, err = call(subject.finish or as_it_is, trial.run.results[1].value)
  if not got then return raised(trial, "finish", err) end
  return compare_answers(subject, trial, got, expected)
end
