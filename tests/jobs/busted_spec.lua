local launch = require "tests.support.launch"

local function run(spec, ...)
  return launch.run {
    ranks = 3,
    files = { ["spec/a_spec.lua"] = "local world = require('mpilua').world " .. spec },
    options = { "--busted", ... },
  }
end

-- Successes, failures, errors and pending tests, from the one summary line.
local function counts(job)
  assert.equal(1, launch.count(job.stdout, " pending : "), job.stdout .. job.stderr)
  return table.concat({ job.stdout:match("(%d+) succ%a+ / (%d+) %a+ / (%d+) %a+ / (%d+)") }, " ")
end

describe("--busted", function()
  it("runs specs on every rank, with one report", function()
    local job = run [[
      it("sends a function that uses globals", function()
        local f = world:bcast(function(x) return tostring(x) end)
        assert.same({ "0", "1", "2" }, world:allgather(f(world.rank)))
      end)
      pending("later")]]
    assert.same({ 0, "1 0 0 1" }, { job.status, counts(job) })
  end)

  it("fails a test that fails on one rank, releases the others and goes on", function()
    local job = run [[
      it("in a collective", function() assert.not_equal(2, world.rank) world:barrier() end)
      it("in a receive", function()
        if world.rank == 1 then world:send("stale", 2, 7) error "boom" end
        world:recv(1, 0)
      end)
      it("everywhere", function() assert.is_true(false) end)
      it("afterwards", function()
        assert.equal(3, world:allreduce(world.rank, require("mpilua").SUM))
        assert.is_nil(world:iprobe(1))
      end)]]
    assert.same({ 1, "1 2 1 0" }, { job.status, counts(job) })
    assert.matches("in a collective\nrank 2: spec/a_spec.lua:1: Expected", job.stdout)
    assert.matches("in a receive\nrank 1: spec/a_spec.lua:3: boom", job.stdout)
    assert.matches("everywhere\nspec/a_spec.lua:6: Expected", job.stdout)
  end)

  it("fails a test in which only some ranks enter a collective", function()
    local job = run [[
      it("lopsided", function() if world.rank == 1 then world:barrier() end end)
      it("afterwards", function() world:barrier() end)]]
    assert.same({ 1, "1 0 1 0" }, { job.status, counts(job) })
  end)

  it("keeps the ranks in step when a hook or a block fails on one", function()
    local job = run [[
      for _, hook in ipairs { setup, lazy_setup, before_each, after_each, teardown } do
        describe("hook", function()
          hook(function() assert(world.rank ~= 1) world:barrier() end)
          it("test", function() world:barrier() end)
        end)
      end
      describe("block", function()
        assert(world.rank ~= 2)
        it("test", function() world:barrier() end)
      end)]]
    assert.same({ 1, "2 0 6 0" }, { job.status, counts(job) })
  end)

  it("allows finally and pending on some ranks only", function()
    local job = run [[
      it("finally", function()
        if world.rank == 1 then finally(function() print "cleaned" end) end
      end)
      it("pending", function() if world.rank == 2 then pending("not here") end end)
      it("pending and failing", function()
        if world.rank == 0 then pending("not here") end
        assert.not_equal(2, world.rank)
      end)]]
    assert.same({ 1, "1 1 0 1" }, { job.status, counts(job) })
    assert.equal(1, launch.count(job.stdout, "cleaned"))
  end)

  it("refuses tests that only some ranks define", function()
    local job = run [[
      describe("lopsided", function() if world.rank == 0 then it("mine", function() end) end end)
      it("afterwards", function() world:barrier() end)]]
    assert.same({ 1, "1 0 1 0" }, { job.status, counts(job) })
    assert.matches("rank 1: .* has nothing where rank 0 has it 'mine'", job.stdout)
  end)

  it("shuffles alike on all ranks", function()
    local job = run([[
      for i = 1, 10 do it("t" .. i, function() assert.equal(i, world:bcast(i)) end) end]],
      "--shuffle")
    assert.same({ 0, "10 0 0 0" }, { job.status, counts(job) })
  end)

  it("reports a file that does not compile", function()
    local job = run "it("
    assert.same({ 1, "0 0 1 0" }, { job.status, counts(job) })
  end)

  it("passes busted's own options on, and answers them once", function()
    local spec = [[it("one", function() end) it("two", function() error "ran" end)]]
    assert.equal("ok 1 - one\n1..1\n", run(spec, "--filter=one", "-o", "TAP").stdout)
    assert.equal(2, #launch.lines(run(spec, "--list").stdout))
    local job = run(spec, "--no-such-option")
    assert.same({ 1, 1 }, { job.status, launch.count(job.stderr, "no-such-option") })
    -- Which stream has the help depends on busted's version.
    job = run(spec, "--help")
    assert.equal(1, launch.count(job.stdout .. job.stderr, "Usage:"))
  end)

  it("shows the help once where it goes to standard output, as in busted 2.3", function()
    local job = launch.succeed { ranks = 3, options = { "--busted", "--help" },
      env = { LUA_PATH = "./?.lua;" .. package.path },
      files = { ["busted/runner.lua"] = [[return function() io.stdout:write "Usage:\n" end]] } }
    assert.equal("Usage:\n", job.stdout)
  end)

  it("says what to install if busted is missing", function()
    local job = launch.run { options = { "--busted" }, env = { LUA_PATH = "./?.lua" } }
    assert.equal(1, job.status)
    assert.matches("needs busted for Lua 5.4", job.stderr)
  end)
end)
