local apply = require "mpilua.lab.apply"
local arguments = require "mpilua.arguments"
local laws = require "mpilua.lab.check.laws"
local random = require "mpilua.lab.random"
local report = require "mpilua.lab.check.report"
local search = require "mpilua.lab.check.search"

local OPTIONS = {
  identity = "any", equal = "function", tolerance = "nonnegative", seed = "integer",
}
local CASES_FOR_A_LIST = 1000
local SAMPLES_PER_SIZE, CASES_PER_SIZE = 16, 100

-- Sizes are not mixed, since a hint may decide a shape that operands have to share.
local function generated_groups(op, generate)
  local groups = {}
  for position, size in ipairs(random.SIZES) do
    local values = {}
    for i = 1, SAMPLES_PER_SIZE do
      local copies, cause =
        apply.admit_each(op, { (generate(size)) }, 1, function() return "a generated sample" end)
      if not copies then return nil, cause end
      values[i] = copies[1]
    end
    groups[position] = search.group(values, SAMPLES_PER_SIZE, CASES_PER_SIZE)
  end
  return groups
end

---@return mpilua.SampleGroup[]? groups, string? cause
local function make_groups(op, samples)
  if arguments.is_callable(samples) then return generated_groups(op, samples) end
  local count = arguments.list_length(samples)
  if not count then
    return nil, "the samples must be a list or a function, not " .. arguments.brief(samples)
  end
  if count == 0 then return nil, "there are no samples" end
  local values, cause = apply.admit_each(op, samples, count, function(i) return "sample " .. i end)
  return values and { search.group(values, count, CASES_FOR_A_LIST) }, cause
end

---@param op mpilua.Reducer
---@param samples any[]|fun(size: integer): any
---@param options? mpilua.CheckOptions
---@return mpilua.Report
return function(op, samples, options)
  local cause = arguments.check("the operator", op, "function")
    or arguments.check_options(options, OPTIONS)
  if cause then error("lab.check: " .. cause, 2) end
  options = options or {}
  local identity, unfit = apply.admit_option(op, options, "identity")
  if unfit then error("lab.check: " .. unfit, 2) end
  local _ <close> = random.borrow(options.seed)
  local groups, why_not = make_groups(op, samples)
  if not groups then error("lab.check: " .. why_not, 2) end

  local subject =
    { op = op, identity = identity, equal = options.equal, tolerance = options.tolerance }
  local outcomes = {}
  for _, law in ipairs(laws.list) do
    if law.name ~= "identity" or subject.identity ~= nil then
      -- The results of an operator that is not associative would only make poor counterexamples.
      local with_results = not (outcomes[1] and outcomes[1].failure)
      outcomes[#outcomes + 1] = search.run(subject, law, groups, with_results)
    end
  end
  return report(subject, outcomes)
end
