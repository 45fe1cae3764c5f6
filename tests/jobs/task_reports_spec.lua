-- How the executable names the task that was running when a job ended, and traces tasks.
local json = require "dkjson"
local launch = require "tests.support.launch"

local ITEM = 'item 2 %("bad"%)'

local function run(statement, options, map_options)
  return launch.run { ranks = 2, options = options, script = ([[
    local world = require("mpilua").world
    world:map(function(item) if item == "bad" then %s end end, { "good", "bad", "fine" }, %s)]])
    :format(statement, map_options or "{ root_works = false }") }
end

describe("a task is named by its item", function()
  for _, case in ipairs {
    { "crashes", "os.execute 'kill -SEGV $PPID'", "rank 1: crashed with SIGSEGV" },
    { "aborts", "os.execute 'kill -ABRT $PPID'", "rank 1: crashed with SIGABRT" },
    { "exits", "os.exit(3)", "rank 1: exited with status 3" },
    { "exits with 0", "os.exit(0)", "rank 1: exited with status 0" },
    { "is terminated", "os.execute 'kill $PPID'", "rank 1: busy[%a ]* at job.lua:2" },
    { "outlasts --timeout", "while true do end", "rank 1: busy at job.lua:2", { "--timeout=0.3" } },
  } do
    it("when it " .. case[1], function()
      local job = run(case[2], case[4])
      assert.not_equal(0, job.status)
      assert.matches(case[3] .. ", in " .. ITEM .. "\n", job.stderr)
    end)
  end
end)

describe("an isolated task", function()
  for _, statement in ipairs {
    "os.exit(3)", "os.execute 'kill $PPID; sleep 1'", "os.execute 'kill -SEGV $PPID'",
  } do
    it("is not taken for a rank in " .. statement, function()
      local job = run(statement, nil, "{ isolate = true, keep_going = true }")
      assert.equal(0, job.status, job.stderr)
      assert.not_matches("mpilua: rank", job.stderr)
    end)
  end
end)

describe("--trace", function()
  for _, isolate in ipairs { false, true } do
    it("has a slice for each task" .. (isolate and " that is isolated" or ""), function()
      local options = ("{ isolate = %s }"):format(isolate)
      local job = run("os.execute 'sleep 0.1'", { "--trace=t.json" }, options)
      local durations, names = {}, {}
      for _, event in ipairs(json.decode(launch.read(job.folder .. "/t.json")).traceEvents) do
        if event.cat == "task" then
          names[#names + 1], durations[event.name] = event.name, event.dur
        end
      end
      table.sort(names)
      assert.same({ 'item 1 ("good")', 'item 2 ("bad")', 'item 3 ("fine")' }, names)
      assert.is_true(durations[names[2]] >= 1e5)
    end)
  end
end)
