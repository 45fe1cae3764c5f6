local progress = require "mpilua.workflow.progress"

local function line(total, restored, finished, failed, seconds, is_last)
  return progress.line({
    total = total, restored = restored, finished = finished, failed = failed, seconds = seconds,
  }, is_last)
end

describe("the progress bar", function()
  it("shows the count, the rate and the time left", function()
    assert.equal("map [#####---------------] 250/1000 (25%), 12.5/s, 1:00 left, 2 failed\n",
      line(1000, 0, 250, 2, 20))
    assert.equal("map [####################] 9/9 (100%), 900/s, took 0:00\n",
      line(9, 0, 9, 0, 0.01, true))
  end)

  it("leaves restored results out of the rate, and keeps slow rates readable", function()
    assert.equal("map [##########----------] 5/10 (50%), 2.0/h, 2:30:00 left, "
      .. "4 from the checkpoint\n", line(10, 4, 1, 0, 1800))
  end)

  it("guesses nothing before a task has finished", function()
    assert.equal("map [--------------------] 0/3 (0%)\n", line(3, 0, 0, 0, 0))
    assert.equal("map [####################] 0/0 (100%), took 0:00\n", line(0, 0, 0, 0, 0, true))
  end)

  it("writes few lines in a day", function()
    local seconds, lines = 0, 0
    while seconds < 24 * 3600 do seconds, lines = seconds + progress.pause(seconds), lines + 1 end
    assert.is_true(lines < 400)
  end)
end)
