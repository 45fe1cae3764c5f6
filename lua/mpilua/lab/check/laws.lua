-- The laws that lab.check tries, and how one case of a law is judged.
local apply = require "mpilua.lab.apply"
local compare = require "mpilua.lab.compare"
local rounding = require "mpilua.lab.rounding"

---An operand's letter, "e" for the identity, or a pair of terms to give to the operator.
---@alias mpilua.Term string|mpilua.Term[]

---@class (exact) mpilua.Law
---@field name string
---@field arity integer
---@field equations mpilua.Term[][] pairs of terms that must come out equal

---@class (exact) mpilua.Subject what is being checked
---@field op mpilua.Reducer
---@field identity any
---@field equal? fun(left: any, right: any): any
---@field tolerance? number
---@field returns_nil? boolean whether it was seen to turn two values into nil

---@class (exact) mpilua.Finding a case that failed, or that held only up to rounding
---@field operands any[]
---@field equation mpilua.Term[]
---@field left? any
---@field right? any
---@field difference? mpilua.Difference
---@field raised? {term: mpilua.Term[], left: any, right: any, error: any}
---@field rounding? number

local laws = {}

local a, b, c, e = "a", "b", "c", "e"
local function op(left, right)
  return { left, right }
end

---@type mpilua.Law[]
laws.list = {
  { name = "associative", arity = 3, equations = { { op(op(a, b), c), op(a, op(b, c)) } } },
  { name = "commutative", arity = 2, equations = { { op(a, b), op(b, a) } } },
  { name = "identity", arity = 1, equations = { { op(e, a), a }, { op(a, e), a } } },
}

laws.letters = { a, b, c }
local POSITIONS = { a = 1, b = 2, c = 3 }

-- Once the operator has raised, the finding says so and nothing more is computed.
local function evaluate(subject, term, finding, results)
  if term == e then return subject.identity end
  if POSITIONS[term] then return finding.operands[POSITIONS[term]] end
  local left = evaluate(subject, term[1], finding, results)
  local right = evaluate(subject, term[2], finding, results)
  if finding.raised then return nil end
  local ok, result = apply.protected(subject.op, left, right)
  if not ok then
    finding.raised = { term = term, left = left, right = right, error = result }
    return nil
  end
  -- Such an operator obeys every law, so no counterexample would give it away.
  if result == nil and left ~= nil and right ~= nil then subject.returns_nil = true end
  results[#results + 1] = result
  return result
end

local function judge_equation(subject, equation, operands)
  local finding = { operands = operands, equation = equation }
  local results = {}
  local left = evaluate(subject, equation[1], finding, results)
  local right = evaluate(subject, equation[2], finding, results)
  if finding.raised then return finding end
  finding.left, finding.right = left, right
  if subject.equal then
    return not subject.equal(apply.copy(left), apply.copy(right)) and finding or nil
  end
  local difference = compare(left, right, rounding.of_law(operands, results, subject.tolerance))
  if not difference then return nil end
  if difference.opaque then
    error(("lab.check: cannot compare results that hold a %s; give the option equal")
      :format(type(difference.left)), 0)
  end
  finding.difference, finding.rounding = difference, difference.rounding
  return finding
end

---@param subject mpilua.Subject
---@param law mpilua.Law
---@param operands any[]
---@return mpilua.Finding? finding nil if the law holds exactly
function laws.judge(subject, law, operands)
  local rounded
  for _, equation in ipairs(law.equations) do
    local finding = judge_equation(subject, equation, operands)
    if finding and not finding.rounding then return finding end
    rounded = rounded or finding
  end
  return rounded
end

return laws
