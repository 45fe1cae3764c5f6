-- Communicators whose ranks form a grid, and arrays that are cut into a tile for each of them.
local mpi = require "mpilua"
local internal = require "mpilua.internal"
local step = require "mpilua.workflow.step"

local grid = {}

grid.NO_GRID = "the communicator is no grid; make one with comm:cart"

---Makes a new communicator a grid, with the last axis running fastest.
---@param comm mpilua.Comm
---@param dims integer[]
---@param periodic boolean[]
---@return mpilua.Cart
function grid.arrange(comm, dims, periodic)
  local fields, rest = internal.fields(comm), comm.rank
  fields.dims, fields.periodic, fields.coords = dims, periodic, {}
  for axis = #dims, 1, -1 do
    fields.coords[axis], rest = rest % dims[axis], rest // dims[axis]
  end
  return comm --[[@as mpilua.Cart]]
end

---Raises unless the value can be a tile. Returns what all ranks' tiles must have in common: the
---dtype, and the axes beyond those of the grid.
---@param cart mpilua.Cart
---@param tile any
---@return string
function grid.describe_tile(cart, tile)
  if not cart.dims then error(grid.NO_GRID, 0) end
  if not mpi.isarray(tile) or #tile.shape < #cart.dims then
    step.reject(("the tile must be an array of %d axes or more"):format(#cart.dims), tile)
  end
  local lengths = tile.shape
  for axis = 1, #cart.dims do lengths[axis] = "*" end
  return ("tiles %s[%s]"):format(tile.dtype, table.concat(lengths, ", "))
end

---@param dims integer[]
---@param bounds integer[][] the greatest extent at each place of each axis, and the least, negated
---@return integer[][]
local function cuts_of(dims, bounds)
  local cuts, before = {}, 0
  for axis, length in ipairs(dims) do
    local extents = table.move(bounds[1], before + 1, before + length, 1, {})
    for place, extent in ipairs(extents) do
      local least = -bounds[2][before + place]
      if least ~= extent then
        error(("the tiles at coordinate %d of axis %d do not line up: they own %d to %d layers")
          :format(place - 1, axis, least, extent), 0)
      end
    end
    cuts[axis], before = mpi.offsets(extents), before + length
  end
  return cuts
end

---Where the whole array is cut: for each axis, how many layers come before each coordinate, and
---then the total. Collective.
---@param cart mpilua.Cart
---@param name string the collective's
---@param extents integer[] the layers that this rank owns along each axis
---@return integer[][]
function grid.cuts(cart, name, extents)
  local starts = mpi.offsets(cart.dims)
  local bounds = mpi.zeros("int64", 2, starts[#starts]):fill(math.mininteger)
  for axis, place in ipairs(cart.coords) do
    bounds:set_block({ 1, starts[axis] + place + 1 }, { { extents[axis] }, { -extents[axis] } })
  end
  return step.run(cart, name, cuts_of, cart.dims, cart:allreduce(bounds, mpi.MAX):totable())
end

return grid
