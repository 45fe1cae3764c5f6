-- What lab.verify returns, and how it reads.
local apply = require "mpilua.lab.apply"
local arguments = require "mpilua.arguments"
local caption = require "mpilua.lab.caption"
local cases = require "mpilua.lab.verify.cases"
local contents = require "mpilua.lab.contents"
local new_page = require "mpilua.lab.page"
local serial = require "mpilua.serial"
local tree = require "mpilua.lab.tree"

local VERDICT = "right answer"
local TREE_WIDTH, TREE_HEIGHT = 100, 20

local report = {}

local function kind(value)
  if value == nil then return "nil" end
  return serial.isarray(value) and "an array" or "a " .. type(value)
end

local function add_raise(page, trial)
  local cause, raised = arguments.cause(trial.error), trial.run and trial.run.raised
  if trial.culprit == "of" then
    page:add("  of(run of rank %d) failed: %s", trial.rank, cause)
  elseif raised then
    page:binding("left", raised.left.value)
    page:binding("right", raised.right.value)
    page:add("  op(left, right) raised on %s and %s: %s", caption.label(raised.left),
      caption.label(raised.right), cause)
  else
    page:add("  %s raised: %s", trial.culprit, cause)
  end
end

local function add_answers(page, trial, has_finish)
  page:binding("got", trial.got)
  page:binding("expected", trial.expected)
  page:difference(trial.difference)
  if not has_finish and trial.got ~= nil and trial.expected ~= nil
    and kind(trial.got) ~= kind(trial.expected) then
    page:add("  One is %s and the other %s. Is the option finish missing?", kind(trial.got),
      kind(trial.expected))
  elseif trial.case.ranks == 1 then
    page:add("  On one rank the operator is not called: look at %s and expect.",
      has_finish and "of, finish" or "of")
  end
end

-- The first step that lost the value.
local function add_bad_step(page, run)
  for _, node in ipairs(run.nodes) do
    local left, right = node.left, node.right
    if left and right then
      local operands = caption.label(left) .. " and " .. caption.label(right)
      if contents.is_new_nan(left.value, right.value, node.value) then
        return page:add("  The operator made a NaN from %s, which hold none.", operands)
      elseif node.value == nil and left.value ~= nil and right.value ~= nil then
        return page:add("  The operator returned nil for %s. Is a `return` missing?", operands)
      end
    end
  end
end

---@param trial mpilua.Trial
---@param is_smallest boolean
---@param has_finish boolean
---@return mpilua.Verification
function report.failed(trial, is_smallest, has_finish)
  local page, case, run = new_page(), trial.case, trial.run
  local counterexample = { runs = apply.copy(cases.runs(case)) }
  page:add("%s: no", VERDICT)
  page:open("With %s on %s%s:", caption.counted(#case.items, "item"),
    caption.counted(case.ranks, "rank"), is_smallest and "" or " (fewer may do)")
  for position, items in ipairs(counterexample.runs) do
    page:binding("run of rank " .. position - 1, items)
  end
  if trial.verdict == "raised" then
    counterexample.error = trial.error
    add_raise(page, trial)
  else
    counterexample.got, counterexample.expected = trial.got, trial.expected
    add_answers(page, trial, has_finish)
  end
  if run then add_bad_step(page, run) end
  if run and not run.raised and (case.ranks > 1 or has_finish) then
    page:open("%s", tree(run, TREE_WIDTH, TREE_HEIGHT))
  end
  return page:attach_to { ok = false, counterexample = counterexample }
end

---@param tally mpilua.Tally
---@return mpilua.Verification
function report.passed(tally)
  local page = new_page()
  page:yes(VERDICT, tally.passed, tally.is_rounded)
  if not tally.is_varied then
    page:open("No list had two different items, so this says little.")
  end
  if not tally.has_clean_answer then
    page:open("Every expected answer holds a NaN, which equals any other, so this says little.")
  end
  if tally.refusal then
    page:open("Left out: %s in which expect raised, the first time with",
      caption.counted(tally.refused, "case"))
    page:binding("items", tally.refusal.case.items)
    page:add("  %s", arguments.cause(tally.refusal.error))
  end
  if tally.passed_nan then
    page:open("The option equal let a NaN pass for an answer that has none:")
    page:binding("items", tally.passed_nan.case.items)
    page:binding("got", tally.passed_nan.got)
    page:binding("expected", tally.passed_nan.expected)
  end
  return page:attach_to { ok = true }
end

return report
