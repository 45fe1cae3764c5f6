-- Sub-grids, halos and tiled files, against what one rank finds in the whole array.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local new_path = require "tests.support.shared_path"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1
local same = expect.same

-- Refusals take many small collectives, which are slow where ranks share cores.
local few = world.size <= 3 and it or function() end
local several = ranks.several(few)

local function fails(f, ...) expect.all_raise(world, f, ...) end

local function on_last(value, otherwise) return ranks.only(world, last, value, otherwise) end

local function numbered(shape)
  local size = mpi.zeros("bool", shape).size
  return mpi.sequence("int32", 1, size):reshape(shape)
end

-- The corners of this rank's tile.
local function box_of(cart, shape)
  local low, high = {}, {}
  for axis, length in ipairs(shape) do
    low[axis], high[axis] = mpi.partition(length, cart.dims[axis] or 1, cart.coords[axis] or 0)
  end
  return low, high
end

describe("sub", function()
  it("gives the grid of the axes that are kept", function()
    local cart <close> = world:cart({ 0, 0, 0 }, { true, false, true })
    local plane <close> = cart:sub { false, true, true }
    same({ { cart.dims[2], cart.dims[3] }, { false, true }, { cart.coords[2], cart.coords[3] } },
      { plane.dims, plane.periodic, plane.coords })
    local line <close> = cart:sub { true, false, false }
    for rank, coords in ipairs(line:allgather(cart.coords)) do
      same({ rank - 1, cart.coords[2], cart.coords[3] }, coords)
    end
    local point <close> = line:sub { false }
    same({ 1, {} }, { point.size, point.dims })
  end)

  few("refuses what is no list of booleans, or no grid", function()
    local cart <close> = world:cart { 0, 0 }
    fails(function() cart:sub { true, on_last(1, true) } end, "2 booleans")
    fails(function() cart:sub { true } end, "2 booleans")
    fails(function() world:sub { true } end, "no grid")
    if last > 0 then fails(function() cart:sub { true, world.rank == 0 } end, "axes") end
  end)
end)

describe("halo", function()
  -- Cells past an edge that does not wrap around are -1.
  local function padded(cart, whole, width)
    local tile, low, high = whole, box_of(cart, whole.shape)
    for axis in ipairs(cart.dims) do
      local order, length, indices = {}, whole.shape[axis], {}
      for other in ipairs(whole.shape) do order[other] = other end
      order[1], order[axis] = axis, 1
      for index = low[axis] - width, high[axis] + width do
        local is_inside = cart.periodic[axis] or index >= 1 and index <= length
        indices[#indices + 1] = is_inside and (index - 1) % length + 1 or length + 1
      end
      tile = tile:transpose(order)
      tile = mpi.concat({ tile, tile:slice(1, 1):copy():fill(-1) }):take(indices):transpose(order)
    end
    return tile
  end

  local function check(cart, whole, width)
    local wanted, corner = padded(cart, whole, width), {}
    for axis in ipairs(whole.shape) do corner[axis] = cart.dims[axis] and width + 1 or 1 end
    local tile = wanted:copy():fill(-1):set_block(corner, whole:block(box_of(cart, whole.shape)))
    assert.is_true(rawequal(tile, cart:halo(tile, width > 1 and width or nil)))
    same(wanted, tile)
  end

  it("fills edges and corners, also across thin and empty tiles", function()
    for _, case in ipairs {
      { { 0, 0 }, { false, false }, { 11, 7 }, 1 },
      { { 0, 0 }, { true, false }, { 9, 5, 2 }, 2 },
      { { 0, 0 }, { true, true }, { 2, 1 }, 3 },
      { { 0 }, { false }, { 3 }, 2 },
      { { 0, 0, 0 }, { false, true, true }, { 4, 3, 5 }, 1 },
    } do
      local cart <close> = world:cart(case[1], case[2])
      check(cart, numbered(case[3]), case[4])
      check(cart, numbered(case[3]) * 2, case[4])
    end
  end)

  it("tells apart tilings in which some ranks have the same shape", function()
    local cart <close> = world:cart({ 0 }, { true })
    for _, extra in ipairs { 0, 1, 0, 1 } do check(cart, numbered { 2 * world.size + extra }, 1) end
  end)

  it("leaves the user's messages alone", function()
    local cart <close> = world:cart({ 0 }, { true })
    local request = cart:irecv()
    cart:halo(mpi.zeros("int8", 3))
    assert.is_true(request:cancel())
  end)

  few("refuses bad tiles on all ranks", function()
    local cart <close> = world:cart { 0, 1 }
    local tile = mpi.zeros("int8", 4, 4)
    fails(function() world:halo(tile) end, "no grid")
    fails(function() cart:halo(on_last(tile[1], tile)) end, "2 axes")
    fails(function() cart:halo(tile, 3) end, "4 layers", "halo of 3")
    fails(function() cart:halo(tile, -1) end, "width")
  end)

  several("refuses tiles that do not go together", function()
    local cart <close> = world:cart { 0, 1 }
    local tile = mpi.zeros("int8", 4, 4)
    cart:halo(tile)
    fails(function() cart:halo(mpi.zeros("int8", 4, on_last(5, 4))) end, "line up", "axis 2")
    fails(function() cart:halo(tile, on_last(2, 1)) end, "width 2")
    fails(function() cart:halo(tile:astype(on_last("int16", "int8"))) end, "int16")
  end)
end)

describe("a tiled file", function()
  local TILED = { tiled = true }

  it("holds the whole array, and loads onto another grid", function()
    local path, cleanup = new_path(world)
    local _ <close> = cleanup
    local saver <close> = world:cart { 0, 0 }
    local loader <close> = world:cart { 1, 0 }
    for _, shape in ipairs { { 9, 7 }, { 2, 1, 3 }, { 3, 0 } } do
      local whole = numbered(shape)
      saver:save_npy(path, whole:block(box_of(saver, shape)), TILED)
      same(whole, mpi.load_npy(path))
      for _, cart in ipairs { saver, loader } do
        local low, high = box_of(cart, shape)
        same({ whole:block(low, high), low, shape }, { cart:load_npy(path, TILED) })
      end
    end
  end)

  it("loads from Fortran order", function()
    local path, cleanup = new_path(world)
    local _ <close> = cleanup
    local whole = numbered { 5, 4, 3 }
    local header = "{'descr': '=i4', 'fortran_order': True, 'shape': (5, 4, 3), }\n"
    world:write(path, world.rank > 0 and ""
      or "\x93NUMPY\1\0" .. string.pack("<s2", header) .. whole:transpose():tobytes())
    local cart <close> = world:cart { 0, 0 }
    same(whole:block(box_of(cart, whole.shape)), (cart:load_npy(path, TILED)))
  end)

  few("is asked for only by that option, and fails on all ranks", function()
    local path, cleanup = new_path(world)
    local _ <close> = cleanup
    local cart <close> = world:cart { 0, 1 }
    cart:save_npy(path, numbered { 2 }, { 1, 2 })
    same(2 * world.size, (select(3, cart:load_npy(path, { tiled = false }))))
    fails(function() cart:load_npy(path, TILED) end, "fewer axes")
    fails(function() world:load_npy(path, TILED) end, "no grid")
    fails(function() cart:load_npy(path, { tile = true }) end, "unknown option")
    fails(function() cart:save_npy(path, numbered { 2 }, TILED) end, "2 axes")
    if last == 0 then return end
    fails(function() cart:save_npy(path, numbered { 2, 1 + world.rank }, TILED) end, "line up")
    fails(function() cart:save_npy(path, numbered { 2, 2 }, on_last(TILED)) end, "tiled")
  end)
end)
