local launch = require "tests.support.launch"

describe("a .npy file past 2^31 bytes", function()
  it("is written and read in one piece, and at offsets beyond that", function()
    local path = launch.folder() .. "/large.npy"
    finally(function() os.remove(path) end)
    launch.succeed { ranks = 2, memory = 6000, timeout = 600, args = { path }, script = ([[
      package.path = %q .. package.path
      local mpi, huge = require "mpilua", require "tests.support.huge"
      local world, path = mpi.world, arg[1]
      world:save_npy(path, huge.array(world.rank + 1, world.rank == 0 and huge.BYTES or 1000))
      collectgarbage()
      local rows, first, total = world:load_npy(path)
      assert(total == huge.BYTES + 1000)
      if world.rank == 1 then
        local whole = mpi.load_npy(path)
        huge.check(whole:slice(1, huge.BYTES), 1, huge.BYTES)
        huge.check(whole:slice(huge.BYTES + 1), 2, 1000)
        assert(rows == whole:slice(first))
      end
    ]]):format(launch.root .. "/?.lua;") }
  end)
end)
