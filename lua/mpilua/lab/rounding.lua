-- How far apart two floats may be, and still differ only by rounding. A relative tolerance is not
-- enough: after cancellation a result is small, but carries the rounding of the large numbers that
-- it came from. So each rule here also looks at what the two floats were computed from.
local contents = require "mpilua.lab.contents"

---Whether rounding explains a `gap` between two floats of at most `size`. They stand at the path
---`keys`, and in an array of single precision if `single`.
---@alias mpilua.RoundingRule fun(gap: number, size: number, keys: any[], single?: boolean): boolean

local DOUBLE = { tolerance = 1e-9, epsilon = 2 ^ -52 }
local SINGLE = { tolerance = 1e-4, epsilon = 2 ^ -23 }
local ROUNDINGS = 256 -- how many roundings of the largest float an operator is allowed
local LOSS = 1e-3 -- the part of an answer past which cancellation has made it a wrong one

local rounding = {}

local function magnitude(value)
  return math.type(value) and value - value == 0 and math.abs(value + 0.0) or 0.0
end

local function float_magnitude(value)
  return math.type(value) == "float" and magnitude(value) or 0.0
end

-- A number that is only passed on, such as a time stamp, was never rounded.
local function largest_computed(inputs, outputs, measure)
  local given, largest = {}, 0.0
  contents.find_number(inputs, function(number) given[measure(number)] = true end)
  contents.find_number(outputs, function(number)
    local size = measure(number)
    if not given[size] then largest = math.max(largest, size) end
  end)
  return largest
end

local function largest_at(values, count, keys, measure)
  local largest = 0.0
  for i = 1, count do largest = math.max(largest, measure(contents.entry_at(values[i], keys))) end
  return largest
end

-- What rounding numbers of size `scale` can do to a result of `size`. A second moment multiplies
-- the error of its mean by the spread, which is the moment's root.
local function carried(scale, size, precision, tolerance)
  local part = ROUNDINGS * precision.epsilon * math.max(math.sqrt(size), 1)
  return scale * math.min(part, tolerance, precision.tolerance)
end

---The rule for the two sides of a law.
---@param operands {n: integer, [integer]: any}
---@param results any[] all that the operator returned on the way
---@param tolerance? number
---@return mpilua.RoundingRule
function rounding.of_law(operands, results, tolerance)
  local computed
  return function(gap, size, keys, single)
    local precision = single and SINGLE or DOUBLE
    local relative = tolerance or precision.tolerance
    if gap <= relative * size then return true end
    computed = computed or largest_computed(operands, results, float_magnitude)
    local given = largest_at(operands, operands.n, keys, float_magnitude)
    size = math.max(size, given, largest_at(results, #results, keys, float_magnitude))
    return gap <= carried(computed, size, precision, relative)
      or gap <= carried(given, 1, precision, relative)
  end
end

local function smallest_magnitude(values)
  local smallest = math.huge
  contents.find_number(values, function(number)
    if magnitude(number) > 0 then smallest = math.min(smallest, magnitude(number)) end
  end)
  return smallest < math.huge and smallest or 0.0
end

---What an answer was computed from. The functions are called only for a gap past the tolerance.
---@class (exact) mpilua.Provenance
---@field items any[]
---@field steps any[] the operands, and all that the operator returned
---@field pair_operands fun(): any[] of neighbours, which show a mean that equals an item by chance
---@field item_answers fun(): any[] the right answer for each item alone
---@field usual_answers fun(): any[] the right answers for other lists of the same data

---The rule for an answer against the right one. Cancellation excuses a gap only while it is small
---beside the answers that this data has, or it would excuse a variance that has no digit left, and
---any fault in an answer that is much smaller than its items.
---@param from mpilua.Provenance
---@param tolerance? number
---@return mpilua.RoundingRule
function rounding.of_answer(from, tolerance)
  local single_steps, parts, smallest, computed
  return function(gap, size, keys, single)
    if single_steps == nil then single_steps = contents.has_single(from.steps) end
    local precision = (single or single_steps) and SINGLE or DOUBLE
    local relative = tolerance or precision.tolerance
    if gap <= relative * size then return true end
    if not parts then
      parts = from.item_answers()
      smallest = smallest_magnitude(from.items)
      local outputs = { from.steps, from.pair_operands(), parts }
      computed = largest_computed(from.items, outputs, magnitude)
    end
    local part, others = largest_at(parts, #parts, keys, magnitude), from.usual_answers()
    local usual = math.max(part, largest_at(others, #others, keys, magnitude))
    -- What is below this is zero but for rounding, as the variance of equal numbers is.
    local nothing = math.min(ROUNDINGS * precision.epsilon, relative) ^ 2 * smallest ^ 2
    local is_carried = gap <= nothing or gap <= carried(computed, usual, precision, relative)
      or gap <= carried(part, 1, precision, relative)
    return is_carried and (gap <= LOSS * math.max(usual, size) or usual <= nothing)
  end
end

return rounding
