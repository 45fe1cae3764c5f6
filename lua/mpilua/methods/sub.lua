local arguments = require "mpilua.arguments"
local grid = require "mpilua.grid"
local step = require "mpilua.workflow.step"

---The ranks that stay together have the same coordinates on the axes that are dropped.
---@param cart mpilua.Cart
---@param keep any
local function plan(cart, keep)
  if not cart.dims then error(grid.NO_GRID, 0) end
  local demand = ("keep must be a list of %d booleans"):format(#cart.dims)
  if arguments.list_length(keep) ~= #cart.dims then step.reject(demand, keep) end
  local color, kept, dims, periodic = 0, {}, {}, {}
  for axis, length in ipairs(cart.dims) do
    if type(keep[axis]) ~= "boolean" then step.reject(demand, keep) end
    if keep[axis] then
      local new = #kept + 1
      kept[new], dims[new], periodic[new] = axis, length, cart.periodic[axis]
    else
      color = color * length + cart.coords[axis]
    end
  end
  return { detail = ("the axes {%s}"):format(table.concat(kept, ", ")) }, color, dims, periodic
end

---@param cart mpilua.Cart
---@param keep boolean[]
---@return mpilua.Cart
return function(cart, keep)
  local color, dims, periodic = step.open(cart, "sub", plan, cart, keep)
  return grid.arrange(assert(cart:split(color)), dims, periodic)
end
