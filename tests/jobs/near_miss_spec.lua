-- Names and arguments that come from mpi4py, or are misspelt, and what is said about them.
local launch = require "tests.support.launch"

local PRELUDE = 'local mpi = require "mpilua"; local world = mpi.world\n'

describe("a name that is nearly right", function()
  it("gets the way forward at the prompt, once for all ranks", function()
    local cases = {
      { "world:allReduce(1, mpi.Sum)", "comm:allreduce" },
      { "world:Bcast(1)", "comm:bcast" },
      { "world:Get_rank()", "comm.rank" },
      { "world:reduceByKey({}, mpi.SUM)", "comm:reduce_by_key" },
      { "world:barier()", "comm:barrier" },
      { "world:Create_cart { 3 }", "comm:cart" },
      { "mpi.COMM_WORLD:barrier()", "mpi.world" },
      { "comm = mpi.COMM_SELF", "mpi.self" },
      { "mpi.Zeros('int8', 1)", "mpi.zeros" },
      { "mpi.zeros('int8', 1):tolist()", "a:totable()" },
      { "world:ibarrier():Wait()", "request:wait" },
    }
    local lines = { "world.colour, world.dims, mpi.n, mpi[1]", "({}):Bcast()" }
    local expected, got = {}, {}
    for i, case in ipairs(cases) do lines[i + 2], expected[i] = table.unpack(case) end
    local job = launch.succeed { options = { "-n", 3 }, stdin = table.concat(lines, "\n") .. "\n" }
    for instead in job.stderr:gmatch("did you mean (.-)%?\n") do got[#got + 1] = instead end
    assert.same(expected, got)
    assert.matches("nil\tnil\tnil\tnil", job.stdout, 1, true)
  end)

  it("gets it with the error that ends a script, also if that comes later", function()
    for script, hint in pairs {
      ["world:allReduce(1, mpi.SUM)"] = "communicators have no 'allReduce'; .* comm:allreduce",
      ["local comm = mpi.COMM_WORLD\ncomm:barrier()"] = "mpi has no 'COMM_WORLD'; .* mpi.world",
    } do
      local job = launch.run { ranks = 3, script = PRELUDE .. script }
      assert.equal(1, job.status)
      assert.matches("job.lua:%d: attempt to .*\nhint: %S*job.lua:2: " .. hint, job.stderr)
    end
  end)

  it("is nil, and is not blamed for another error", function()
    local job = launch.run { script = PRELUDE .. [[
      assert(world.Bcast == nil and mpi.Zeros == nil and mpi.copy({ mpi })[1].zeros)
      error "no data"]] }
    assert.matches("no data", job.stderr)
    assert.not_matches("did you mean", job.stderr)
  end)
end)

describe("comm:range with two bounds", function()
  it("counts to the first, and warns under -W", function()
    local job = launch.succeed { options = { "-W" }, script = PRELUDE .. [[
      for i in world:range(3, 10) do io.write(i) end
      for i in world:range(2, nil) do io.write(i) end]] }
    assert.equal("12312", job.stdout)
    assert.matches("^[^\n]*job.lua:2: range ignores its extra argument; [^\n]*1 to n[^\n]*\n$",
      job.stderr)
  end)
end)
