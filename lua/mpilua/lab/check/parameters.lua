-- Finds the fields of operands that may be parameters which all of them must share, such as a
-- modulus: those that the operator always copies from the same side, while it computes others.
local apply = require "mpilua.lab.apply"
local compare = require "mpilua.lab.compare"
local contents = require "mpilua.lab.contents"
local serial = require "mpilua.serial"

local LONGEST_RECORD = 16 -- elements, of an array that may serve as one

local parameters = {}

local function add_leaves(paths, value, keys, seen)
  if serial.isarray(value) and value.size <= LONGEST_RECORD and not value.dtype:find("complex") then
    value = value:totable()
  end
  if type(value) ~= "table" then
    paths[#paths + 1] = keys
  elseif not seen[value] then
    seen[value] = true
    for key, entry in next, value do
      local longer = table.move(keys, 1, #keys, 1, {})
      longer[#keys + 1] = key
      add_leaves(paths, entry, longer, seen)
    end
  end
  return paths
end

local function agree_at(keys, a, b)
  return not compare(contents.entry_at(a, keys), contents.entry_at(b, keys))
end

-- The operator's result for each pair. Nil if it raises, as it may for parameters that differ.
local function try_pairs(op, values)
  local calls = {}
  for i = 1, values.n do
    for j = 1, values.n do
      local ok, result = apply.protected(op, values[i], values[j])
      if not ok then return nil end
      calls[#calls + 1] = { left = values[i], right = values[j], result = result }
    end
  end
  return calls
end

local function is_copied_from(side, keys, calls)
  for _, call in ipairs(calls) do
    if not agree_at(keys, call[side], call.result) then return false end
  end
  return true
end

-- A copy of the value that has the parameters of `model`.
local function with_parameters(value, paths, model)
  value = apply.copy(value)
  for _, keys in ipairs(paths) do
    local holder = contents.entry_at(value, table.move(keys, 1, #keys - 1, 1, {}))
    local key, parameter = keys[#keys], contents.entry_at(model, keys)
    if type(holder) == "table" then rawset(holder, key, parameter) else holder[key] = parameter end
  end
  return value
end

-- Whether the rest of a result depends on the parameters, unlike on a label.
local function are_read(op, paths, calls)
  for _, model in ipairs { calls[1].left, calls[#calls].left } do
    for _, call in ipairs(calls) do
      local ok, result = apply.protected(op, with_parameters(call.left, paths, model),
        with_parameters(call.right, paths, model))
      if not ok or compare(result, with_parameters(call.result, paths, model)) then return true end
    end
  end
  return false
end

---@param op mpilua.Reducer
---@param values {n: integer, [integer]: any} of one shape
---@return any[][] paths the keys that lead to each parameter
---@return boolean are_read whether the operator computes with them
function parameters.find(op, values)
  local leaves, paths = add_leaves({}, values[1], {}, {}), {}
  local calls = values.n > 1 and #leaves > 1 and try_pairs(op, values)
  if not calls then return {}, false end
  for _, keys in ipairs(leaves) do
    if is_copied_from("left", keys, calls) or is_copied_from("right", keys, calls) then
      paths[#paths + 1] = keys
    end
  end
  if #paths == 0 or #paths == #leaves then return {}, false end
  return paths, are_read(op, paths, calls)
end

---@param paths any[][]
---@param a any
---@param b any
---@return boolean
function parameters.are_shared(paths, a, b)
  for _, keys in ipairs(paths) do
    if not agree_at(keys, a, b) then return false end
  end
  return true
end

return parameters
