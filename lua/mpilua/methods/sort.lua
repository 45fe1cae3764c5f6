-- comm:sort. Numbers in their natural order are sorted as arrays, in C, even if they came in a
-- list, and so are rows by a key; all else is sorted as a list, even if it came in an array.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local native = require("mpilua.serial").internal
local list = require "mpilua.workflow.list"
local samplesort = require "mpilua.workflow.samplesort"
local step = require "mpilua.workflow.step"

local NAME = "sort"
local INTEGERS, FLOATS, OTHERS = 1, 2, 4
local DTYPE_OF = { [INTEGERS] = "int64", [FLOATS] = "float64" }

local function less_with_nan_last(a, b)
  return a < b or (b ~= b and a == a)
end

local ELEMENT_ORDERS = { uint64 = math.ult, bool = function(a, b) return b and not a end }

local function element_at(values, position)
  return values[position]
end

local function list_kind(less)
  return {
    less = less, key = element_at, slice = list.slice, join = list.join,
    sort = function(values, is_own)
      return list.sort(is_own and values or list.join({ values }), less)
    end,
  }
end

local function array_kind(model)
  local none = model:slice(1, 0):copy()
  return {
    less = ELEMENT_ORDERS[model.dtype] or less_with_nan_last,
    key = element_at,
    slice = model.slice,
    join = function(parts)
      if #parts == 0 then return none end
      local joined = mpi.concat(parts)
      for index in ipairs(parts) do parts[index] = nil end
      return joined
    end,
    sort = function(values, is_own)
      return is_own and native.sort_own(values) or values:sorted()
    end,
  }
end

local function keyed_kind(model, column)
  local kind = array_kind(model)
  function kind.key(rows, position) return rows:get(position, column) end
  function kind.sort(rows)
    return rows:take(rows:block({ 1, column }, { #rows, column }):reshape(#rows):argsort())
  end
  return kind
end

local function array_like(model, rows)
  local result = mpi.zeros(model.dtype, #rows, table.unpack(model.shape, 2))
  local has_rows = #model.shape > 1
  for index, row in ipairs(rows) do
    if has_rows then result[index]:assign(row) else result[index] = row end
  end
  return result
end

local function sort_array(comm, array, less, column)
  if column then return samplesort(comm, array, keyed_kind(array, column)) end
  if not less then return samplesort(comm, array, array_kind(array)) end
  local rows = step.run(comm, NAME, list.slice, array, 1, #array)
  return step.run(comm, NAME, array_like, array, samplesort(comm, rows, list_kind(less)))
end

local function types_in(values)
  local first, math_type = math.type(values[1] or false), math.type
  for index = 2, first and #values or 0 do
    if math_type(values[index]) ~= first then return OTHERS end
  end
  return #values == 0 and 0 or first == "integer" and INTEGERS or first and FLOATS or OTHERS
end

local function sort_list(comm, values, less)
  local dtype = not less and DTYPE_OF[comm:allreduce(types_in(values), mpi.BOR)]
  if not dtype then
    local kind = list_kind(less or less_with_nan_last)
    return step.sending(comm, NAME, values, samplesort, comm, values, kind)
  end
  local block = sort_array(comm, step.run(comm, NAME, mpi.array, dtype, values))
  return step.run(comm, NAME, block.totable, block)
end

local function describe_array(array, less, column)
  local shape = array.shape
  if not less and not column and #shape > 1 then
    error("rows have no order of their own: give less, or { key = column }", 0)
  end
  if not less and array.dtype:find("^complex") then
    error("complex numbers have no order of their own: give less", 0)
  end
  shape = table.move(shape, 2, #shape, 2, { "*" })
  return ("%s[%s]"):format(array.dtype, table.concat(shape, ", "))
end

-- A table that holds its entries itself, and nothing else.
local function plain_list(values)
  local length = arguments.list_length(values)
  if not length then step.reject("the values must be a list or an array", values) end
  if not getmetatable(values) and not values.n then return values end
  local copy = {}
  for index = 1, length do
    copy[index] = values[index]
    if copy[index] == nil then error(("entry %d is nil, which has no order"):format(index), 0) end
  end
  return copy
end

local function check_key(rows, options)
  local cause = arguments.check_options(options, { key = "positive" })
  if cause then error(cause, 0) end
  if not mpi.isarray(rows) or #rows.shape ~= 2 or options.key > rows.shape[2] then
    step.reject(("the option key needs a matrix that has a column %d"):format(options.key), rows)
  end
  local column = math.tointeger(options.key)
  local detail = describe_array(rows, nil, column) .. " by column " .. column
  return { detail = detail }, rows, nil, column
end

local function check_arguments(values, less)
  if native.options_given(less) then return check_key(values, less) end
  if less ~= nil and not arguments.is_callable(less) then
    step.reject("less must be a function", less)
  end
  local order = less and " with less" or ""
  if mpi.isarray(values) then
    return { detail = describe_array(values, less) .. order }, values, less
  end
  return { detail = "a list" .. order }, plain_list(values), less
end

---@param comm mpilua.Comm
---@param input table|mpilua.Array
---@param order? mpilua.SortOptions|fun(a: any, b: any): any
---@param extra? any
---@return table|mpilua.Array
return function(comm, input, order, extra)
  local values, less, column = step.open(comm, NAME, check_arguments, input, order)
  if extra ~= nil then native.warn_dropped(extra, NAME, "for a descending order, give less") end
  -- No tail call: errors and the profile take the method's name from this frame.
  local block = (mpi.isarray(values) and sort_array or sort_list)(comm, values, less, column)
  return block
end
