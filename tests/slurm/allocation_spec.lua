-- Commands of a batch script, of salloc and of an interactive shell.
local launch = require "tests.support.launch"
local slurm = require "tests.support.slurm"
local terminal = require "tests.support.terminal"

local SIZE = "if world.rank == 0 then print('size ' .. world.size) end"
local REMARK = "mpilua: running on one rank, though the Slurm job has %d tasks[^\n]*\n"

describe("a batch script", function()
  local function submit(options, command)
    local job = slurm.shell(
      ("sbatch --wait --output=log %s --wrap=%s"):format(options, launch.quote(command)), SIZE)
    local log = launch.read(job.folder .. "/log")
    assert.equal(0, job.status, log)
    return log
  end

  it("starts ranks with srun, mpiexec or -n", function()
    assert.equal("size 4\nsize 4\nsize 3\n", submit("--nodes=3 --ntasks=4",
      "srun --mpi=pmi2 mpilua job.lua && mpiexec mpilua job.lua && mpilua -n 3 job.lua"))
  end)

  it("is told when mpilua leaves its tasks unused", function()
    assert.matches("^" .. REMARK:format(4) .. "size 1\n$", submit("--ntasks=4", "mpilua job.lua"))
    assert.matches(REMARK:format(2), submit("--nodes=2", "mpilua <job.lua"))
    assert.matches(REMARK:format(4),
      submit("--nodes=2 --ntasks-per-node=2", "env -u SLURM_NTASKS mpilua job.lua"))
  end)

  it("is not told when one rank is meant", function()
    assert.matches("^size 1\nsize 1\nmpilua [^\n]*\n$", submit("--ntasks=4",
      "mpilua -n 1 job.lua && srun --ntasks=1 mpilua job.lua && mpilua -v"))
    assert.equal("size 1\n", submit("--ntasks=1", "mpilua job.lua"))
  end)
end)

describe("an interactive shell", function()
  local function open(command)
    local sitting = terminal.start(
      ("PATH=%s PS1='shell> ' exec %s sh -i"):format(launch.quote(slurm.PATH), command))
    sitting:expect("shell> $")
    return sitting
  end

  local function run(sitting, command)
    sitting:type(command .. "\r")
    sitting:expect("\n")
    return sitting:expect("shell> $")
  end

  local function leave(sitting)
    sitting:type("exit 0\r")
    assert.equal(0, (sitting:wait()))
  end

  local function check_prompt(sitting, command, answer)
    sitting:type(command .. "\r")
    sitting:reply()
    assert.matches(answer, sitting:ask("mpi.hostname()"))
    sitting:type("\4")
    sitting:expect("shell> $")
  end

  local statement = (" -e %q"):format(SIZE)

  for _, protocol in ipairs { "none", "pmi2" } do
    it("of srun --pty runs mpilua alone or with -n, under --mpi=" .. protocol, function()
      local sitting <close> = open("srun --nodes=3 --pty --mpi=" .. protocol)
      assert.matches("^mpilua [^\n]*\n$", run(sitting, "mpilua -v"))
      assert.matches("^" .. REMARK:format(3) .. "size 1\n$", run(sitting, "mpilua" .. statement))
      assert.matches("\nsize 1\n$", run(sitting, "echo $(mpilua" .. statement .. ")"))
      assert.equal("1\n", run(sitting, [[lua5.4 -e 'print(require("mpilua").world.size)']]))
      assert.equal("size 3\n", run(sitting, "mpilua -n 3" .. statement))
      assert.equal("size 3\n", run(sitting, "srun --overlap --mpi=pmi2 mpilua" .. statement))
      assert.not_matches("size 1", run(sitting,
        [[srun --overlap --mpi=none sh -c 'timeout 20 mpilua "$@"; :' -]] .. statement))
      check_prompt(sitting, "mpilua", '"node1"')
      check_prompt(sitting, "mpilua -n 3", '%[0%] "node1"\n%[1%] "node2"\n%[2%] "node3"\n')
      leave(sitting)
    end)

    it("of one task starts ranks on its cores, under --mpi=" .. protocol, function()
      local sitting <close> = open("srun --ntasks=1 --cpus-per-task=3 --pty --mpi=" .. protocol)
      -- The hosts are held to TCP, over which a job on one host may hang in MPI_Finalize.
      assert.equal("size 3\n", run(sitting, "UCX_TLS=self,sm mpilua -n 3" .. statement))
      assert.equal("size 1\n", run(sitting, "mpilua" .. statement))
      leave(sitting)
    end)
  end

  it("is not what a wrapper script under srun --pty is taken for", function()
    local sitting <close> = terminal.start(
      ([[PATH=%s exec srun --nodes=3 --pty --mpi=pmi2 sh -c 'timeout 20 mpilua "$@"; :' - %s]])
        :format(launch.quote(slurm.PATH), statement))
    sitting:expect("size 3\n")
    assert.equal(0, (sitting:wait()))
  end)

  it("of salloc gives a prompt on nodes elsewhere", function()
    local sitting <close> = open("salloc --nodes=2 --exclude=node1")
    check_prompt(sitting, "mpiexec mpilua", '%[0%] "node2"\n%[1%] "node3"\n')
    leave(sitting)
  end)
end)

describe("docs/clusters.md", function()
  it("gives a prompt with srun --pty", function()
    local command = slurm.blocks_for("allocation_spec.lua")[1]
    local sitting <close> = terminal.start(("PATH=%s %s"):format(launch.quote(slurm.PATH), command))
    sitting:reply()
    assert.equal("[0-5] 6\n", sitting:ask("world:allreduce(1, mpi.SUM)"))
    sitting:type("\4")
    assert.equal(0, (sitting:wait()))
  end)
end)
