-- What lab.check returns, and how it reads: a line for each law, then a paragraph for each that
-- fails, then remarks on what would make a "yes" worth little.
local arguments = require "mpilua.arguments"
local laws = require "mpilua.lab.check.laws"
local new_page = require "mpilua.lab.page"

local HEADINGS = {
  associative = "Not associative", commutative = "Not commutative", identity = "Not an identity",
}
local MEANINGS = {
  associative = "The result would change with the number of ranks.",
  commutative = "That is allowed: collectives combine values in rank order.",
}

-- The names of a case's operands: their letters, or "e" for the identity.
local function operand_names(subject, operands)
  local names = { e = "e" }
  for position = 1, operands.n do
    local letter, identity = laws.letters[position], subject.identity
    names[letter] = identity ~= nil and rawequal(operands[position], identity) and "e" or letter
  end
  return names
end

local function term_text(term, names)
  if type(term) == "string" then return names[term] end
  return ("op(%s, %s)"):format(term_text(term[1], names), term_text(term[2], names))
end

-- Shows the operands that the term has.
local function add_operands(page, subject, operands, names, term)
  local text = term_text(term, names)
  local function occurs(letter) return text:find("%f[%a]" .. letter .. "%f[%A]") end
  if occurs("e") then page:binding("e", subject.identity) end
  for position = 1, operands.n do
    local letter = laws.letters[position]
    if occurs(letter) then page:binding(letter, operands[position]) end
  end
end

local function add_raise(page, raised, names)
  local own_result = false
  for side, value in ipairs { { raised.left }, { raised.right } } do
    if type(raised.term[side]) == "table" then
      own_result = true
      page:binding(term_text(raised.term[side], names), value[1])
    end
  end
  page:add("  %s raised: %s", term_text(raised.term, names), arguments.cause(raised.error))
  if own_result then page:add("  The operator cannot take its own result as an operand.") end
end

local function add_sides(page, finding, names)
  local left_term, right_term = table.unpack(finding.equation)
  page:binding(term_text(left_term, names), finding.left)
  if type(right_term) == "table" then page:binding(term_text(right_term, names), finding.right) end
  page:difference(finding.difference)
end

local function add_finding(page, subject, finding)
  local names, raised = operand_names(subject, finding.operands), finding.raised
  add_operands(page, subject, finding.operands, names, raised and raised.term or finding.equation)
  if raised then add_raise(page, raised, names) else add_sides(page, finding, names) end
end

local function add_failure(page, subject, outcome)
  local name, failure = outcome.law.name, outcome.failure
  page:open("%s%s", HEADINGS[name], failure.raised and ": the operator raised an error" or ":")
  add_finding(page, subject, failure)
  if outcome.mixes_sizes then page:add("  Each size gave one operand, so sizes were mixed.") end
  if name == "identity" and rawequal(failure.operands[1], subject.identity) then
    page:add("  That happens as soon as two neighbouring ranks have no data.")
  elseif MEANINGS[name] and not failure.raised then
    page:add("  %s", MEANINGS[name])
  end
end

local function add_verdict(page, outcome)
  local name, failure = outcome.law.name, outcome.failure
  if failure then
    page:add("%s: no%s", name, failure.raised and ", the operator raised an error" or "")
  elseif outcome.is_tested then
    page:yes(name, outcome.cases, outcome.rounding)
  else
    page:add("%s: untested", name)
  end
end

local function add_why_untested(page, subject, outcome)
  if outcome.law == laws.identity then
    page:open("Every sample is the identity. Add some that are not.")
  elseif outcome.refusal then
    page:open("Each size gave only one operand, and the operator raised when sizes were mixed:")
    add_finding(page, subject, outcome.refusal)
    page:add("Let the function draw its operands with math.random.")
  elseif subject.is_generated then
    page:open("Each size gave only one operand, and no two of them have the same shape and")
    page:add("agree in the fields that the operator only passes on.")
    page:add("Let the function draw its operands with math.random.")
  else
    page:open("The laws need samples that differ from each other. Add some.")
  end
end

local function add_nan(page, subject)
  local operands = subject.nan.operands
  local names, term = operand_names(subject, operands), { "a", "b" }
  page:open("The operator made a NaN from operands that hold none:")
  add_operands(page, subject, operands, names, term)
  page:binding(term_text(term, names), subject.nan.result)
end

local function counterexample(finding)
  local raised = finding.raised
  if raised then
    return { operands = table.pack(raised.left, raised.right), error = raised.error }
  end
  return { operands = finding.operands, left = finding.left, right = finding.right }
end

---@param subject mpilua.Subject
---@param outcomes mpilua.Outcome[]
---@return mpilua.Report
return function(subject, outcomes)
  ---@type table<string, any>
  local report = { counterexamples = {}, rounding = {}, nan = subject.nan }
  local page, first_untested = new_page(), nil
  for _, outcome in ipairs(outcomes) do add_verdict(page, outcome) end
  for _, outcome in ipairs(outcomes) do
    local name = outcome.law.name
    report[name] = outcome.failure == nil
    if outcome.failure then
      report.counterexamples[name] = counterexample(outcome.failure)
      add_failure(page, subject, outcome)
    else
      report.rounding[name] = outcome.rounding and counterexample(outcome.rounding)
      if not outcome.is_tested then
        report.untested, first_untested = report.untested or {}, first_untested or outcome
        report.untested[name] = true
      end
    end
  end
  if first_untested then add_why_untested(page, subject, first_untested) end
  if subject.nan then add_nan(page, subject) end
  if subject.returns_nil then page:open("The operator returned nil. Is a `return` missing?") end
  return page:attach_to(report)
end
