-- Finds where two results differ, and whether float rounding can account for it.
local serial = require "mpilua.serial"
local show = require "mpilua.show"

---@class (exact) mpilua.Difference
---@field path string such as `.sums[2]`; empty for the values themselves
---@field left any
---@field right any
---@field rounding? number if rounding explains all differences: the size of the largest, this one
---@field opaque? boolean the values here are of a type that cannot be looked into

---@class (exact) mpilua.Precision
---@field tolerance number
---@field epsilon number

local DOUBLE = { tolerance = 1e-9, epsilon = 2 ^ -52 }
local SINGLE = { tolerance = 1e-4, epsilon = 2 ^ -23 }
local SINGLE_DTYPES = { float32 = true, complex64 = true }
local TRANSPARENT = { ["nil"] = true, boolean = true, number = true, string = true, table = true }
local ROUNDINGS = 256 -- how many roundings of the largest float an operator is allowed

local function magnitude(value)
  return math.type(value) == "float" and value - value == 0 and math.abs(value) or 0
end

-- Adds the magnitudes of all the floats in a value to a set.
local function add_magnitudes(set, value, seen)
  if serial.isarray(value) then value = value:totable() end
  if type(value) ~= "table" then
    set[magnitude(value)] = true
  elseif not seen[value] then
    seen[value] = true
    for _, entry in next, value do add_magnitudes(set, entry, seen) end
  end
  return set
end

-- A float that the operator only passes on, such as a time stamp, was never rounded.
local function largest_computed(sources)
  local given, largest = add_magnitudes({}, sources.operands, {}), 0.0
  for size in next, add_magnitudes({}, sources.results, {}) do
    if not given[size] then largest = math.max(largest, size + 0.0) end
  end
  return largest
end

local function entry_at(value, keys)
  for _, key in ipairs(keys) do
    if type(value) == "table" then
      value = rawget(value, key)
    elseif serial.isarray(value) and math.type(key) == "integer" and key >= 1 then
      value = value[key]
    else
      return nil
    end
  end
  return value
end

local function key_text(key)
  if type(key) == "string" and key:find("^[%a_][%w_]*$") then return "." .. key end
  return "[" .. show(key, { oneline = true, width = 30 }) .. "]"
end

local function difference_here(state, left, right)
  local texts = {}
  for i, key in ipairs(state.keys) do texts[i] = key_text(key) end
  return { path = table.concat(texts), left = left, right = right }
end

-- After cancellation a result is small, but carries the rounding of the large numbers it came from.
local function allowance(state, left, right, precision)
  local tolerance = state.tolerance or precision.tolerance
  if tolerance == 0 then return 0 end
  state.computed = state.computed or largest_computed(state.sources)
  local scale, operands = state.computed, state.sources.operands
  for i = 1, operands.n do scale = math.max(scale, magnitude(entry_at(operands[i], state.keys))) end
  return math.max(tolerance * math.max(math.abs(left + 0.0), math.abs(right + 0.0)),
    math.min(tolerance, ROUNDINGS * precision.epsilon) * scale)
end

local function compare_numbers(state, left, right, precision)
  if left ~= left and right ~= right then return nil end
  local difference = difference_here(state, left, right)
  if math.type(left) == "integer" and math.type(right) == "integer" then return difference end
  local gap = math.abs(left - right)
  if gap < math.huge and gap <= allowance(state, left, right, precision) then
    difference.rounding = gap
  end
  return difference
end

-- A total order, so that the difference reported does not depend on the order of `next`.
local function more_telling(a, b)
  if not (a and b) then return a or b end
  local a_size, b_size = a.rounding or math.huge, b.rounding or math.huge
  if a_size ~= b_size then return a_size > b_size and a or b end
  if #a.path ~= #b.path then return #a.path < #b.path and a or b end
  return a.path <= b.path and a or b
end

local compare_values

local function compare_entry(state, key, left, right, precision)
  state.keys[#state.keys + 1] = key
  local difference = compare_values(state, left, right, precision)
  state.keys[#state.keys] = nil
  return difference
end

local function is_same(state, left, right)
  local trial = { keys = {}, tolerance = 0, open = state.open }
  return compare_values(trial, left, right, DOUBLE) == nil
end

-- Copying gives a table that is a key a new identity, so such keys pair up by their contents.
local function find_twin(state, key, value, map, taken)
  if type(key) ~= "table" and type(key) ~= "userdata" then return key end
  local twin = key
  for candidate, entry in next, map do
    if not taken[candidate] and type(candidate) == type(key) and is_same(state, key, candidate) then
      if is_same(state, value, entry) then return candidate end
      twin = candidate
    end
  end
  return twin
end

local function compare_tables(state, left, right, precision)
  -- A pair that is met again inside itself is a cycle, and is settled where it was first met.
  local partners = state.open[left] or {}
  if partners[right] then return nil end
  state.open[left], partners[right] = partners, true
  local found, taken = nil, {}
  for key, value in next, left do
    local twin = find_twin(state, key, value, right, taken)
    taken[twin] = true
    found = more_telling(found, compare_entry(state, key, value, rawget(right, twin), precision))
  end
  for key, value in next, right do
    if not taken[key] then
      found = more_telling(found, compare_entry(state, key, nil, value, precision))
    end
  end
  partners[right] = nil
  return found
end

local function compare_arrays(state, left, right)
  return compare_entry(state, "dtype", left.dtype, right.dtype, DOUBLE)
    or compare_entry(state, "shape", left.shape, right.shape, DOUBLE)
    or compare_tables(state, left:totable(), right:totable(),
      SINGLE_DTYPES[left.dtype] and SINGLE or DOUBLE)
end

function compare_values(state, left, right, precision)
  if left == right then return nil end
  local kind = type(left) == type(right) and type(left)
  if kind == "number" then return compare_numbers(state, left, right, precision) end
  if kind == "table" then return compare_tables(state, left, right, precision) end
  if serial.isarray(left) and serial.isarray(right) then
    return compare_arrays(state, left, right)
  end
  local difference = difference_here(state, left, right)
  local metatable = debug.getmetatable(left)
  difference.opaque = kind and not TRANSPARENT[kind] and not (metatable and metatable.__eq)
  return difference
end

---@param left any
---@param right any
---@param sources {operands: table, results: any[]} the values that the two were computed from
---@param tolerance? number
---@return mpilua.Difference? difference nil if they are equal
return function(left, right, sources, tolerance)
  local state = { keys = {}, open = {}, sources = sources, tolerance = tolerance }
  return compare_values(state, left, right, DOUBLE)
end
