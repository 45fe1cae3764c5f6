local mpi = require "mpilua"
local expect = require "tests.support.expect"
local ops = require "mpilua.ops"
local ranks = require "tests.support.ranks"

local world = mpi.world

describe("comm:lines", function()
  it("gives the ranks of any communicator all lines between them, in order", function()
    local paths, expected = { "CMakeLists.txt", "src/text/reader.c" }, {}
    for _, path in ipairs(paths) do
      for line in io.lines(path) do expected[#expected + 1] = line end
    end
    ranks.each_communicator(function(comm)
      local mine = {}
      for line in comm:lines(paths) do mine[#mine + 1] = line end
      expect.same(expected, comm:allreduce(mine, ops.concat))
    end)
  end)

  it("names the caller's line and the file", function()
    expect.raises(function()
      for _ in world:lines("tests") do error("a line from a folder") end
    end, "files_spec.lua:", "lines failed: 'tests' is a folder")
    expect.raises(function() world.lines("README.md") end, "lines", "colon")
  end)
end)

describe("comm:range", function()
  it("gives the ranks 1..n between them, in order", function()
    local mine = {}
    for i in world:range(7) do mine[#mine + 1] = i end
    expect.same({ 1, 2, 3, 4, 5, 6, 7 }, world:allreduce(mine, ops.concat))
  end)

  it("needs a communicator that is still in use", function()
    local freed = world:dup()
    freed:free()
    expect.raises(function() freed:range(7) end, "range", "freed")
    expect.raises(function() world.range(7) end, "range", "colon")
  end)
end)

describe("comm:print", function()
  local last = world.size - 1

  it("fails on all ranks if one cannot format its line", function()
    local bad = setmetatable({}, { __tostring = function() error("no text") end })
    expect.all_raise(world, function() world:print(ranks.only(world, last, bad)) end,
      "files_spec.lua:", "print failed on rank " .. last, "no text")
  end)

  ranks.several(it)("is not mistaken for another collective", function()
    expect.all_raise(world, function()
      if world.rank == last then world:gather("") else world:print() end
    end, "print", "gather")
  end)
end)
