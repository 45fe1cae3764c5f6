local launch = require "tests.support.launch"
local PRELUDE = require "tests.support.task_prelude"

local function checkpointed_indices(path)
  local bytes, indices = launch.read(path), {}
  local position = 49
  while position + 24 <= #bytes do
    local start = bytes:find(bytes:sub(37, 44), position, true)
    if not start then break end
    local ok, index, result, after = pcall(string.unpack, "<i8s8", bytes, start + 8)
    -- A torn record runs into the next marker, or into the end of the file.
    if ok and after + 3 <= #bytes and not result:find(bytes:sub(37, 44), 1, true) then
      indices[index] = true
    end
    position = start + 8
  end
  return indices
end

describe("comm:map", function()
  it("goes on, and records results, while the root is stuck in a program", function()
    -- On one host also under scripts/test --hosts, since otherwise the root runs no tasks.
    local env = { HYDRA_HOST_FILE = false }
    local job = launch.succeed { ranks = 3, env = env, script = PRELUDE .. [[
      local owners = world:map(function(_, index)
        if world.rank == 0 then
          touch("stuck")
          await("released")
        elseif index < 4 then
          await("stuck")
        elseif index == 1000 then
          os.execute("cp checkpoint copy")
          touch("released")
        end
        return { rank = world.rank, padding = ("x"):rep(20000) }
      end, farm.numbers(1000), { checkpoint = "checkpoint" })
      for index = 1, owners and 1000 or 0 do
        if owners[index].rank == 0 then print(index) end
      end
    ]] }
    assert.is_true(tonumber(launch.lines(job.stdout)[1]) <= 3)
    local recorded = 0
    for _ in pairs(checkpointed_indices(job.folder .. "/copy")) do recorded = recorded + 1 end
    assert.is_true(recorded >= 997)
  end)

  it("holds no task back behind a long one, on any host", function()
    for _, elsewhere in ipairs { "false", "true" } do
      launch.succeed { ranks = 3, timeout = 20, script = PRELUDE .. ([[
        local _ <close> = farm.elsewhere(%s)
        world:map(function(_, index)
          if index == 200 then await("released") end
          if index == 300 then touch("released") end
        end, farm.numbers(300))
      ]]):format(elsewhere) }
    end
  end)

  it("reports progress in whole lines on stderr", function()
    for _, elsewhere in ipairs { "false", "world.rank == 1" } do
      local job = launch.succeed { ranks = 3, script = PRELUDE .. ([[
        local _ <close> = farm.elsewhere(%s)
        world:map(function(_, index)
          mpi.sleep(index == 10 and 0.6 or index == 20 and 0.9 or 0)
          assert(index ~= 3)
        end, farm.numbers(20), { progress = true, keep_going = true })
      ]]):format(elsewhere) }
      assert.equal("", job.stdout)
      assert.is_nil(job.stderr:find("[\r\27]"))
      assert.matches("map %[%-+%] 0/20 ", job.stderr)
      assert.matches("map %[#+%-+%] %d+/20 %(%d+%%%), [%d.]+/%a+, %d:%d%d left, 1 failed\n",
        job.stderr)
      assert.matches("map %[#+%] 20/20 %(100%%%), [%d.]+/%a+, took %d:%d%d, 1 failed\n", job.stderr)
    end
  end)

  it("names the user's line, the item and the rank of a failure", function()
    local job = launch.run { ranks = 2, script = [[
      local function f(x) if x == 0 then error("no solution") end end
      require("mpilua").world:map(f, { 1, 0 }, { root_works = false })
    ]] }
    assert.equal(1, job.status)
    assert.matches("job.lua:2: map failed on rank 1: item 2: job.lua:1: no solution",
      job.stderr, nil, true)
  end)
end)

describe("a checkpoint", function()
  -- Every task notes that it ran. With arguments, one task has its own rank killed a while later.
  local SWEEP = PRELUDE .. [[
    local fatal, delay = tonumber(arg[1]), arg[2]
    local _ <close> = farm.elsewhere(arg[3] and world.rank == 1)
    local items = farm.numbers(300, function(i) return { i, name = "run" .. i, [{}] = 0.5 } end)
    local results = world:map(function(item, index)
      local log <close> = assert(io.open("ran", "a"))
      log:write(index, "\n")
      if index == fatal then os.execute(("(sleep %s; kill -9 $PPID) &"):format(delay)) end
      if fatal and index == #items then mpi.sleep(30) end
      mpi.sleep(0.0002)
      return item.name:rep(index * 20)
    end, items, { checkpoint = "checkpoint" })
    for index = 1, results and #items or 0 do
      assert(results[index] == items[index].name:rep(index * 20))
    end
  ]]

  it("loses no recorded result to kill -9, at changing rank counts", function()
    local folder, recorded = launch.folder(), {}
    for _, run in ipairs {
      { 3, 1, 0 }, { 1, 70, 0.003 }, { 5, 140, 0.001, "elsewhere" }, { 2, 220, 0.002 }, { 4 },
    } do
      launch.write(folder .. "/ran", "")
      -- An earlier run may have got past the fatal item before it died.
      while recorded[run[2]] do run[2] = run[2] + 1 end
      local job = launch.run {
        ranks = run[1], cwd = folder, script = SWEEP, args = { table.unpack(run, 2) },
      }
      assert.equal(run[2] == nil, job.status == 0, job.stderr)
      local before, lost = recorded, 0
      recorded = checkpointed_indices(folder .. "/checkpoint")
      for _, index in ipairs(launch.lines(launch.read(folder .. "/ran"))) do
        assert.is_nil(before[tonumber(index)])
        if not recorded[tonumber(index)] then lost = lost + 1 end
      end
      assert.is_true(lost <= run[1], "more was lost than the task that each rank was in")
    end
    assert.equal(300, #recorded)
  end)

  it("keeps a second job out until the first has ended", function()
    local folder = launch.folder { ["job.lua"] = PRELUDE .. [[
      local results = world:map(function(x)
        touch(arg[1] .. "-ran")
        await("released")
        return x * x
      end, { 1, 2, 3 }, { checkpoint = "checkpoint" })
      if results then print(arg[1], table.concat(results, " ")) end
    ]] }
    local function job(name)
      return launch.command { ranks = 2, options = { "job.lua", name } }
    end
    local result = launch.shell(([[
      %s & until test -e first-ran; do sleep 0.01; done
      %s; touch released; wait; %s; ls *-ran
    ]]):format(job("first"), job("second"), job("third")), { cwd = folder })
    assert.matches("another job is using it", result.stderr)
    assert.equal("first\t1 4 9\nthird\t1 4 9\nfirst-ran\n", result.stdout)
  end)

  it("that cannot grow fails the call on all ranks, and keeps what it has", function()
    for _, elsewhere in ipairs { "false", "true" } do
      local job = launch.succeed { ranks = 3, script = PRELUDE .. ([[
        local _ <close> = farm.elsewhere(%s)
        local Journal = debug.getregistry()["mpilua.Journal"]
        local append = Journal.append
        function Journal.append(journal, bytes)
          if journal:size() < 2000 then return append(journal, bytes) end
          append(journal, bytes:sub(1, 30))
          return nil, "No space left on device"
        end
        local items, options = farm.numbers(100), { checkpoint = "checkpoint" }
        print(select(2, pcall(world.map, world, math.abs, items, options)))
        Journal.append = append
        local runs = 0
        local results = world:map(function(x) runs = runs + 1 return x end, items, options)
        assert(world:allreduce(runs, mpi.SUM) < 80)
        assert(not results or table.concat(results) == table.concat(items))
      ]]):format(elsewhere) }
      assert.equal(3, launch.count(job.stdout, "checkpoint: No space left on device"))
    end
  end)
end)

describe("comm:reduce_by_key", function()
  it("keeps rank order through its stages, and brings no rank every value of a key", function()
    launch.succeed { ranks = 19, script = PRELUDE .. [[
      local map, wanted, calls = {}, "", 0
      for key = 1, 100 do map[key] = world.rank .. "," end
      for rank = 0, world.size - 1 do wanted = wanted .. rank .. "," end
      local keys = 0
      for _, text in pairs(world:reduce_by_key(map, function(a, b) return a .. b end)) do
        assert(text == wanted, text)
        keys = keys + 1
      end
      assert(world:allreduce(keys, mpi.SUM) == 100)
      world:reduce_by_key({ hot = 1 }, function() calls = calls + 1 return 1 end)
      assert(calls < world.size - 1)
    ]] }
  end)
end)
