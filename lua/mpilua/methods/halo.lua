-- cart:halo. Each rank works out which tiles own the cells of its halo, and asks them for those
-- boxes. That plan is kept, and all boxes then travel in one exchange, diagonal ones included. A
-- halo may so reach across tiles that are thinner than it, or empty.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local grid = require "mpilua.grid"
local step = require "mpilua.workflow.step"

local NAME = "halo"
local MOST_PLANS = 32 -- for one grid; enough for the levels of a multigrid solver

---@class (exact) mpilua.HaloPlan
---@field id integer the same on all ranks that made it together
---@field boxes table<integer, integer[][][]> by rank + 1, the corners of the boxes to send it
---@field places table<integer, integer[][]> by rank + 1, where its boxes go

-- By grid, and then by shape and width.
local plans = setmetatable({}, { __mode = "k" })
local latest_id = 0

---The pieces of a padded tile along one axis: its own layers first, and then those of the halo.
---Each has its owner's coordinate, and its first layer in the owner's tile and in this one.
---@param cuts integer[]
---@param place integer
---@param is_periodic boolean
---@param width integer
local function pieces_along(cuts, place, is_periodic, width)
  local start, stop, total = cuts[place + 1], cuts[place + 2], cuts[#cuts]
  local pieces = { { owner = place, from = width + 1, to = width + 1, length = stop - start } }
  local ends = mpi.array("int64", cuts):slice(2)
  local function cover(position, limit)
    if not is_periodic then position, limit = math.max(position, 0), math.min(limit, total) end
    while position < limit and total > 0 do
      local wrapped = position % total
      local owner = ends:searchsorted(wrapped + 1) - 1
      local length = math.min(limit - position, cuts[owner + 2] - wrapped)
      pieces[#pieces + 1] = { owner = owner, length = length,
        from = wrapped - cuts[owner + 1] + width + 1, to = position - start + width + 1 }
      position = position + length
    end
  end
  cover(start - width, start)
  cover(stop, stop + width)
  return pieces
end

---@param by_rank table<integer, any[]>
---@param rank integer
---@param entry any
local function append(by_rank, rank, entry)
  by_rank[rank + 1] = by_rank[rank + 1] or {}
  table.insert(by_rank[rank + 1], entry)
end

---The boxes to ask for, and where they go: each choice of one piece an axis, but the tile itself.
---@param cart mpilua.Cart
---@param shape integer[]
---@param cuts integer[][]
---@param width integer
local function find_requests(cart, shape, cuts, width)
  local requests, places, pieces = {}, {}, {}
  local low, high, at = {}, { table.unpack(shape) }, {}
  for axis in ipairs(shape) do low[axis], at[axis] = 1, 1 end
  for axis, place in ipairs(cart.coords) do
    pieces[axis] = pieces_along(cuts[axis], place, cart.periodic[axis], width)
  end
  local function choose(axis, rank, is_halo)
    if axis <= #pieces then
      for index, piece in ipairs(pieces[axis]) do
        low[axis], high[axis], at[axis] = piece.from, piece.from + piece.length - 1, piece.to
        if piece.length > 0 then
          choose(axis + 1, rank * cart.dims[axis] + piece.owner, is_halo or index > 1)
        end
      end
    elseif is_halo then
      append(requests, rank, { { table.unpack(low) }, { table.unpack(high) } })
      append(places, rank, { table.unpack(at) })
    end
  end
  choose(1, 0, false)
  return requests, places
end

---@param cart mpilua.Cart
---@param shape integer[]
---@param width integer
---@return mpilua.HaloPlan
local function make_plan(cart, shape, width)
  local extents = {}
  for axis in ipairs(cart.dims) do extents[axis] = shape[axis] - 2 * width end
  local cuts = grid.cuts(cart, NAME, extents)
  local requests, places = step.run(cart, NAME, find_requests, cart, shape, cuts, width)
  latest_id = cart:allreduce(latest_id, mpi.MAX) + 1
  return { id = latest_id, boxes = cart:exchange(requests), places = places }
end

---@param cart mpilua.Cart
---@param key string
---@param plan mpilua.HaloPlan
local function keep(cart, key, plan)
  if not plans[cart] or plans[cart].count == MOST_PLANS then plans[cart] = { count = 0 } end
  plans[cart][key], plans[cart].count = plan, plans[cart].count + 1
end

---@param plan mpilua.HaloPlan
---@param tile mpilua.Array
local function cut_out(plan, tile)
  local parts = {}
  for position, boxes in pairs(plan.boxes) do
    local blocks = {}
    for index, box in ipairs(boxes) do blocks[index] = tile:block(box[1], box[2]) end
    parts[position] = blocks
  end
  return parts
end

---Returns the width, the key of the plan and, if there is one already, the plan and what to send.
---@param cart mpilua.Cart
---@param tile any
---@param width any
local function prepare(cart, tile, width)
  local tiles = grid.describe_tile(cart, tile)
  if width == nil then width = 1 end
  local cause = arguments.check("the width", width, "count")
  if cause then error(cause, 0) end
  width = math.tointeger(width)
  local shape = tile.shape
  for axis in ipairs(cart.dims) do
    if shape[axis] // 2 < width then
      error(("axis %d of the tile has %d layers, too few for a halo of %d on both sides")
        :format(axis, shape[axis], width), 0)
    end
  end
  local key = width .. ":" .. table.concat(shape, ",")
  local plan = plans[cart] and plans[cart][key]
  local terms = { detail = tiles .. " and width " .. width }
  return terms, width, key, plan, plan and cut_out(plan, tile)
end

---@param cart mpilua.Cart
---@param tile mpilua.Array
---@param layers? integer
---@return mpilua.Array tile
return function(cart, tile, layers)
  local width, key, plan, parts = step.open(cart, NAME, prepare, cart, tile, layers)
  -- A tile of the same shape may belong to another tiling, so all must hold the very same plan.
  local id = plan and plan.id or 0
  local ids = cart:allreduce(mpi.array("int64", { id, -id }), mpi.MAX)
  if id == 0 or ids[1] ~= -ids[2] then
    plan = make_plan(cart, tile.shape, width)
    keep(cart, key, plan)
    parts = step.run(cart, NAME, cut_out, plan, tile)
  end
  for position, blocks in pairs(cart:exchange(parts)) do
    for index, at in ipairs(plan.places[position]) do tile:set_block(at, blocks[index]) end
  end
  return tile
end
