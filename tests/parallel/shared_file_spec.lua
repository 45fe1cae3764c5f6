-- comm:write, comm:save_npy and comm:load_npy. tests/jobs has NumPy's side and failing disks.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local new_path = require "tests.support.shared_path"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1
local several = ranks.several(it)

local function read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

describe("write", function()
  it("joins the strings in rank order, for all to read at once", function()
    local function text(rank) return (rank .. "\0\n"):rep(rank % 3 * 1000) end
    ranks.each_communicator(function(comm)
      local path, cleanup = new_path(comm)
      local _ <close> = cleanup
      comm:write(path, text(comm.rank))
      expect.same(table.concat(ranks.list(comm, text)), read(path))
    end)
  end)

  it("takes lists of strings, small and large", function()
    local function pieces(rank)
      if rank == 1 then return {} end
      return { "a" .. rank, "", ("b"):rep(rank == 0 and 5 << 20 or 5), "c", "d\n" }
    end
    local path, cleanup = new_path(world)
    local _ <close> = cleanup
    world:write(path, pieces(world.rank))
    expect.same(ranks.fold(last, function(rank) return table.concat(pieces(rank)) end,
      function(left, right) return left .. right end), read(path))
  end)

  it("can place the parts of a rank anywhere", function()
    local path, cleanup = new_path(world)
    local _ <close> = cleanup
    local at = 2 * world.rank
    require("mpilua.shared_file").write_runs(world, "write", path, {
      { at = mpi.array("int64", { at + 4 * world.size, at }), "efab" },
      { at = at + 2 * world.size, "c", mpi.frombytes("uint8", "d") },
    })
    expect.same(("ab"):rep(world.size) .. ("cd"):rep(world.size) .. ("ef"):rep(world.size),
      read(path))
  end)

  it("fails on all ranks and keeps the old file", function()
    local path, cleanup = new_path(world)
    local _ <close> = cleanup
    world:write(path, "x")
    local function fails(wrong_path, text, ...)
      expect.all_raise(world, function()
        world:write(ranks.only(world, last, wrong_path, path), ranks.only(world, last, text, "y"))
      end, "write", ...)
    end
    fails(path, 5, "rank " .. last, "got number")
    fails(path, { "a", 5 }, "rank " .. last, "entry 2 must be a string")
    fails(path, { "a", b = "c" }, "list of strings")
    fails(nil, "y", "rank " .. last, "must be a path")
    fails(path .. "\0", "y", "must be a path")
    if world.size > 1 then fails(path .. ".other", "y", path .. ".other") end
    expect.same(("x"):rep(world.size), read(path))
  end)
end)

describe("save_npy and load_npy", function()
  local path, cleanup
  before_each(function() path, cleanup = new_path(world) end)
  after_each(function() local _ <close> = cleanup end)

  it("join uneven rows, and cut them evenly", function()
    local whole = {}
    for rank = 0, last do
      for _ = 1, (rank + 2) % 3 do whole[#whole + 1] = { rank, -rank } end
    end
    local rows = mpi.zeros("int16", (world.rank + 2) % 3, 2)
    for i = 1, #rows do rows[i] = { world.rank, -world.rank } end
    world:save_npy(path, rows)
    expect.same(mpi.array("int16", whole), mpi.load_npy(path))
    local first, final = mpi.partition(#whole, world.size, world.rank)
    expect.same({ mpi.array("int16", whole):slice(first, final), first, #whole },
      { world:load_npy(path) })
  end)

  it("let a rank without rows have any layout", function()
    local rows = mpi.array("float32", { { 1, 2, 3 } })
    world:save_npy(path, ranks.only(world, last, rows, mpi.zeros("bool", 0)))
    expect.same(rows, mpi.load_npy(path))
    world:save_npy(path, mpi.zeros("int8", 0, world.rank + 4))
    expect.same(mpi.zeros("int8", 0, 4), (world:load_npy(path)))
  end)

  several("refuse rows that do not join", function()
    local misfits = { mpi.zeros("int8", 1, 3), mpi.zeros("uint8", 1, 2), mpi.zeros("int8", 2) }
    for _, odd in ipairs(misfits) do
      expect.all_raise(world, function()
        world:save_npy(path, ranks.only(world, last, odd, mpi.zeros("int8", 1, 2)))
      end, "save_npy", "rank " .. last, "int8[n, 2]")
    end
    expect.all_raise(world, function() world:save_npy(path, mpi.zeros("int8", 1 << 62, 0)) end,
      "save_npy", "overflows")
    expect.same("", read(path))
  end)

  it("fail on all ranks", function()
    expect.all_raise(world, function()
      world:save_npy(path, ranks.only(world, last, {}, mpi.zeros("int8", 1)))
    end, "save_npy", "rank " .. last, "expected an array")
    expect.all_raise(world, function() world:load_npy(path) end, "load_npy", path, "empty")
  end)
end)
