-- A .npy file whose array is cut along every axis of a grid, with a tile for each rank.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local grid = require "mpilua.grid"
local native = require("mpilua.serial").internal
local shared_file = require "mpilua.shared_file"
local step = require "mpilua.workflow.step"

local tiled_npy = {}

---Whether this module is to take the call. It also takes bad options, to refuse them on all ranks.
---@param options any
---@return boolean
function tiled_npy.is_meant(options)
  return native.options_given(options)
    and (options.tiled == true or arguments.check_options(options, { tiled = "boolean" }) ~= nil)
end

---@param cart mpilua.Cart
---@param path any
---@param options table
---@return string
local function describe_call(cart, path, options)
  local cause = arguments.check("the first argument", path, "path")
    or arguments.check_options(options, { tiled = "boolean" }) or not cart.dims and grid.NO_GRID
  if cause then error(cause, 0) end
  return "tiled path " .. path
end

local function check_load(cart, path, options)
  return { detail = describe_call(cart, path, options) }
end

---@param cart mpilua.Cart
---@param path string
local function load_tile(cart, path)
  local tile, first, shape, layout = native.load_npy_part(path, cart.dims, cart.coords)
  return { detail = "a file of " .. layout }, tile, first, shape
end

---@param cart mpilua.Cart
---@param path string
---@param options table
---@return mpilua.Array tile
---@return integer[] first
---@return integer[] shape
function tiled_npy.load(cart, path, options)
  step.open(cart, "load_npy", check_load, cart, path, options)
  return step.open(cart, "load_npy", load_tile, cart, path)
end

local function check_save(cart, path, tile, options)
  return { detail = describe_call(cart, path, options) .. ", " .. grid.describe_tile(cart, tile) }
end

---In the file, a tile is contiguous from the last axis on that it does not span. It has such a run
---for each of its indices on the axes before that.
---@param cart mpilua.Cart
---@param tile mpilua.Array
---@param cuts integer[][]
---@return mpilua.FileRun[]
local function find_runs(cart, tile, cuts)
  local extents, shape, last_cut = tile.shape, tile.shape, 1
  for axis, starts in ipairs(cuts) do
    shape[axis] = starts[#starts]
    if extents[axis] < shape[axis] then last_cut = axis end
  end
  local header = native.npy_header(tile.dtype, shape)
  local runs = { cart.rank == 0 and { at = 0, header } or nil }
  if tile.size == 0 then return runs end
  local layers, stride = mpi.zeros("int64", 1), native.byte_size { tile }
  for axis = 1, last_cut do
    local start = cuts[axis] and cuts[axis][cart.coords[axis] + 1] or 0
    local count = axis < last_cut and extents[axis] or 1
    layers = layers:reshape(layers.size, 1) * shape[axis]
      + mpi.sequence("int64", start, start + count - 1)
    stride = stride // extents[axis]
  end
  runs[#runs + 1] = { at = layers * stride + #header, tile }
  return runs
end

---@param cart mpilua.Cart
---@param path string
---@param tile mpilua.Array
---@param options table
function tiled_npy.save(cart, path, tile, options)
  step.open(cart, "save_npy", check_save, cart, path, tile, options)
  local cuts = grid.cuts(cart, "save_npy", tile.shape)
  local runs = step.run(cart, "save_npy", find_runs, cart, tile, cuts)
  shared_file.write_runs(cart, "save_npy", path, runs)
end

return tiled_npy
