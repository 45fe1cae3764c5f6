local fail_in_turn = require "tests.support.allocation_failures"
local launch = require "tests.support.launch"

-- The sanitizer has an allocator of its own.
if not launch.sanitizer then
  describe("each allocation inside every collective, failed in turn,", function()
    it("is an error on all ranks or a reported abort, and leaks nothing", function()
      assert.is_true(fail_in_turn() > 200)
    end)
  end)
end
