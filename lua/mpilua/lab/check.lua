-- lab.check: whether an operator obeys the laws. It groups the samples, searches each law for a
-- counterexample, and reports.
local apply = require "mpilua.lab.apply"
local arguments = require "mpilua.arguments"
local laws = require "mpilua.lab.check.laws"
local random = require "mpilua.lab.random"
local report = require "mpilua.lab.check.report"
local samples = require "mpilua.lab.check.samples"
local search = require "mpilua.lab.check.search"

local OPTIONS = {
  identity = "any", equal = "function", tolerance = "nonnegative", seed = "integer",
  cases = "positive",
}

-- A value that changes the samples is no identity, and its faults are not those of the other laws.
local function try_identity(subject, groups, cases)
  local outcome = search.run(subject, laws.identity, groups, cases and cases - 1, true)
  if not outcome.failure then
    search.attempt(subject, outcome, table.pack(subject.identity))
    samples.add_identity(groups, subject.identity)
  end
  return outcome
end

local function try_laws(subject, groups, cases)
  local identity = subject.identity ~= nil and try_identity(subject, groups, cases) or nil
  local associative = search.run(subject, laws.associative, groups, cases, true)
  -- The results of an operator that is not associative would only make poor counterexamples.
  local commutative = search.run(subject, laws.commutative, groups, cases, not associative.failure)
  return { associative, commutative, identity }
end

---@param op mpilua.Reducer
---@param source any[]|fun(size: integer): any
---@param options? mpilua.CheckOptions
---@return mpilua.Report
return function(op, source, options)
  local cause = arguments.check("the operator", op, "function")
    or arguments.check_options(options, OPTIONS)
  if cause then error("lab.check: " .. cause, 2) end
  options = options or {}
  local identity, unfit = apply.admit_option(op, options, "identity")
  if unfit then error("lab.check: " .. unfit, 2) end
  local _ <close> = random.borrow(options.seed)
  local cases = options.cases and math.tointeger(options.cases)
  local groups, why_not = samples.groups(op, source, cases)
  if not groups then error("lab.check: " .. why_not, 2) end

  local subject = {
    op = op, identity = identity, equal = options.equal, tolerance = options.tolerance,
    is_generated = arguments.is_callable(source),
  }
  local outcomes = try_laws(subject, groups, cases)
  if subject.opaque then
    error(("lab.check: cannot compare results that hold a %s; give the option equal")
      :format(subject.opaque), 2)
  end
  return report(subject, outcomes)
end
