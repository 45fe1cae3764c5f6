-- What shows only from outside a job of tasks: kills, processes left behind, output and memory.
local launch = require "tests.support.launch"
local PRELUDE = require "tests.support.task_prelude"

describe("nothing that a task has started outlives", function()
  -- One rank is in an isolated task and one in mpi.run. Each has also left a daemon behind.
  local SCRIPT = PRELUDE .. [[
    local SPAWN = "(setsid sleep 60 & echo $! >>pids); "
    mpi.run { "sh", "-c", SPAWN }
    local ending = assert(load(arg[1]))
    local function stay()
      return SPAWN .. "echo $$ $PPID >>pids; touch in" .. world.rank .. "; exec sleep 60"
    end
    if arg[2] then
      mpi.self:map(function() os.execute(SPAWN) end, { 1 }, { isolate = true })
    elseif world.rank == 0 then
      await("in1") await("in2")
      ending(world:recv(1))
    elseif world.rank == 1 then
      world:send(rank_pid, 0)
      mpi.self:map(function() os.execute(stay()) end, { 1 }, { isolate = true })
    else
      mpi.run { "sh", "-c", stay() }
    end
  ]]

  for name, args in pairs {
    ["a rank that is killed"] = { 'os.execute("kill -9 " .. ...)' },
    ["an error on another rank"] = { 'error("stop")' },
    ["a job that ends well"] = { "", "ends" },
  } do
    it(name, function()
      local job = launch.run { ranks = 3, script = SCRIPT, args = args, timeout = 30 }
      assert.equal(args[2] ~= nil, job.status == 0, job.stderr)
      assert.is_true(#launch.lines(launch.read(job.folder .. "/pids")) >= 6)
      launch.shell([[for pid in $(cat pids); do
        while grep -qs ') [^Z]' /proc/$pid/stat; do sleep 0.02; done
      done]], { cwd = job.folder, timeout = 10 })
    end)
  end
end)

it("Ctrl-C at the prompt ends tasks and programs, and leaves the ranks in step", function()
  local sitting <close> = require("tests.support.terminal").open { options = { "-n", 2 } }
  sitting:ask "function spin() io.stderr:write('ins', 'ide\\n') while true do end end"
  for _, statement in ipairs {
    "world:map(spin, { 1 }, { isolate = true, retries = 9 })",
    "world:pool(function(pool) pool:submit({ timeout = 60 }, spin):result() end)",
    "world:pool(function(pool) local f = pool:submit(spin) pcall(f.result, f) end)",
    "world:map(function() print('ins' .. 'ide') mpi.run { 'sleep', 60 } end, { 1 })",
  } do
    sitting:type(statement .. "\r")
    sitting:expect("inside")
    sitting:type("\3")
    sitting:reply()
    assert.equal("[0-1] 2\n", sitting:ask("world:allreduce(1, mpi.SUM)"))
  end
end)

describe("an isolated task", function()
  it("that crashes costs one item, in every run", function()
    local folder = launch.folder()
    for _, runs in ipairs { 4, 1 } do
      launch.write(folder .. "/ran", "")
      local job = launch.succeed { ranks = 2, cwd = folder, script = PRELUDE .. [[
        local log = assert(io.open("ran", "a"))
        if world.rank == 0 then log:write("start\n") end
        local results, _, details = world:map(function(x)
          log:write(x, "\n")
          if x == 2 then log:flush() os.execute("kill -SEGV " .. own_pid()) mpi.sleep(10) end
          return x
        end, { 1, 2, 3, 4 }, { isolate = true, keep_going = true, checkpoint = "checkpoint" })
        if results then print(results[1], results[3], results[4], details[2].signal) end
      ]] }
      assert.same({ "1\t3\t4\t11\n", "" }, { job.stdout, job.stderr })
      assert.equal(1 + runs, #launch.lines(launch.read(folder .. "/ran")))
    end
  end)

  it("works under stock Lua, keeps its child, and draws new numbers in a new one", function()
    local job = launch.succeed { stock_lua = true, script = PRELUDE .. [[
      math.randomseed(1)
      local pids = world:map(own_pid, { 1, 2 }, { isolate = true })
      assert(pids[1] == pids[2] and pids[1] ~= rank_pid)
      world:map(function() print(math.random(0)) os.exit(1) end, { 1, 2 },
        { isolate = true, keep_going = true })
    ]] }
    local numbers = launch.lines(job.stdout)
    assert.is_true(#numbers == 2 and numbers[1] ~= numbers[2])
  end)
end)

describe("comm:pool", function()
  it("holds no task and no result back behind a long task among tiny ones", function()
    launch.succeed { ranks = 3, timeout = 20, script = PRELUDE .. [[
      world:pool(function(pool)
        for index = 1, 3000 do
          pool:submit(function() if index == 2000 then await("released") end end)
        end
        local ended = 0
        for _ in pool:completed() do
          ended = ended + 1
          if ended == 2999 then touch("released") end
        end
      end)
    ]] }
  end)

  it("fails, and names the task, if one makes its rank exit", function()
    local job = launch.run { ranks = 3, timeout = 20, script = PRELUDE .. [[
      world:pool(function(pool) pool:submit({ key = "quit" }, os.exit, 0):result() end)
    ]] }
    assert.equal(1, job.status)
    assert.matches('task 1 ("quit")', job.stderr, nil, true)
  end)

  it("says so when the driver leaves tasks undone, and reports progress", function()
    local job = launch.succeed { ranks = 2, script = PRELUDE .. [[
      world:pool(function(pool)
        pool:submit(print, "never", pool:submit(function() await("gate") print("finished") end))
        touch("gate")
      end, { progress = true })
    ]] }
    assert.equal("finished\n", job.stdout)
    assert.matches("pool %[#+%] 2/2 .*before 1 of its 2 tasks had started", job.stderr)
  end)

  it("fails on all ranks if its checkpoint cannot grow, even if the driver goes on", function()
    local job = launch.succeed { ranks = 3, script = PRELUDE .. [[
      print(select(2, pcall(world.pool, world, function(pool)
        debug.getregistry()["mpilua.Journal"].append = function() return nil, "No space left" end
        local future = pool:submit({ key = "a" }, os.time)
        pcall(future.result, future)
        pcall(future.result, future)
      end, { checkpoint = "checkpoint" })))
    ]] }
    assert.equal(3, launch.count(job.stdout, "checkpoint: No space left"))
  end)
end)

describe("kill -9 at a random moment loses no recorded result", function()
  -- No task may run whose key is recorded. With arguments, a random rank is killed a moment after
  -- a random task has begun, and the job cannot end before that.
  local COMMON = PRELUDE .. [[
    math.randomseed(tonumber(arg[1]) or 0)
    local ok, recorded = pcall(mpi.read_checkpoint, "checkpoint")
    recorded = world:bcast(ok and recorded or {})
    local COUNT, known = 400, 0
    for _ in pairs(recorded) do known = known + 1 end
    if world.rank == 0 then print(known) io.stdout:flush() end
    local victim = world:allgather(rank_pid)[math.random(world.size)]
    local countdown, delay = arg[1] and math.random(2, 12), math.random() / 500
    function work(key)
      assert(recorded[key] == nil, key .. " was run again")
      countdown = countdown and countdown - 1
      if countdown == 0 then os.execute(("(sleep %f; kill -9 %d) &"):format(delay, victim)) end
      mpi.sleep(countdown and countdown < -15 and 30 or 0.0003)
    end
    local options = { checkpoint = "checkpoint", isolate = arg[1] == "2" }
  ]]

  for name, script in pairs {
    ["of a map with keys"] = [[
      local items = farm.numbers(COUNT)
      for i = COUNT, 2, -1 do
        local j = math.random(i)
        items[i], items[j] = items[j], items[i]
      end
      options.key = tostring
      local function text(x) return ("%d,"):format(x):rep(x * 9) end
      local results = world:map(function(x) work(tostring(x)) return text(x) end, items, options)
      for index, x in ipairs(results and items or {}) do assert(results[index] == text(x)) end
    ]],
    ["of a pool"] = [[
      world:pool(function(pool)
        local function task(key, above)
          work(key)
          return { depth = above.depth + 1, ("x"):rep(9000) }
        end
        local futures = { [0] = { depth = 0 } }
        for i = 1, COUNT do
          futures[i] = pool:submit({ key = tostring(i) }, task, tostring(i), futures[i // 2])
        end
        for i = 1, COUNT do assert(i >> futures[i]:result().depth - 1 == 1) end
      end, options)
    ]],
  } do
    it(name, function()
      local folder, known = launch.folder(), -1
      for seed, ranks in ipairs { 3, 2, 1, 4, 3 } do
        local is_last = seed == 5
        local job = launch.run {
          ranks = ranks, cwd = folder, script = COMMON .. script,
          args = { not is_last and seed or nil },
        }
        assert.equal(is_last, job.status == 0, job.stderr)
        assert.is_nil(job.stderr:find("run again"))
        assert.is_true(tonumber(job.stdout:match("%d+")) > known, "a killed run recorded nothing")
        known = tonumber(job.stdout:match("%d+"))
      end
    end)
  end
end)

describe("the memory of tasks", function()
  -- Returns by how many MiB the peak of the root, and that of the worst other rank, has grown.
  local function growth(script, folder)
    local job = launch.succeed { ranks = 3, memory = 4000, cwd = folder, script = PRELUDE .. [[
      local memory = require "tests.support.memory"
      local function big() return { ("x"):rep(1 << 18) } end
      local Class = { notes = farm.numbers(500, function(i) return function() return i end end) }
      Class.__index = Class
      local before = memory.peak()
    ]] .. script .. [[
      local peaks = world:gather(memory.peak() - before)
      if peaks then print(peaks[1], math.max(peaks[2], peaks[3])) end
    ]] }
    local root, other = job.stdout:match("(%S+)%s+(%S+)")
    return tonumber(root), tonumber(other)
  end

  local function spec(name, f)
    if launch.sanitizer then return pending(name .. ": the sanitizer holds on to freed memory") end
    it(name, f)
  end

  spec("holds the items on no other rank, whatever they have in common", function()
    local root, other = growth [[
      local items = world.rank == 0
        and farm.numbers(400, function() return setmetatable(big(), Class) end)
      world:map(function(item) return #item[1] end, items)
    ]]
    assert.is_true(root < 135 and other < 25, root .. " " .. other)
  end)

  spec("stays near the results on the root, also when it resumes", function()
    local folder = launch.folder()
    for _ = 1, 2 do
      local root = growth('world:map(big, farm.numbers(400), { checkpoint = "saved" })', folder)
      assert.is_true(root < 130, root)
    end
  end)

  spec("is flat for results that are dropped, and for objects of one class", function()
    local root, other = growth [[
      world:map(big, farm.numbers(400), { keep = false, on_result = function() end })
      world:map(function() return setmetatable({}, Class) end, farm.numbers(600))
      world:pool(function(pool)
        local chain
        for _ = 1, 200 do pool:submit(big):result() end
        for _ = 1, 200 do chain = pool:submit(big, chain) end
        chain:result()
      end)
    ]]
    assert.is_true(root < 25 and other < 25, root .. " " .. other)
  end)
end)

describe("a rank advances its pending operations while it waits", function()
  for name, statement in pairs {
    ["for a program"] = 'mpi.run({ "sh", "-c", STAY }, { timeout = 10 })',
    ["for an isolated task"] =
      "mpi.self:map(function() os.execute(STAY) end, { 1 }, { timeout = 10 })",
  } do
    it(name, function()
      launch.succeed { ranks = 2, script = PRELUDE .. [[
        STAY = "touch waiting; until [ -e sent ]; do sleep 0.02; done"
        if world.rank == 0 then
          await("waiting")
          world:send(mpi.zeros("float64", 1 << 17), 1)
          assert(io.open("sent", "w")):close()
        else
          local request = world:irecv(0)
      ]] .. statement .. [[
          assert(#request:wait() == 1 << 17)
        end
      ]] }
    end)
  end
end)
