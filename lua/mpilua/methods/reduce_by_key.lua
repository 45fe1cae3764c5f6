-- comm:reduce_by_key. Each key travels to the rank that its hash names. On many ranks it goes in
-- stages, within ever wider groups of neighbours, and is reduced on the way: so no rank receives
-- more than FAN_IN values of one key at a time, or talks to every other. Groups of neighbours keep
-- the operands in rank order.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local hash = require "mpilua.key_hash"
local helpers = require("mpilua.serial").internal
local step = require "mpilua.workflow.step"

local NAME = "reduce_by_key"
local FAN_IN = 16
local IMMUTABLE = { boolean = true, number = true, string = true }

-- The entries for each of `width` ranks from `base` on, as lists in which keys and values take
-- turns: these are smaller than maps, and need no hashing to build or to rebuild.
local function split(map, base, width)
  local parts = {}
  for key, value in pairs(map) do
    local position = base + hash(key) % width + 1
    local part = parts[position]
    if not part then
      part = {}
      parts[position] = part
    end
    local length = #part
    part[length + 1], part[length + 2] = key, value
  end
  return parts
end

local function sorted_keys(map)
  local keys = {}
  for key in next, map do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

-- Unlike mpi.copy, this keeps each table's own metatable. What is registered, or has a finalizer,
-- stays the one it is.
local function clone(value, clones)
  if mpi.isarray(value) then return value:copy() end
  if type(value) ~= "table" or helpers.name_of(value) then return value end
  local metatable = debug.getmetatable(value)
  if metatable and rawget(metatable, "__gc") then return value end
  if clones[value] then return clones[value] end
  local copy = {}
  clones[value] = copy
  for key, field in next, value do
    copy[key] = IMMUTABLE[type(field)] and field or clone(field, clones)
  end
  return setmetatable(copy, metatable)
end

-- What is neither operand may be a table that the operator fills anew in its next call.
local function own_result(result, left, right)
  if rawequal(result, left) or rawequal(result, right) then return result end
  return clone(result, {})
end

local function reduce_part(result, part, op, is_builtin)
  local key
  local ok, err = pcall(function()
    for index = 1, #part, 2 do
      key = part[index]
      local left, right = result[key], part[index + 1]
      if not is_builtin and not IMMUTABLE[type(right)] then
        -- Several keys may share one table, and the operator is free to change it.
        right, part[index + 1] = mpi.copy(right), false
      end
      if left ~= nil then
        local value = op(left, right)
        if value == nil then error("the operator returned nil", 0) end
        if not is_builtin and not IMMUTABLE[type(value)] then
          value = own_result(value, left, right)
        end
        right = value
      elseif is_builtin then
        helpers.operator_check_operand(op, right)
      end
      result[key] = right
    end
  end)
  if not ok then error(("key %s: %s"):format(arguments.brief(key), arguments.cause(err)), 0) end
end

local function reduce_parts(parts, op)
  local result, is_builtin = {}, helpers.operator_name(op):find("^mpi%.") ~= nil
  for _, position in ipairs(sorted_keys(parts)) do
    reduce_part(result, parts[position], op, is_builtin)
    parts[position] = nil
  end
  return result
end

local function check_arguments(map, op)
  if type(map) ~= "table" then step.reject("the map must be a table", map) end
  return { detail = helpers.operator_name(op) or step.reject("the operator must be callable", op) }
end

---@param comm mpilua.Comm
---@param map table
---@param op mpilua.Reducer
---@return table
return function(comm, map, op)
  step.open(comm, NAME, check_arguments, map, op)
  local span = 1
  repeat
    span = span * FAN_IN
    local base = comm.rank // span * span
    local width = math.min(span, comm.size - base)
    local parts = step.run(comm, NAME, split, map, base, width)
    parts = step.sending(comm, NAME, map, comm.exchange, comm, parts)
    map = step.run(comm, NAME, reduce_parts, parts, op)
  until span >= comm.size
  return map
end
