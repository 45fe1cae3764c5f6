local launch = require "tests.support.launch"
local slurm = require "tests.support.slurm"

local function srun(words, script, settings)
  return slurm.shell(("%s %s job.lua"):format(slurm.SRUN, words), script, settings)
end

describe("srun --mpi=pmi2", function()
  for _, program in ipairs { "mpilua", "lua5.4" } do
    it("makes one job of " .. program .. " on all nodes, and input goes to rank 0", function()
      -- More than Slurm holds for a task that does not read.
      local job = srun(program, [[mpi.sleep(0.5)
        world:print(mpi.hostname(), world:scan(world.rank, mpi.SUM), #io.read "a")]],
        { stdin = ("x\n"):rep(4000000) })
      assert.same({ 0, "" }, { job.status, job.stderr })
      assert.matches("^node1\t0\t8000000\nnode%d\t1\t0\nnode%d\t3\t0\nnode3\t6\t0\n$", job.stdout)
    end)
  end

  it("leaves a rank the input that a wrapper has given it", function()
    local job = srun([[sh -c 'printf own | mpilua "$0"']], [[world:print(io.read "a")]])
    assert.equal(("own\n"):rep(4), job.stdout)
  end)

  it("keeps lines whole up to 1 KiB", function()
    local job = srun("mpilua", [[for _ = 1, 300 do print(tostring(world.rank):rep(1023)) end]])
    for rank = 0, 3 do
      assert.equal(300, launch.count(job.stdout, tostring(rank):rep(1023) .. "\n"))
    end
  end)

  it("gives a prompt", function()
    local job = slurm.shell(slurm.SRUN .. " mpilua", nil,
      { stdin = "world:allreduce(1, mpi.SUM)\n" })
    assert.matches("[0-3] 4\n", job.stdout, 1, true)
  end)

  for _, ending in ipairs {
    { "an error", 1, "mpilua", "error 'boom'", "rank 1: job.lua:2: boom" },
    { "os.exit", 7, "mpilua", "os.exit(7)" },
    { "os.exit, with --kill-on-bad-exit", 7, "--kill-on-bad-exit mpilua", "os.exit(7)" },
    { "SIGTERM", 143, "mpilua", "os.execute 'kill $PPID'", "terminated by SIGTERM" },
    { "a time-out", 1, "mpilua --timeout 1", "os.execute 'sleep 20'", "rank 1: busy in execute" },
    { "mpi.abort", 137, "mpilua", "mpi.abort(7)" },
  } do
    local name, status, words, statement, message = table.unpack(ending)
    it(("ends with status %d after %s"):format(status, name), function()
      local job = srun(words, ("world:barrier()\nif world.rank == 1 then %s end world:barrier()")
        :format(statement))
      assert.equal(status, job.status, job.stderr)
      if message then assert.equal(1, launch.count(job.stderr, message), job.stderr) end
    end)
  end

  it("ends a failed job though a rank is stuck in C", function()
    local job = srun("mpilua", [[world:barrier()
      if world.rank == 1 then mpi.sleep(0.3) error "boom" else os.execute "sleep 100" end]])
    assert.equal(137, job.status)
    assert.matches("rank 1: job.lua:2: boom", job.stderr)
  end)
end)

describe("srun with another protocol", function()
  for _, protocol in ipairs { "none", "pmix" } do
    it("is refused by every task: " .. protocol, function()
      local srun_with = "srun --nodes=3 --mpi=" .. protocol
      if slurm.shell(srun_with .. " true").status ~= 0 then pending("Slurm needs libpmix-dev") end
      local job = slurm.shell(srun_with .. " mpilua job.lua", "print 'ran'")
      assert.same({ 2, "" }, { job.status, job.stdout })
      assert.equal(3, launch.count(job.stderr, "Use 'srun --mpi=pmi2'"))
    end)
  end

  it("gets a warning in stock Lua", function()
    local job = slurm.shell("srun --ntasks=2 lua5.4 job.lua", "print(world.size)")
    assert.same({ 0, "1\n1\n" }, { job.status, job.stdout })
    assert.equal(2, launch.count(job.stderr, "mpilua: warning: started by srun"))
  end)

  it("runs independent copies without the variable that the refusal names", function()
    local job = slurm.shell("srun --quiet --ntasks=2 env -u SLURM_STEP_NUM_TASKS mpilua job.lua",
      "print(world.size)")
    assert.same({ 0, "1\n1\n", "" }, { job.status, job.stdout, job.stderr })
  end)
end)

describe("mpilua as a program that a rank runs", function()
  local MPIEXEC = "salloc --quiet --nodes=3 --ntasks=4 mpiexec"
  -- Forked ranks are all on one host, where a job that is held to TCP may hang in MPI_Finalize.
  local FORKED = "env UCX_TLS=self,sm,tcp " .. MPIEXEC .. " -launcher fork"
  for _, launcher in ipairs { slurm.SRUN, MPIEXEC, FORKED } do
    it("is a job of its own under " .. launcher, function()
      local job = slurm.shell(launcher .. " mpilua job.lua", [[
        local command = world.rank == 3 and "mpilua -n 4" or "mpilua"
        world:print(io.popen(command .. " -e 'world:print(world.size)'"):read("n"))]])
      assert.same({ 0, "1\n1\n1\n4\n", "" }, { job.status, job.stdout, job.stderr })
    end)
  end

  it("is still refused in a new step with another protocol", function()
    local job = slurm.shell("salloc --ntasks=2 mpilua -n 1 job.lua",
      [[print(select(3, os.execute "srun --overlap --ntasks=2 mpilua -e 'print(0)'"))]])
    assert.equal("2\n", job.stdout)
  end)
end)
