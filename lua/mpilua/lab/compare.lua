-- Finds where two results differ, and whether float rounding can account for it.
local contents = require "mpilua.lab.contents"
local serial = require "mpilua.serial"
local show = require "mpilua.show"

---@class (exact) mpilua.Difference
---@field path string such as `.sums[2]`; empty for the values themselves
---@field left any
---@field right any
---@field rounding? number if rounding explains all differences: the size of the largest, this one
---@field opaque? boolean the values here are of a type that cannot be looked into

local TRANSPARENT = { ["nil"] = true, boolean = true, number = true, string = true, table = true }

local function key_text(key)
  if type(key) == "string" and key:find("^[%a_][%w_]*$") then return "." .. key end
  return "[" .. show(key, { oneline = true, width = 30 }) .. "]"
end

local function difference_here(state, left, right)
  local texts = {}
  for i, key in ipairs(state.keys) do texts[i] = key_text(key) end
  return { path = table.concat(texts), left = left, right = right }
end

local function compare_numbers(state, left, right, single)
  if left ~= left and right ~= right then return nil end
  local difference = difference_here(state, left, right)
  if math.type(left) == "integer" and math.type(right) == "integer" then return difference end
  local gap, size = math.abs(left - right), math.max(math.abs(left + 0.0), math.abs(right + 0.0))
  if gap < math.huge and state.is_rounding and state.is_rounding(gap, size, state.keys, single) then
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

local function compare_entry(state, key, left, right, single)
  state.keys[#state.keys + 1] = key
  local difference = compare_values(state, left, right, single)
  state.keys[#state.keys] = nil
  return difference
end

local function is_same(state, left, right)
  local trial = { keys = {}, open = state.open }
  return compare_values(trial, left, right) == nil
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

local function compare_tables(state, left, right, single)
  -- A pair that is met again inside itself is a cycle, and is settled where it was first met.
  local partners = state.open[left] or {}
  if partners[right] then return nil end
  state.open[left], partners[right] = partners, true
  local found, taken = nil, {}
  for key, value in next, left do
    local twin = find_twin(state, key, value, right, taken)
    taken[twin] = true
    found = more_telling(found, compare_entry(state, key, value, rawget(right, twin), single))
  end
  for key, value in next, right do
    if not taken[key] then
      found = more_telling(found, compare_entry(state, key, nil, value, single))
    end
  end
  partners[right] = nil
  return found
end

local function compare_arrays(state, left, right)
  return compare_entry(state, "dtype", left.dtype, right.dtype)
    or compare_entry(state, "shape", left.shape, right.shape)
    or compare_tables(state, left:totable(), right:totable(), contents.has_single(left))
end

function compare_values(state, left, right, single)
  if left == right then return nil end
  local kind = type(left) == type(right) and type(left)
  if kind == "number" then return compare_numbers(state, left, right, single) end
  if kind == "table" then return compare_tables(state, left, right, single) end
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
---@param is_rounding? mpilua.RoundingRule without it, nothing is put down to rounding
---@return mpilua.Difference? difference nil if they are equal
return function(left, right, is_rounding)
  return compare_values({ keys = {}, open = {}, is_rounding = is_rounding }, left, right)
end
