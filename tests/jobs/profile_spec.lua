local json = require "dkjson"
local launch = require "tests.support.launch"

local SCRIPT = [[local mpi = require "mpilua" local world = mpi.world
  world:barrier() if world.rank == 2 then mpi.sleep(0.5) end
  world:bcast(world.rank)
  for _ = 1, 10 do world:allreduce(1, mpi.SUM) end
  if world.rank == 1 then mpi.sleep(0.2) world:send(("x"):rep(2000000), 0) end
  if world.rank == 0 then world:recv(1) end
  world:reduce(1, function(a) mpi.sleep(0.05) return a end)
  pcall(world.bcast, world, 1, world.rank)
  if world.rank == 0 then os.exit(0) end
]]

local function seconds(cell)
  local number, unit = cell:match("^([%d.]+)(%a*)$")
  return number * ({ [""] = 0, ns = 1e-9, us = 1e-6, ms = 1e-3, s = 1 })[unit]
end

local function parse_profile(text)
  local rows = {}
  for line in text:gmatch("\n(job.lua:[^\n]*)") do
    local cells = {}
    for cell in line:gsub("rank ", ""):gmatch("%S+") do cells[#cells + 1] = cell end
    rows[#rows + 1] = { call = cells[2], ranks = tonumber(cells[3]), calls = tonumber(cells[4]),
      sent = cells[5], time = seconds(cells[6]), least = seconds(cells[7]),
      mean = seconds(cells[8]), most = seconds(cells[9]), operators = seconds(cells[10]),
      awaited = cells[11] }
    rows[cells[1] .. " " .. cells[2]] = rows[#rows]
  end
  return rows
end

local function read_trace(job, name)
  local text = launch.read(job.folder .. "/" .. name)
  assert(utf8.len(text), "not UTF-8")
  local trace, stop, complaint = json.decode(text)
  assert.equal("\n", text:sub(stop), complaint)
  return trace.traceEvents
end

it("--profile has a row for a nonblocking collective, and one for its wait", function()
  local rows = parse_profile(launch.succeed { ranks = 3, options = { "--profile" }, script = [[
    local mpi = require "mpilua" if mpi.world.rank == 2 then mpi.sleep(0.2) end
    local request = mpi.world:iallreduce(1, mpi.SUM)
    request:wait()]] }.stderr)
  assert.equal(3, rows["job.lua:2 iallreduce"].ranks)
  assert.is_true(rows["job.lua:3 wait"].most > 0)
end)

describe("--profile with --trace", function()
  local job, rows
  lazy_setup(function()
    job = launch.succeed { ranks = 3, script = SCRIPT, options = { "--profile", "--trace=t.json" } }
    rows = parse_profile(job.stderr)
  end)

  it("prints one table, with a row for each call site, costliest first", function()
    assert.equal(1, launch.count(job.stderr, "mpilua: profile of 3 ranks"))
    assert.same({ "", 7 }, { job.stdout, #rows })
    for i = 2, #rows do
      assert.is_true(rows[i - 1].time * rows[i - 1].ranks * 1.02 >= rows[i].time * rows[i].ranks)
    end
  end)

  it("counts ranks, calls and bytes, also of calls that fail", function()
    local loop, send = rows["job.lua:4 allreduce"], rows["job.lua:5 send"]
    assert.same({ 3, 30 }, { loop.ranks, loop.calls })
    assert.same({ 1, 1, "2MB" }, { send.ranks, send.calls, send.sent })
    assert.equal(3, rows["job.lua:8 bcast"].calls)
  end)

  it("names the rank that the others wait for", function()
    local bcast = rows["job.lua:3 bcast"]
    assert.is_true(bcast.least < bcast.mean and bcast.mean < bcast.most)
    assert.equal("2", bcast.awaited)
    assert.equal("1", rows["job.lua:6 recv"].awaited)
  end)

  it("tells time in operators from the rest", function()
    assert.is_true(rows["job.lua:7 reduce"].operators >= 0.099 / 3)
    assert.equal(0, rows["job.lua:3 bcast"].operators)
  end)

  it("writes a named track for each rank, with its calls in order", function()
    local names, calls, clock = {}, {}, {}
    for _, event in ipairs(read_trace(job, "t.json")) do
      if event.name == "thread_name" then names[event.tid] = event.args.name end
      if event.ph == "X" then
        assert.is_true(event.ts >= (clock[event.tid] or 0) - 0.002)
        clock[event.tid] = event.ts + event.dur
        calls[event.tid] = (calls[event.tid] or "") .. event.args.site:match("%d+$")
      end
    end
    assert.same({ "rank 0", "rank 1", "rank 2" }, names)
    local start = "23" .. ("4"):rep(10)
    assert.same({ start .. "678", start .. "578", start .. "78" }, calls)
  end)
end)

describe("--profile", function()
  it("keeps many sites apart, and merges those that ranks meet in different orders", function()
    local job = launch.succeed { ranks = 2, options = { "--profile" }, script = [[
      local mpi = require "mpilua"
      for i = 1, 100 do
        local line = mpi.world.rank == 0 and i or 101 - i
        load(("\n"):rep(line) .. "(...):barrier()", "@job.lua")(mpi.self)
      end]] }
    local rows = parse_profile(job.stderr)
    assert.equal(100, #rows)
    for _, row in ipairs(rows) do assert.same({ 2, 2 }, { row.ranks, row.calls }) end
  end)

  it("counts a method written in Lua once, under its own name", function()
    local job = launch.succeed { ranks = 3, options = { "--profile" }, script = [[
      local mpi = require "mpilua" local world = mpi.world
      for _ = 1, 2 do world:sort { "b", "a" } end
      world:sort(mpi.zeros("int8", 5))
      world:map(function(n) world:range(n) mpi.self:sort { n } end, { 1, 2, 3, 4 })
      world:reduce_by_key({ a = 1 }, mpi.SUM)
      world:save_npy("a.npy", mpi.zeros("int8", 1)) world:load_npy("a.npy")
      world:cart { 0 } world:exact_sum(1) world:write("a.txt", "")
      print(select(2, pcall(function() world:range(-1) end)))]] }
    local calls = {}
    for key, row in pairs(parse_profile(job.stderr)) do
      if type(key) == "string" then calls[key:match("%d.*")] = row.calls end
    end
    assert.same({ ["2 sort"] = 6, ["3 sort"] = 3, ["4 map"] = 3, ["4 sort"] = 4,
      ["5 reduce_by_key"] = 3, ["6 save_npy"] = 3, ["6 load_npy"] = 3, ["7 cart"] = 3,
      ["7 exact_sum"] = 3, ["7 write"] = 3 }, calls)
    assert.matches("^job.lua:8: range failed", job.stdout)
  end)

  it("copes with a script that makes no call", function()
    local job = launch.succeed { options = { "--profile" }, script = "" }
    assert.matches("^mpilua: profile of 1 rank over [^\n]*, 0%% of it[^\n]*\n$", job.stderr)
  end)
end)

describe("--trace", function()
  local function trace(path, script, files)
    return launch.run { ranks = 2, options = { "--trace", path }, files = files,
      script = "local world = require('mpilua').world " .. script }
  end

  it("writes valid JSON whatever a script's name holds", function()
    local job = trace("t.json", [[load("(...):barrier()", '@é"\\\t\xff\xc3.lua')(world)]])
    local events = read_trace(job, "t.json")
    assert.equal('é"\\???.lua:1', events[#events].args.site)
  end)

  it("writes tracks of several pieces", function()
    local job = trace("t.json", "for _ = 1, 9000 do require('mpilua').self:barrier() end")
    assert.equal(18000, launch.count(launch.read(job.folder .. "/t.json"), '"barrier"'))
  end)

  it("replaces an earlier trace, and no other file", function()
    local earlier = launch.read(trace("t.json", "world:barrier()").folder .. "/t.json")
    assert.equal(5, #read_trace(trace("t.json", "", { ["t.json"] = earlier }), "t.json"))
    local job = trace("mine.lua", "print 'ran'", { ["mine.lua"] = "precious" })
    assert.same({ 2, "" }, { job.status, job.stdout })
    assert.equal("precious", launch.read(job.folder .. "/mine.lua"))
  end)

  it("fails before the script if the file cannot be made", function()
    local job = trace("absent/t.json", "print 'ran'")
    assert.same({ 2, "" }, { job.status, job.stdout })
    assert.matches("absent/t.json: No such file", job.stderr)
  end)

  it("fails the job if the disk is full", function()
    local job = trace("/dev/full", "world:barrier()")
    assert.equal(1, job.status)
    assert.matches("No space left", job.stderr)
  end)
end)
