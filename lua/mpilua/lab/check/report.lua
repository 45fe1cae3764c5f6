-- What lab.check returns, and how it reads.
local arguments = require "mpilua.arguments"
local laws = require "mpilua.lab.check.laws"
local show = require "mpilua.show"

local WIDTH = 80

local MEANINGS = {
  associative = "The result would change with the number of ranks.",
  commutative = "That is allowed: collectives combine values in rank order.",
}

local function term_text(term)
  if type(term) == "string" then return term end
  return ("op(%s, %s)"):format(term_text(term[1]), term_text(term[2]))
end

local function binding(name, value)
  local prefix = ("  %s = "):format(name)
  return prefix .. show(value, { width = WIDTH - #prefix, entries = 12, total = 40 })
    :gsub("\n", "\n  ")
end

local function brief(value)
  return show(value, { oneline = true, width = 24 })
end

local function add(lines, format, ...)
  lines[#lines + 1] = format:format(...)
end

local function add_operands(lines, finding, only_in)
  for position = 1, finding.operands.n do
    local letter = laws.letters[position]
    if not only_in or only_in:find("%f[%a]" .. letter .. "%f[%A]") then
      add(lines, "%s", binding(letter, finding.operands[position]))
    end
  end
end

local function add_raise(lines, raised)
  local own_result = false
  for side, value in ipairs { { raised.left }, { raised.right } } do
    if type(raised.term[side]) == "table" then
      own_result = true
      add(lines, "%s", binding(term_text(raised.term[side]), value[1]))
    end
  end
  add(lines, "  %s raised: %s", term_text(raised.term), arguments.cause(raised.error))
  if own_result then add(lines, "  The operator cannot take its own result as an operand.") end
end

local function add_sides(lines, finding)
  local left_term, right_term = table.unpack(finding.equation)
  add(lines, "%s", binding(term_text(left_term), finding.left))
  if type(right_term) == "table" then
    add(lines, "%s", binding(term_text(right_term), finding.right))
  end
  local difference = finding.difference
  if difference and difference.path ~= "" then
    add(lines, "  They differ at %s: %s against %s.", difference.path, brief(difference.left),
      brief(difference.right))
  end
end

local function add_finding(lines, subject, law, finding)
  if law.name == "identity" then add(lines, "%s", binding("e", subject.identity)) end
  local raised = finding.raised
  add_operands(lines, finding, raised and term_text(raised.term))
  if raised then add_raise(lines, raised) else add_sides(lines, finding) end
end

local function add_outcome(lines, subject, outcome)
  local law, failure = outcome.law, outcome.failure
  if failure then
    add(lines, "%s: no%s", law.name, failure.raised and ", the operator raised an error" or "")
    add_finding(lines, subject, law, failure)
    if MEANINGS[law.name] and not failure.raised then add(lines, "  %s", MEANINGS[law.name]) end
  elseif outcome.rounding then
    add(lines, "%s: yes, up to float rounding (%d cases)", law.name, outcome.cases)
    add_finding(lines, subject, law, outcome.rounding)
  else
    add(lines, "%s: yes (%d cases)", law.name, outcome.cases)
  end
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
  local report = { counterexamples = {}, rounding = {} } ---@type table<string, any>
  local lines = {}
  for _, outcome in ipairs(outcomes) do
    local name = outcome.law.name
    report[name] = outcome.failure == nil
    if outcome.failure then
      report.counterexamples[name] = counterexample(outcome.failure)
    elseif outcome.rounding then
      report.rounding[name] = counterexample(outcome.rounding)
    end
    add_outcome(lines, subject, outcome)
  end
  if subject.returns_nil then add(lines, "The operator returned nil. Is a `return` missing?") end
  local text = table.concat(lines, "\n")
  return setmetatable(report, { __tostring = function() return text end })
end
