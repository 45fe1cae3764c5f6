-- lab.verify: whether an operator gives the right answer. It tries cases until one fails, and
-- shrinks that one. A pass that would mean nothing is an error, or comes with a remark.
local arguments = require "mpilua.arguments"
local cases = require "mpilua.lab.verify.cases"
local compare = require "mpilua.lab.compare"
local contents = require "mpilua.lab.contents"
local judge = require "mpilua.lab.verify.judge"
local random = require "mpilua.lab.random"
local report = require "mpilua.lab.verify.report"
local shrink = require "mpilua.lab.verify.shrink"

---@class (exact) mpilua.VerifySubject the operator and the options, with what is kept between cases
---@field op mpilua.Reducer
---@field of function
---@field expect function
---@field finish? function
---@field equal? function
---@field tolerance? number
---@field stages mpilua.Stage[]
---@field whole? any[] the data, if it is a list
---@field last? table the latest list that `expect` was given, and its outcome
---@field usual_results? table[]

---@class (exact) mpilua.Tally what the cases that did not fail have shown
---@field passed integer
---@field refused integer
---@field refusal? mpilua.Trial the first in which `expect` raised
---@field passed_nan? mpilua.Trial the first in which `equal` took a NaN for a number
---@field is_rounded? boolean
---@field is_varied? boolean whether a list had two different items
---@field has_answer? boolean whether `expect` ever gave anything but nil
---@field has_clean_answer? boolean whether it ever gave one without a NaN

local OPTIONS = {
  of = "function", expect = "function", data = "any", finish = "function", equal = "function",
  tolerance = "nonnegative", seed = "integer", cases = "positive",
}
local NEEDED = {
  { "of", "of(run) makes a rank's operand from its list of items" },
  { "expect", "expect(items) gives the right answer for a list of items" },
  { "data", "it is a list of items, or a function of a size that returns one" },
}

---@return string? cause
local function check_arguments(op, options)
  local cause = arguments.check("the operator", op, "function")
  if cause then return cause end
  if type(options) ~= "table" or options[1] ~= nil then
    return "expected {of =, expect =, data =} after the operator, got " .. arguments.brief(options)
  end
  cause = arguments.check_options(options, OPTIONS)
  for _, needed in ipairs(NEEDED) do
    if options[needed[1]] == nil then
      cause = cause or ("the option %s is missing: %s"):format(table.unpack(needed))
    end
  end
  return cause
end

local function has_failed(trial)
  return trial.verdict == "wrong" or trial.verdict == "raised"
end

local function is_varied(items)
  for i = 2, #items do
    if compare(items[1], items[i]) then return true end
  end
  return false
end

local function refusal_cause(trial)
  return ("expect raised on %s: %s"):format(arguments.brief(trial.case.items),
    arguments.cause(trial.error))
end

-- By raising, `expect` may say that a part of the data has no answer, as one item has no runner-up.
local function count(subject, tally, trial)
  if trial.verdict == "refused" then
    if trial.case.items == subject.whole then error(refusal_cause(trial), 0) end
    tally.refused, tally.refusal = tally.refused + 1, tally.refusal or trial
    return
  end
  tally.passed = tally.passed + 1
  tally.is_rounded = tally.is_rounded or trial.verdict == "rounding"
  tally.is_varied = tally.is_varied or is_varied(trial.case.items)
  tally.has_answer = tally.has_answer or trial.expected ~= nil
  tally.has_clean_answer = tally.has_clean_answer or not contents.has_nan(trial.expected)
  if subject.equal and not tally.passed_nan and contents.is_new_nan(trial.expected, nil, trial.got)
  then
    tally.passed_nan = trial
  end
end

---@return mpilua.Trial? failure
local function find_failure(subject, tally)
  for _, stage in ipairs(subject.stages) do
    for turn = 1, stage.count do
      local items = stage.draw(turn)
      if items[1] ~= nil then
        local trial = judge(subject, cases.cut(items))
        if has_failed(trial) then return trial end
        count(subject, tally, trial)
      end
    end
  end
  return nil
end

-- Raises a bare cause, or whatever a generator raises.
local function verify(op, options, data)
  local subject = {
    op = op, of = options.of, expect = options.expect, finish = options.finish,
    equal = options.equal, tolerance = options.tolerance, whole = data,
    stages = cases.stages(data or options.data, math.tointeger(options.cases)),
  }
  local tally = { passed = 0, refused = 0 }
  local failure = find_failure(subject, tally)
  if failure then
    local smallest, is_finished = shrink(failure, function(case)
      local trial = judge(subject, case)
      return has_failed(trial) and trial or nil
    end)
    return report.failed(smallest, is_finished, subject.finish ~= nil)
  end
  if tally.passed == 0 then
    error(tally.refusal and refusal_cause(tally.refusal) or "data(size) gave only empty lists", 0)
  end
  if not tally.has_answer then
    error("expect gave nil for every list. Is a `return` missing?", 0)
  end
  return report.passed(tally)
end

---@param op mpilua.Reducer
---@param options mpilua.VerifyOptions
---@return mpilua.Verification
return function(op, options)
  local cause, data = check_arguments(op, options), nil
  if not cause and not arguments.is_callable(options.data) then
    data, cause = cases.admit(options.data, "the option data must be a list of items or a function")
    if data and data[1] == nil then cause = "the option data has no items" end
  end
  if cause then error("lab.verify: " .. cause, 2) end
  local _ <close> = random.borrow(options.seed)
  local ok, result = pcall(verify, op, options, data)
  if not ok then error("lab.verify: " .. arguments.cause(result), 2) end
  return result
end
