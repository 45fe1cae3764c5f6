-- The first lines of a script that tests tasks. Its tasks wait for each other through files.
local launch = require "tests.support.launch"

return ([[
  package.path = %q .. "/?.lua;" .. package.path
  local mpi = require "mpilua"
  local farm = require "tests.support.farm"
  local world = mpi.world
  local function touch(path) assert(io.open(path, "w")):close() end
  local function await(path) os.execute("until test -e " .. path .. "; do sleep 0.01; done") end
  local function own_pid() return assert(io.open("/proc/self/stat")):read("n") end
  local rank_pid = own_pid()
]]):format(launch.root)
