-- comm:shuffle. Each row travels straight to the rank that its key's hash names.
local arguments = require "mpilua.arguments"
local hash = require "mpilua.key_hash"
local internal = require "mpilua.internal"
local step = require "mpilua.workflow.step"

local NAME = "shuffle"

---@return fun(row: any): any
local function key_function(key)
  if arguments.is_callable(key) then return key end
  if type(key) ~= "string" and math.type(key) ~= "integer" then
    step.reject("the key must be a field name or a function", key)
  end
  return function(row)
    if type(row) ~= "table" then step.reject("it must be a table", row) end
    local value = row[key]
    if value == nil then error("it has no field " .. arguments.brief(key), 0) end
    return value
  end
end

local function split(rows, key, ranks)
  local length = arguments.list_length(rows) or step.reject("the rows must be a list", rows)
  local key_of, parts, index = key_function(key), {}, 0
  local ok, err = pcall(function()
    while index < length do
      index = index + 1
      local row = rows[index]
      if row == nil then error("it is nil", 0) end
      local position = hash(key_of(row)) % ranks + 1
      local part = parts[position] or {}
      parts[position], part[#part + 1] = part, row
    end
  end)
  if not ok then error(("row %d: %s"):format(index, arguments.cause(err)), 0) end
  return parts
end

local function join(parts, ranks)
  local rows = {}
  for position = 1, ranks do
    local part = parts[position]
    if part then table.move(part, 1, #part, #rows + 1, rows) end
  end
  return rows
end

---@param comm mpilua.Comm
---@param rows any[]
---@param key string|integer|fun(row: any): string|number|boolean
---@return any[]
return function(comm, rows, key)
  internal.check(comm, NAME)
  local parts = step.run(comm, NAME, split, rows, key, comm.size)
  parts = step.sending(comm, NAME, rows, comm.exchange, comm, parts)
  -- No tail call: errors and the profile take the method's name from this frame.
  local mine = step.run(comm, NAME, join, parts, comm.size)
  return mine
end
