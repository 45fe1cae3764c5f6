local arguments = require "mpilua.arguments"
local grid = require "mpilua.grid"
local internal = require "mpilua.internal"

---The most even factors of `n`, largest first.
---@param n integer
---@param count integer
---@param limit integer no factor is larger
---@return integer[]?
local function factors(n, count, limit)
  if count == 0 then return n == 1 and {} or nil end
  for factor = 1, math.min(n, limit) do
    local rest = n % factor == 0 and factors(n // factor, count - 1, factor)
    if rest then return { factor, table.unpack(rest) } end
  end
end

---@param dims any
---@param periodic any
---@return string? cause
local function check(dims, periodic)
  local axes = arguments.list_length(dims)
  if not axes or axes == 0 then
    return "dims must be a list with a number for each axis, not " .. arguments.brief(dims)
  end
  if periodic ~= nil and arguments.list_length(periodic) ~= axes then
    return ("periodic must be %d booleans, not %s"):format(axes, arguments.brief(periodic))
  end
  for axis = 1, axes do
    local cause = arguments.check(("dims[%d]"):format(axis), dims[axis], "count")
    if cause then return cause end
    if periodic and type(periodic[axis]) ~= "boolean" then
      return ("periodic[%d] must be a boolean"):format(axis)
    end
  end
end

---@param dims integer[]
---@param size integer
---@return integer[]? dims with each 0 replaced; nil if they cannot multiply to `size`
local function complete(dims, size)
  local open = 0
  for _, length in ipairs(dims) do
    if length > 0 and size % length ~= 0 then return nil end
    size = length > 0 and size // math.tointeger(length) or size
    open = length > 0 and open or open + 1
  end
  local chosen, whole = factors(size, open, size), {}
  if not chosen then return nil end
  for axis, length in ipairs(dims) do
    whole[axis] = length > 0 and math.tointeger(length) or table.remove(chosen, 1)
  end
  return whole
end

---@param dims any
---@param periodic any
---@param size integer
---@return { dims: integer[], periodic: boolean[] }? planned
---@return string? cause
local function plan(dims, periodic, size)
  local cause = check(dims, periodic)
  if cause then return nil, cause end
  local planned = { dims = complete(dims, size), periodic = {} }
  if not planned.dims then
    return nil, ("dims %s make no grid of %d ranks"):format(arguments.brief(dims), size)
  end
  for axis in ipairs(dims) do planned.periodic[axis] = periodic and periodic[axis] or false end
  return planned
end

---@param planned { dims: integer[], periodic: boolean[] }
---@return string
local function describe(planned)
  local axes = {}
  for axis, length in ipairs(planned.dims) do
    axes[axis] = length .. (planned.periodic[axis] and " (periodic)" or "")
  end
  return "dims " .. table.concat(axes, " x ")
end

---@param comm mpilua.Comm
---@param dims integer[]
---@param periodic? boolean[]
---@return mpilua.Comm
return function(comm, dims, periodic)
  internal.check(comm, "cart")
  local planned, cause = plan(dims, periodic, comm.size)
  internal.agree(comm, "cart", cause, nil, planned and describe(planned))
  ---@cast planned -nil
  return grid.arrange(comm:dup(), planned.dims, planned.periodic)
end
