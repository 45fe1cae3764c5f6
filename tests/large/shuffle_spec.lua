local launch = require "tests.support.launch"

local JOB = "tests/support/shuffle_job.lua"

-- The job checks its own result. Dropped arrays are collected only once there are 32 MiB of them,
-- which would hide a rank's share of ten million numbers.
local function memory_growth(case, ranks)
  local entries = case:find("array") and 40000000 or 10000000
  local job = launch.succeed {
    ranks = ranks, file = JOB, cwd = launch.root, args = { case, entries },
    memory = 6144 // ranks + 512, timeout = 600,
  }
  return tonumber(job.stdout:match("(%d+)\n$"))
end

describe("ten million entries and more", function()
  for _, case in ipairs(launch.lines(launch.succeed { file = JOB, cwd = launch.root }.stdout)) do
    it("take a rank under half the memory on four times the ranks: " .. case, function()
      assert.is_true(memory_growth(case, 8) < memory_growth(case, 2) / 2)
    end)
  end
end)
