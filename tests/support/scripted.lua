-- launch.run and launch.succeed for a script that has `mpi`, `world`, `expect` and the other
-- support modules at hand. The script's lines keep their numbers.
local launch = require "tests.support.launch"

local PRELUDE = 'package.path = %q .. package.path local mpi = require "mpilua" '
  .. 'local world, expect = mpi.world, require "tests.support.expect" '

local function prepared(job)
  local script = PRELUDE:format(launch.root .. "/?.lua;") .. job.script
  return setmetatable({ script = script }, { __index = job })
end

return {
  run = function(job) return launch.run(prepared(job)) end,
  succeed = function(job) return launch.succeed(prepared(job)) end,
}
