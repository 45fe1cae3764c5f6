-- Jobs for the Slurm that scripts/test --slurm runs on node1, where the specs are, node2 and node3.
local launch = require "tests.support.launch"

local slurm = {}

slurm.PATH = launch.build .. ":" .. os.getenv("PATH")
slurm.SRUN = "srun --quiet --nodes=3 --ntasks=4 --mpi=pmi2"

local PRELUDE = "local mpi = require 'mpilua' local world = mpi.world "

-- Runs a shell command, with mpilua on its path, in a new folder where job.lua holds `script`,
-- after `mpi` and `world`. The result is that of launch.run; `settings` are those of launch.shell.
function slurm.shell(command, script, settings)
  settings = settings or {}
  settings.cwd = launch.folder { ["job.lua"] = PRELUDE .. (script or "") }
  settings.env = { PATH = slurm.PATH }
  local result = launch.shell(command, settings)
  result.folder = settings.cwd
  return result
end

-- The text of the manual's blocks that this spec is to run, in their order.
function slurm.blocks_for(spec)
  local blocks = {}
  local pattern = spec:gsub("%p", "%%%0") .. " %-%->\n```sh\n(.-)```"
  for block in launch.read("docs/clusters.md"):gmatch(pattern) do blocks[#blocks + 1] = block end
  return blocks
end

return slurm
