local scripted = require "tests.support.scripted"

for _, kind in ipairs { "array", "text" } do
  it("one " .. kind .. " past 2^31 bytes is copied, encoded and decoded", function()
    scripted.succeed {
      ranks = 1, memory = 9 * 1024, timeout = 600,
      script = ([[
        local huge = require "tests.support.huge"
        local shared = {}
        local value = { huge.%s(1, huge.BYTES), shared, shared }
        local function check(got)
          huge.check(got[1], 1, huge.BYTES)
          assert(got[2] == got[3] and got[2] ~= shared)
        end
        collectgarbage()
        check(mpi.copy(value))
        collectgarbage()
        local encoded = mpi.encode(value)
        value = nil
        collectgarbage()
        check(mpi.decode(encoded))
      ]]):format(kind),
    }
  end)
end
