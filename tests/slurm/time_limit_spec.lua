local launch = require "tests.support.launch"
local slurm = require "tests.support.slurm"

-- In the first run, items from 20 on never end. Each that starts leaves a line in the log.
local JOB = [[local is_rerun, items = io.open("rerun") ~= nil, {}
  for item = 1, 30 do items[item] = item end
  local squares = world:map(function(item)
    print("item " .. item)
    if item >= 20 and not is_rerun then
      io.open("stuck", "w"):close()
      mpi.sleep(1000)
    end
    return item * item
  end, items, { checkpoint = "squares" })
  if squares then print("results " .. table.concat(squares, " ")) end]]

-- Slurm counts in minutes, but a running job can be given an end that is only seconds away. The
-- controller looks for jobs past their end twice a minute.
local STEPS = [[
  printf %%s %s >job.sh
  id=$(sbatch --parsable --output=first job.sh)
  until [ -e stuck ]; do sleep 0.2; done
  scontrol update JobId=$id EndTime=now+3
  while [ -n "$(squeue --noheader --jobs=$id)" ]; do sleep 0.5; done
  squeue --noheader --jobs=$id --states=all --format=%%T
  touch rerun
  sbatch --quiet --wait --output=second job.sh]]

describe("the time limit", function()
  it("ends the manual's batch script with a report, and a second run finishes the map", function()
    local batch_script = slurm.blocks_for("time_limit_spec.lua")[1]
    local job = slurm.shell("set -e\n" .. STEPS:format(launch.quote(batch_script)), JOB,
      { timeout = 180 })
    assert.same({ 0, "TIMEOUT\n" }, { job.status, job.stdout }, job.stderr)

    local first, second = launch.read(job.folder .. "/first"), launch.read(job.folder .. "/second")
    assert.matches("DUE TO TIME LIMIT", first)
    assert.equal(1, launch.count(first, "terminated by SIGTERM"), first)
    assert.matches("busy in sleep at job.lua:7, in item 20", first)

    local squares = {}
    for item = 1, 30 do
      squares[item] = item * item
      assert.equal(item < 20 and 0 or 1, launch.count(second, "item " .. item .. "\n"), second)
    end
    assert.matches("results " .. table.concat(squares, " ") .. "\n", second)
  end)
end)
