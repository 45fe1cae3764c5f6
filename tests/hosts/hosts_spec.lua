-- What shows only across hosts. scripts/test --hosts makes node1, where this runs, node2 and node3.
local launch = require "tests.support.launch"
local scripted = require "tests.support.scripted"
local terminal = require "tests.support.terminal"

-- An environment in which the launcher deals ranks to these hosts.
local function on(...)
  local folder = launch.folder { hosts = table.concat({ ... }, "\n") .. "\n" }
  return { HYDRA_HOST_FILE = folder .. "/hosts" }
end

local function soon_all_are_gone(processes)
  return launch.shell(([[
    for attempt in $(seq 200); do
      (cd /proc && grep -qs '^State:.[^Z]' %s) || exit 0
      sleep 0.1
    done
    exit 1]]):format((processes:gsub("(%d+),?", "%1/status ")))).status == 0
end

describe("ranks on several hosts", function()
  it("have their hosts' names, and share memory only within a host", function()
    scripted.succeed { ranks = 4, env = on("node1", "node2:2", "node3"), script = [[
      expect.same({ "node1", "node2", "node2", "node3" }, world:allgather(mpi.hostname()))
      local host <close> = world:split_shared()
      expect.same({ 1, 2, 2, 1 }, world:allgather(host.size))
      local path = "/dev/shm/" .. world:bcast(("mark-%x"):format(math.random(0)))
      if world.rank == 1 then assert(io.open(path, "w")):close() end
      world:barrier()
      expect.same({ false, true, true, false }, world:allgather(io.open(path) ~= nil))
    ]] }
  end)

  for _, bulk in ipairs { "own", "mpi" } do
    it("move arrays that are larger than a socket's buffer, with MPILUA_BULK " .. bulk, function()
      scripted.succeed { ranks = 3, env = { MPILUA_BULK = bulk }, script = [[
        local function block(value) return mpi.zeros("int32", 3 << 20):fill(value) end
        local rank = world.rank
        expect.same(true, world:allreduce(block(rank + 1), mpi.SUM) == block(6))
        expect.same(true, world:bcast(block(rank), 2) == block(2))
        local blocks = world:alltoall { block(rank), block(10 + rank), block(20 + rank) }
        for source = 0, 2 do expect.same(true, blocks[source + 1] == block(10 * rank + source)) end
      ]] }
    end)
  end

  -- TCP connections are made at first use, and only while both ends call MPI.
  it("deliver a first message, though its sender then stays out of MPI", function()
    scripted.succeed { ranks = 6, script = [[
      if world.rank == 5 then
        world:send("hello", 3)
        assert(os.execute "until [ -e received ]; do sleep 0.05; done")
      elseif world.rank == 3 then
        expect.same("hello", (world:recv(5)))
        assert(io.open("received", "w")):close()
      end
    ]] }
  end)

  it("receive from any source what has come before the receive", function()
    scripted.succeed { ranks = 2, script = [[
      if world.rank == 1 then
        for number = 1, 20 do world:send(number, 0) end
      else
        os.execute "sleep 0.3"
        for number = 1, 20 do expect.same(number, (world:recv())) end
      end
    ]] }
  end)

  it("show a remote rank's error when the launcher's host has no rank", function()
    local job = scripted.run { ranks = 2, env = on("node2", "node3"), script = [[
      if world.rank == 1 then error(mpi.hostname() .. " is broken") end
      world:barrier()
    ]] }
    assert.equal(1, job.status)
    assert.matches("mpilua: rank 1: job.lua:1: node3 is broken", job.stderr)
  end)

  it("come to an end, job after job", function()
    -- Some pairs of ranks then have had traffic in one direction only.
    local script = [[local world = require("mpilua").world
      world:sendrecv(1, { dest = (world.rank + 1) % 6, source = (world.rank - 1) % 6 })
      if world.rank == 0 then for rank = 1, 5 do world:send(1, rank) end else world:recv(0) end]]
    for _, kind in ipairs {
      {}, { options = { "--profile" } }, { options = { "-i" } }, { stock_lua = true },
    } do
      for _ = 1, 6 do
        local job = { ranks = 6, timeout = 20, script = script }
        launch.succeed(setmetatable(job, { __index = kind }))
      end
    end
  end)

  it("all end when one is killed", function()
    local job = scripted.run { ranks = 3, script = [[
      local processes = world:gather(io.open("/proc/self/stat"):read("n"))
      if processes then io.open("processes", "w"):write(table.concat(processes, ",")):close() end
      world:barrier()
      if world.rank == 2 then os.execute "kill -KILL $PPID" end
      world:recv(2)
    ]] }
    assert.not_equal(0, job.status)
    assert.is_true(soon_all_are_gone(launch.read(job.folder .. "/processes")))
  end)

  it("are all in the report of --timeout, though a remote one is frozen", function()
    local job = scripted.run { ranks = 3, options = { "--timeout", 2 }, script = [[world:barrier()
      if world.rank == 1 then os.execute "kill -STOP $PPID" end
      world:recv(1)
    ]] }
    assert.equal(1, job.status)
    assert.matches("ranks 0,2: waiting in recv at job.lua:3 for rank 1\n", job.stderr)
    assert.matches("rank 1: not answering\n", job.stderr)
  end)
end)

describe("docs/clusters.md", function()
  it("starts a job and a prompt from a host file", function()
    local blocks = {}
    for block in launch.read("docs/clusters.md"):gmatch("hosts_spec.lua %-%->\n```sh\n(.-)```") do
      blocks[#blocks + 1] = block
    end
    local result = launch.shell("set -e\n" .. table.concat(blocks),
      { cwd = launch.folder(), env = { PATH = launch.build .. ":" .. os.getenv("PATH") } })
    assert.equal(0, result.status, result.stderr)
    assert.matches("^0\tnode1\n1\tnode1\n2\tnode2\n3\tnode2\n4\tnode3\n5\tnode3\n", result.stdout)
    assert.matches('[0-1] "node1"\n[2-3] "node2"\n[4-5] "node3"\n', result.stdout, 1, true)
  end)
end)

describe("comm:map on several hosts", function()
  it("keeps the root free, and lets no task hold up another host", function()
    scripted.succeed { ranks = 4, env = on("node1:2", "node2", "node3"), script = [[
      -- No task ends before three have started.
      local ranks = world:map(function(item)
        assert(io.open("started" .. item, "w")):close()
        assert(os.execute "until [ $(ls started* | wc -l) = 3 ]; do sleep 0.05; done")
        return world.rank
      end, { 1, 2, 3 })
      if ranks then
        table.sort(ranks)
        expect.same({ 1, 2, 3 }, ranks)
      end
    ]] }
  end)

  it("resumes from a checkpoint that only the root's host can see", function()
    scripted.succeed { ranks = 3, env = on("node2", "node1", "node3"), script = [[
      local items, options = require("tests.support.farm").numbers(40), {}
      options.checkpoint = "/dev/shm/squares.checkpoint"
      local ok, err = pcall(world.map, world, function(item)
        assert(item < 30, "too large")
        return item * item
      end, items, options)
      expect.same({ false, "item 30" }, { ok, err:match("item %d+") })
      local results = world:map(function(item) return -item end, items, options)
      for item, result in ipairs(results or {}) do
        expect.same(item < 30 and item * item or -item, result)
      end
      expect.same(40, world:bcast(results and #results))
    ]] }
  end)
end)

describe("the prompt on several hosts", function()
  it("stops remote ranks at Ctrl-C, and takes them along when it is killed", function()
    local sitting <close> = terminal.open { options = { "-n", 3 } }
    assert.equal('[0] "node1"\n[1] "node2"\n[2] "node3"\n', sitting:ask("mpi.hostname()"))
    sitting:type(":on 2 print(6 * 7) while true do end\r")
    sitting:expect("42\n")
    sitting:type("\3")
    assert.matches("interrupted", sitting:reply())
    local processes = sitting:ask(
      "table.concat(world:allgather(io.open('/proc/self/stat'):read('n')), ',')")
    assert(os.execute("kill -KILL " .. sitting.pid))
    assert.is_true(soon_all_are_gone(assert(processes:match('"([%d,]+)"'))))
  end)

  it("works under the launcher with rank 0 elsewhere", function()
    local job = launch.succeed { ranks = 2, env = on("node2", "node3"), stdin = "mpi.hostname()\n" }
    assert.matches('[0] "node2"\n[1] "node3"\n', job.stdout, 1, true)
  end)

  it("says why -n needs rank 0 on this host", function()
    local env = on("node2", "node3")
    env.TMPDIR = "/dev/shm"
    local job = launch.run { options = { "-n", 2 }, env = env, stdin = "1\n" }
    assert.equal(1, job.status)
    assert.matches("rank 0 must run on this host", job.stderr)
  end)
end)
