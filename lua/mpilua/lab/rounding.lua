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

-- A float that the operator only passes on, such as a time stamp, was never rounded.
local function largest_computed(operands, results)
  local given, largest = {}, 0.0
  contents.find_number(operands, function(number) given[float_magnitude(number)] = true end)
  contents.find_number(results, function(number)
    local size = float_magnitude(number)
    if not given[size] then largest = math.max(largest, size) end
  end)
  return largest
end

local function largest_at(values, count, keys, measure)
  local largest = 0.0
  for i = 1, count do largest = math.max(largest, measure(contents.entry_at(values[i], keys))) end
  return largest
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
    computed = computed or largest_computed(operands, results)
    local scale = math.max(computed, largest_at(operands, operands.n, keys, float_magnitude))
    return gap <= math.min(relative, ROUNDINGS * precision.epsilon) * scale
  end
end

local function range_of_magnitudes(values)
  local smallest, largest = math.huge, 0.0
  contents.find_number(values, function(number)
    local size = magnitude(number)
    if size > 0 then smallest, largest = math.min(smallest, size), math.max(largest, size) end
  end)
  return math.min(smallest, largest), largest
end

---What an answer was computed from. The functions are called only for a gap past the tolerance.
---@class (exact) mpilua.Provenance
---@field items any[]
---@field steps any[] the operands, and all that the operator returned
---@field item_answers fun(): any[] the right answer for each item alone
---@field usual_answers fun(): any[] the right answers for other lists of the same data

---The rule for an answer against the right one. Cancellation excuses a gap only while it is small
---beside the answers that this data has, or it would excuse a variance that has no digit left, and
---any fault in an answer that is much smaller than its items.
---@param from mpilua.Provenance
---@param tolerance? number
---@return mpilua.RoundingRule
function rounding.of_answer(from, tolerance)
  local single_steps, parts, smallest, largest
  return function(gap, size, keys, single)
    if single_steps == nil then single_steps = contents.has_single(from.steps) end
    local precision = (single or single_steps) and SINGLE or DOUBLE
    local relative = tolerance or precision.tolerance
    if gap <= relative * size then return true end
    if not parts then
      parts = from.item_answers()
      smallest = range_of_magnitudes(from.items)
      largest = select(2, range_of_magnitudes { from.items, from.steps, parts })
    end
    if gap > math.min(relative, precision.tolerance) * largest then return false end
    local others = from.usual_answers()
    local usual = math.max(largest_at(parts, #parts, keys, magnitude),
      largest_at(others, #others, keys, magnitude))
    -- Such answers are zero but for rounding, as the variance of equal numbers is.
    if usual <= (ROUNDINGS * precision.epsilon * smallest) ^ 2 then return true end
    return gap <= LOSS * math.max(usual, size)
  end
end

return rounding
