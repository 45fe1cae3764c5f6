local launch = require "tests.support.launch"

describe("the lab", function()
  it("gives the real call's result and bracketing at every size from 1 to 9", function()
    local job = launch.succeed { ranks = 9, script = [[
      local mpi = require "mpilua"
      local lab = require "mpilua.lab"
      local function bracket(a, b) return "(" .. a .. " " .. b .. ")" end
      local function fraction(rank) return 0.1 * 7 ^ (rank % 3) / (rank + 1) end
      local compared = 0

      local function compare(comm, name, make, op, options)
        local values = {}
        for rank = 0, comm.size - 1 do values[rank + 1] = make(rank) end
        local expected, trace = lab.simulate(name, values, op, name == "exscan" and options or nil)
        if name:find("scan") then expected = expected[comm.rank + 1] end
        if name == "reduce" and comm.rank ~= options.root then expected = nil end
        local calls_before = mpi.stats().op_calls
        local real = comm[name](comm, values[comm.rank + 1], op, options)
        local calls = comm:allreduce(mpi.stats().op_calls - calls_before, mpi.SUM)
        assert(real == expected, ("%s at %d: %s, not %s"):format(name, comm.size, real, expected))
        assert(op ~= bracket or calls == trace.calls, name .. " calls the operator more or less")
        compared = compared + 1
      end

      for size = 1, 9 do
        local comm <close> = mpi.world:split(mpi.world.rank < size and 0 or nil)
        for _, case in ipairs(comm and { { tostring, bracket }, { fraction, mpi.SUM } } or {}) do
          local make, op = table.unpack(case)
          for root = 0, size - 1 do compare(comm, "reduce", make, op, { root = root }) end
          for name in ("allreduce scan exscan"):gmatch("%a+") do compare(comm, name, make, op) end
          compare(comm, "exscan", make, op, { initial = make(10) })
        end
      end
      if mpi.world.rank == 0 then print(compared) end
    ]] }
    assert.equal(2 * (45 + 9 * 4), tonumber(job.stdout))
  end)

  it("finds counterexamples that a real reduction repeats", function()
    local job = launch.succeed { ranks = 3, script = [[
      local world, lab = require("mpilua").world, require "mpilua.lab"
      local function count(run) return #run end
      local function lopsided(a, b) return a == 0 and b == 0 and 10 or a + b end
      local found = lab.verify(lopsided, { data = { "x", "y" }, of = count, expect = count })
      local runs, got = found.counterexample.runs, found.counterexample.got
      local real = world:allreduce(count(runs[world.rank + 1]), lopsided)
      if world.rank == 0 then print(#runs, got, real) end
    ]] }
    assert.equal("3\t11\t11\n", job.stdout)
  end)

  it("works in stock Lua without starting MPI", function()
    local job = launch.succeed { stock_lua = true, script = [[
      local ops, lab = require "mpilua.ops", require "mpilua.lab"
      print(lab.check(ops.concat, { "a", "b" }).associative, package.loaded.mpilua,
        (lab.simulate("reduce", { "a", "b" }, ops.concat)))
    ]] }
    assert.equal("true\tnil\tab\n", job.stdout)
  end)
end)
