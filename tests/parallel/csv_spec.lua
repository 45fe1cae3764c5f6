-- comm:csv and comm:write_csv as collectives. tests/serial has the dialects and the cuts.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local new_path = require "tests.support.shared_path"
local ops = require "mpilua.ops"
local ranks = require "tests.support.ranks"

local world = mpi.world
local last = world.size - 1

local function text_of(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

local function all_rows(comm, ...)
  local mine = {}
  for row in comm:csv(...) do mine[#mine + 1] = row end
  return comm:allreduce(mine, ops.concat)
end

local function rows_of(rank)
  local rows = {}
  for i = 1, (rank + 2) % 3 * 3 do
    rows[i] = { text = ('a,"b"\r\n'):rep(i % 3 * 40 // (rank + 1)), n = math.mininteger + rank,
      x = ({ 0.1 + 0.2, -0.0, 1.234, 5e-324, math.huge, nil })[i] }
  end
  return rows
end

describe("write_csv and csv", function()
  local path, cleanup
  before_each(function() path, cleanup = new_path(world) end)
  after_each(function() local _ <close> = cleanup end)

  it("give back all ranks' rows in order", function()
    local separators = { ",", ";", "\t", "|", ";" }
    ranks.each_communicator(function(comm)
      local own_path, own_cleanup = new_path(comm)
      local _ <close> = own_cleanup
      comm:write_csv(own_path, rows_of(comm.rank),
        { columns = { "x", "text", "n" }, separator = table.remove(separators) })
      expect.same(ranks.fold(comm.size - 1, rows_of, ops.concat),
        all_rows(comm, own_path, { columns = { text = "string", n = "integer", x = "number" } }))
    end)
  end)

  it("write each type, and keep text from running as a formula", function()
    local rows = ranks.only(world, last, {
      { a = "=1+1", ["@b"] = "-2+3" }, { a = " +x", ["@b"] = "\tx" }, { a = "-5", ["@b"] = -5 },
      { a = "x;=y", ["@b"] = 3.0 }, { a = true, ["@b"] = 0 / 0, other = {} }, {},
      { a = "+1.5e-3", ["@b"] = "-1e1+A1" },
    }, {})
    world:write_csv(path, rows, { columns = { "a", "@b" } })
    expect.same("a,'@b\n'=1+1,'-2+3\n\"' +x\",\"'\tx\"\n-5,-5\n\"x;=y\",3.0\ntrue,nan\n\"\",\n"
      .. "+1.5e-3,'-1e1+A1\n", text_of(path))
    world:write_csv(path, { rows[1] }, { columns = { "a", "@b" }, verbatim = true })
    expect.same("a,@b\n=1+1,-2+3\n", text_of(path))
  end)

  it("fail to write on all ranks, and keep the old file", function()
    world:write(path, "x")
    local good = { columns = { "a" } }
    local function fails(rows, options, ...)
      expect.all_raise(world, function()
        world:write_csv(path, ranks.only(world, last, rows, {}),
          ranks.only(world, last, options, good))
      end, "write_csv", ...)
    end
    fails({ {}, { a = {} } }, good, "rank " .. last, 'row 2, column "a"')
    fails({ "a" }, good, "row 1 must be a table")
    fails({ { "a" } }, good, "row 1 must be keyed by column")
    fails({ a = 1 }, good, "the rows must be a list")
    fails({}, nil, "columns must be a list of strings")
    fails({}, { columns = { "a", "a" } }, '"a" twice')
    if world.size > 1 then fails({}, { columns = { "b" } }, "columns and options") end
    expect.same(("x"):rep(world.size), text_of(path))
  end)

  it("fail on all ranks at the call for a bad file, header or argument", function()
    world:write(path, world.rank == 0 and "a,b\n1,2\n" or "")
    local function fails(paths, options, ...)
      expect.all_raise(world, function() world:csv(paths, options) end, "csv", ...)
    end
    fails(path, { columns = { c = "number" } }, "csv_spec.lua:", 'no header has the column "c"')
    fails(path .. ".none", nil, "No such file")
    fails(path, ranks.only(world, last, { skip = 1 }), "rank " .. last, "unknown option")
    if world.size > 1 then
      fails(ranks.only(world, last, { path, path }, path), nil, "paths, file sizes and options")
      fails(path, ranks.only(world, last, { header = false }), "paths, file sizes and options")
    end
    expect.raises(function() world.csv(path) end, "csv", "colon")
  end)

  it("fail in the loop on the rank that has a bad row, and under try on all", function()
    world:write(path, (world.rank == 0 and "a\r\n" or "") .. ("1\r\n"):rep(9)
      .. (world.rank == last and "x\r\n" or ""))
    local ok, message = world:try(function()
      for row in world:csv(path, { columns = { a = "integer" } }) do assert(row.a == 1) end
    end)
    assert.is_false(ok)
    expect.mentions(tostring(message), "csv_spec.lua:", ("line %d,"):format(9 * world.size + 2))
  end)
end)
