local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ranks = require "tests.support.ranks"
local samples = require "tests.support.samples"

local world = mpi.world
local heavy = samples.bulk_bytes // 4

-- The serial answer: `joined, counts` in a list.
local function join(arrays)
  local bytes, counts, shape = {}, {}, arrays[1].shape
  local rows = 0
  for i, array in ipairs(arrays) do
    bytes[i], counts[i], rows = array:tobytes(), #array, rows + #array
  end
  local flat = mpi.frombytes(arrays[1].dtype, table.concat(bytes))
  return { flat:reshape(rows, table.unpack(shape, 2)), counts }
end

-- A name, the rows that `source` has for `dest`, the dtype, and the later axes.
local layouts = {
  { "equal blocks", function() return 2 end, "float64" },
  { "uneven rows", function(source, dest) return (source * 2 + dest + 1) % 4 end, "int16", 3, 2 },
  { "no rows at all", function() return 0 end, "uint8", 5 },
  { "rows of width 0", function(source, dest) return source + dest + 1 end, "int32", 0 },
  { "one heavy pair among light ones", function(source, dest, size)
    return source == size - 1 and dest == 0 and heavy or source % 2
  end, "float32", 3 },
  { "large blocks", function(source, dest) return heavy + source + 2 * dest end, "uint32" },
}

describe("gatherv, allgatherv, scatterv and alltoallv", function()
  for _, layout in ipairs(layouts) do
    it("handle " .. layout[1], function()
      ranks.each_communicator(function(comm)
        local function block(source, dest)
          local rows = layout[2](source, dest or 0, comm.size)
          return samples.array(source * 9 + (dest or 0), layout[3], rows, table.unpack(layout, 4))
        end
        local mine, whole = block(comm.rank), join(ranks.list(comm, block))
        local first, last = ranks.roots(comm)
        for root = first, last do
          expect.same(ranks.only(comm, root, whole, {}), { comm:gatherv(mine, root) }, "gatherv")
          local options = { root = root, counts = ranks.only(comm, root, whole[2]) }
          expect.same(mine, comm:scatterv(ranks.only(comm, root, whole[1]), options), "scatterv")
        end
        expect.same(whole, { comm:allgatherv(mine) }, "allgatherv")
        expect.same(block(comm.rank), mine, "input")

        local outgoing = ranks.list(comm, function(dest) return block(comm.rank, dest) end)
        local incoming = join(ranks.list(comm, function(from) return block(from, comm.rank) end))
        expect.same(incoming, { comm:alltoallv(outgoing) }, "alltoallv of a list")
        local array, counts = table.unpack(join(outgoing))
        expect.same(incoming, { comm:alltoallv(array, { counts = counts }) }, "alltoallv")
      end)
    end)
  end

  it("cut by mpi.partition unless given counts", function()
    for _, rows in ipairs { 0, 1, world.size - 1, world.size, 2 * world.size + 1, heavy + 1 } do
      local whole, root = samples.array(rows, "int32", rows, 2), rows % world.size
      local mine = world:scatterv(ranks.only(world, root, whole), root)
      expect.same(whole:slice(mpi.partition(rows, world.size, world.rank)), mine)
    end
  end)

  it("return copies, even of a rank's own rows", function()
    local mine = samples.array(1, "int32", world.size)
    world:allgatherv(mine):fill(0)
    world:scatterv(mine):fill(0)
    world:alltoallv(mine, { counts = ranks.list(world, function() return 1 end) }):fill(0)
    mpi.self:gatherv(mine):fill(0)
    expect.same(samples.array(1, "int32", world.size), mine)
  end)

  it("join an array with no rows to anything", function()
    for owner = 0, world.size - 1 do
      local rows = samples.array(owner, "int16", 2, 3)
      local mine = ranks.only(world, owner, rows, mpi.zeros("float64", 0, world.rank))
      local whole = { rows, ranks.list(world, function(rank) return rank == owner and 2 or 0 end) }
      expect.same(whole, { world:allgatherv(mine) })
      expect.same(ranks.only(world, 0, whole, {}), { world:gatherv(mine) })
      expect.same(whole, { world:alltoallv(ranks.list(world, function() return mine end)) })
    end
  end)

  it("follow rank 0 if no array has rows", function()
    local first, last = mpi.zeros("int16", 0, 7), world.size - 1
    local mine = ranks.only(world, 0, first, mpi.zeros("float64", 0))
    expect.same(first, (world:allgatherv(mine)))
    expect.same(ranks.only(world, last, first), (world:gatherv(mine, last)))
    expect.same(first, (world:alltoallv(ranks.list(world, function() return mine end))))
  end)

  it("join any shapes with flat = true, and count elements", function()
    local function block(rank) return samples.array(rank, "int32", 2, rank + 1, rank % 3) end
    local whole = join(ranks.list(world, function(rank)
      return block(rank):reshape(block(rank).size)
    end))
    local mine, flat = block(world.rank), { flat = true }
    expect.same(whole, { world:allgatherv(mine, flat) })
    expect.same(ranks.only(world, 0, whole, {}), { world:gatherv(mine, flat) })
    expect.same(whole, { world:alltoallv(ranks.list(world, function() return mine end), flat) })
  end)
end)

describe("mpi.partition", function()
  it("covers 1..n in order with blocks that differ by at most one, larger first", function()
    for parts = 1, 7 do
      for _, n in ipairs { 0, 1, 5, 6, 7, 100, 1 << 40, math.maxinteger - 1 } do
        local covered = 0
        for rank = 0, parts - 1 do
          local size = n // parts + (rank < n % parts and 1 or 0)
          expect.same({ covered + 1, covered + size }, { mpi.partition(n, parts, rank) })
          covered = covered + size
        end
      end
    end
  end)

  it("refuses what is no block", function()
    for _, bad in ipairs { { -1, 2, 0 }, { 5, 0, 0 }, { 5, 2, 2 }, { 5, 2, -1 }, { 1.5, 2, 0 } } do
      expect.raises(function() mpi.partition(table.unpack(bad)) end, "partition")
    end
  end)
end)

describe("mpi.offsets", function()
  it("gives the rows before each block, then the total", function()
    expect.same({ 0, 2, 5 }, mpi.offsets { 2, 3 })
    expect.same({ 0 }, mpi.offsets {})
    expect.same({ 0, 0, 1 << 32, 1 << 33 }, mpi.offsets { 0, 1 << 32, 1 << 32 })
  end)

  it("refuses what is no count", function()
    for _, bad in ipairs { { -1 }, { 1.5 }, { "x" }, { math.maxinteger, 1 } } do
      expect.raises(function() mpi.offsets(bad) end, "offsets")
    end
  end)
end)
