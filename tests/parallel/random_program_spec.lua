local mpi = require "mpilua"
local run = require "tests.support.random_program"

describe("a random program of collectives, messages and failures", function()
  it("agrees with its model", function()
    run(tonumber(os.getenv("MPILUA_TEST_SEED")) or mpi.world.size, 200)
  end)
end)
