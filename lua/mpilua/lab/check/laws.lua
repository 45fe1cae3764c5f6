-- The laws that lab.check tries, and how one case of a law is judged.
local apply = require "mpilua.lab.apply"
local compare = require "mpilua.lab.compare"
local contents = require "mpilua.lab.contents"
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
---@field is_generated boolean whether the samples come from a function
---@field opaque? string the type of something in its results that could not be compared
---@field returns_nil? boolean whether it was seen to turn two values into nil
---@field nan? mpilua.NewNaN the first call in which it was seen to make a NaN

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

---@type mpilua.Law
laws.associative =
  { name = "associative", arity = 3, equations = { { op(op(a, b), c), op(a, op(b, c)) } } }
---@type mpilua.Law
laws.commutative = { name = "commutative", arity = 2, equations = { { op(a, b), op(b, a) } } }
---@type mpilua.Law
laws.identity = { name = "identity", arity = 1, equations = { { op(e, a), a }, { op(a, e), a } } }

laws.letters = { a, b, c }
local POSITIONS = { a = 1, b = 2, c = 3 }

---Calls the operator, and notes a result that is nil or NaN for no reason. Such results equal each
---other and so obey every law: no counterexample would give them away.
---@param subject mpilua.Subject
---@param left any
---@param right any
---@return boolean ok
---@return any result_or_error
function laws.combine(subject, left, right)
  local ok, result = apply.protected(subject.op, left, right)
  if not ok then return false, result end
  if result == nil and left ~= nil and right ~= nil then subject.returns_nil = true end
  if not subject.nan and contents.is_new_nan(left, right, result) then
    subject.nan = { operands = table.pack(left, right), result = result }
  end
  return true, result
end

-- Once the operator has raised, the finding says so and nothing more is computed.
local function evaluate(subject, term, finding, results)
  if term == e then return subject.identity end
  if POSITIONS[term] then return finding.operands[POSITIONS[term]] end
  local left = evaluate(subject, term[1], finding, results)
  local right = evaluate(subject, term[2], finding, results)
  if finding.raised then return nil end
  local ok, result = laws.combine(subject, left, right)
  if not ok then
    finding.raised = { term = term, left = left, right = right, error = result }
    return nil
  end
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
  if difference.opaque then subject.opaque = type(difference.left) end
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
