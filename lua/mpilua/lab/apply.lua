-- Calling an operator as a collective would, without letting it touch what the lab keeps.
local arguments = require "mpilua.arguments"
local serial = require "mpilua.serial"

local apply = {}

local IMMUTABLE = { ["nil"] = true, boolean = true, number = true, string = true }

---@generic T
---@param value T
---@return T
function apply.copy(value)
  if IMMUTABLE[type(value)] then return value end
  return serial.copy(value)
end

local copy = apply.copy

-- The result is copied too: it has to be able to travel, and the operator may keep hold of it.
local function combine(op, left, right)
  return copy((op(copy(left), copy(right))))
end

---@param op mpilua.Reducer
---@param left any
---@param right any
---@return boolean ok
---@return any result_or_error
function apply.protected(op, left, right)
  return pcall(combine, op, left, right)
end

---A copy of an operand. Raises what a collective would for it.
---@param op mpilua.Reducer
---@param value any
---@return any
function apply.admit(op, value)
  serial.internal.operator_check_operand(op, value)
  return copy(value)
end

---Copies the user's values, refusing those that a collective would: what cannot be sent, and what a
---built-in operator has no meaning for.
---@param op mpilua.Reducer
---@param values any[]
---@param count integer
---@param name fun(index: integer): string what to call a value that is refused
---@return any[]? copies
---@return string? cause
function apply.admit_each(op, values, count, name)
  local copies = {}
  for i = 1, count do
    local ok, result = pcall(apply.admit, op, values[i])
    if not ok then return nil, ("%s: %s"):format(name(i), arguments.cause(result)) end
    copies[i] = result
  end
  return copies
end

---The same for an option that is an operand, and may be absent.
---@param op mpilua.Reducer
---@param options table
---@param name string
---@return any copy
---@return string? cause
function apply.admit_option(op, options, name)
  if options[name] == nil then return nil end
  local copies, cause =
    apply.admit_each(op, { options[name] }, 1, function() return "the option " .. name end)
  return copies and copies[1], cause
end

return apply
