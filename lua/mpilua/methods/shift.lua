local arguments = require "mpilua.arguments"
local grid = require "mpilua.grid"
local internal = require "mpilua.internal"
local mpi = require "mpilua"

---@param cart mpilua.Cart
---@param axis any
---@param step any
---@return string? cause
local function check(cart, axis, step)
  if not cart.dims then return grid.NO_GRID end
  if not math.type(axis) or not cart.dims[axis] then
    return ("the axis is %s, but the axes are 1 to %d"):format(arguments.brief(axis), #cart.dims)
  end
  return arguments.check("the step", step, "integer")
end

---@param cart mpilua.Cart
---@param axis integer
---@param step integer
---@return integer
local function neighbour(cart, axis, step)
  local length, place = cart.dims[axis], cart.coords[axis]
  local target = place + (cart.periodic[axis] and step % length or step)
  if cart.periodic[axis] then target = target % length end
  if target < 0 or target >= length then return mpi.PROC_NULL end
  local stride = 1
  for later = axis + 1, #cart.dims do stride = stride * cart.dims[later] end
  return cart.rank + (target - place) * stride
end

---@param cart mpilua.Cart
---@param axis integer
---@param step integer
---@return integer source
---@return integer dest
return function(cart, axis, step)
  internal.check(cart, "shift")
  local cause = check(cart, axis, step)
  if cause then error(("shift failed on rank %d: %s"):format(cart.rank, cause), 2) end
  step = math.tointeger(step) --[[@as integer]]
  return neighbour(cart, axis, -step), neighbour(cart, axis, step)
end
