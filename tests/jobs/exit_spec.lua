local launch = require "tests.support.launch"

-- On one line, so that a script's own lines keep their numbers.
local PRELUDE = "local mpi = require 'mpilua' local world = mpi.world "

local function run(ranks, script)
  return launch.run { ranks = ranks, script = PRELUDE .. script }
end

local function messages(job)
  local lines = {}
  for line in job.stderr:gmatch("mpilua: ([^\n]*)") do lines[#lines + 1] = line end
  return lines
end

describe("an uncaught error", function()
  it("is shown with a traceback, and without a rank when there is only one", function()
    local job = run(nil, "local function f() error 'boom' end\nf()")
    assert.same({ 1, { "job.lua:1: boom" } }, { job.status, messages(job) })
    assert.matches("stack traceback:.*job.lua:1: in local 'f'.*job.lua:2: in main", job.stderr)
  end)

  for _, case in ipairs {
    { "{}", "(error object is a table value)" },
    { "nil", "(error object is a nil value)" },
    { "42", "42" },
    { "'', 0", "(error with an empty message)" },
    { [['a\0b', 0]], [[a\0b]] },
    { "setmetatable({}, { __tostring = function() return 'mine' end })", "mine" },
    { "setmetatable({}, { __tostring = error })", "(error object is a table value)" },
  } do
    it("may be error(" .. case[1] .. ")", function()
      local job = run(nil, "error(" .. case[1] .. ")")
      assert.same({ 1, { case[2] } }, { job.status, messages(job) })
    end)
  end

  it("may be a stack overflow", function()
    local job = run(2, "local function f() return 1 + f() end f()")
    assert.equal(1, job.status)
    assert.matches("stack overflow", job.stderr)
  end)

  it("needs no traceback if the script cannot be loaded", function()
    for _, job in ipairs { run(3, "x = = 1"), launch.run { ranks = 3, args = { "absent.lua" } } } do
      assert.same({ 1, 1 }, { job.status, #messages(job) })
      assert.not_matches("traceback", job.stderr)
    end
  end)

  it("is not one that load catches", function()
    local job = run(nil, [[
      print(load(function() error("from the reader", 0) end))
      print((load("return " .. ("("):rep(300))))]])
    assert.same({ 0, "nil\tfrom the reader\nnil\n" }, { job.status, job.stdout })
  end)

  it("is still shown after one that the parser has caught, under the script's own hook", function()
    local job = run(nil, [[
      local lines = 0
      debug.sethook(function() lines = lines + 1 end, "l")
      assert(not load("return " .. ("("):rep(300) .. "1" .. (")"):rep(300)))
      lines = 0
      error("real, after " .. lines .. " line", 0)]])
    assert.same({ 1, { "real, after 1 line" } }, { job.status, messages(job) })
    assert.matches("bad argument #1 to 'load'", messages(run(nil, "load()"))[1])
  end)

  it("leaves the files of ranks that wait or run Lua complete", function()
    local job = run(7, [[
      local rank = world.rank
      FILE = io.open("log" .. rank, "w"):write("data")
      world:barrier()
      if rank == 1 then error "boom" end
      if rank == 2 then mpi.sleep(100) end
      if rank == 3 then while true do end end
      if rank == 4 then coroutine.wrap(function() while true do end end)() end
      if rank == 5 then while true do mpi.self:barrier() end end
      if rank == 6 then while true do os.execute "sleep 0.05" end end
      world:recv()]])
    assert.same({ 1, { "rank 1: job.lua:4: boom" } }, { job.status, messages(job) })
    for rank = 0, 6 do assert.equal("data", launch.read(job.folder .. "/log" .. rank)) end
  end)

  it("may be a lack of memory", function()
    -- Lua takes this very string for its own error, which bypasses message handlers.
    local job = run(2, "error('not enough memory', 0)")
    assert.same({ 1, 1 }, { job.status, #messages(job) })
    assert.matches("not enough memory", job.stderr)
  end)

  for _, closing in ipairs { "error 'other'", "world:barrier()", "while true do end" } do
    it("is not hidden by a <close> variable that does " .. closing, function()
      local job = run(2, [[
        if world.rank == 0 then world:bcast(1) end
        local _ <close> = setmetatable({}, { __close = function() print "closing" ]] .. closing
        .. " end }) error 'boom'")
      assert.same({ 1, { "rank 1: job.lua:2: boom" } }, { job.status, messages(job) })
      assert.matches("^closing", job.stdout)
    end)
  end

  for _, others in ipairs { "world:barrier()", "team:barrier()", "team:recv(2)", "::a::goto a" } do
    it(("on one rank is all that is said while the others do %q"):format(others), function()
      local job = run(4, [[
        local team <close> = world:dup()
        if world.rank == 2 then
          io.write("last words")
          error "boom"
        end ]] .. others)
      assert.same({ 1, { "rank 2: job.lua:4: boom" } }, { job.status, messages(job) })
      assert.matches("stack traceback", job.stderr)
      assert.matches("^last words", job.stdout)
    end)
  end

  -- 34 ranks need a second level of teams.
  for _, ranks in ipairs { 5, 34 } do
    it(("on all of %d ranks is shown once"):format(ranks), function()
      local job = run(ranks, "world:barrier() error 'boom'")
      assert.same({ 1, 1 }, { job.status, #messages(job) })
      assert.matches("^ranks [%d, -]+: job.lua:1: boom$", messages(job)[1])
      assert.equal(1, launch.count(job.stderr, "stack traceback"))
    end)
  end

  it("on some ranks is shown once", function()
    local job = run(6, "world:barrier() if world.rank % 3 > 0 then error('boom', 0) end")
    assert.same({ "ranks 1-2,4-5: boom" }, messages(job))
  end)

  it("that differs on every rank is shown for the first few", function()
    local job = run(6, "world:barrier() error('boom ' .. world.rank, 0)")
    assert.same({ "rank 0: boom 0", "rank 1: boom 1", "rank 2: boom 2", "rank 3: boom 3",
      "2 more ranks failed with other errors" }, messages(job))
  end)
end)

it("listening for a failure leaves a script's count hook to reach its count", function()
  local job = run(2, [[
    debug.sethook(function() os.exit(0) end, "", 30000000)
    for _ = 1, 1e8 do end
    error "the hook never ran"]])
  assert.equal(0, job.status, job.stderr)
end)

describe("the exit status", function()
  for _, case in ipairs {
    { "os.exit(3)", 3 },
    { "os.exit(7, true)", 7 },
    { "os.exit(false)", 1 },
    { "os.exit(256)", 1 },
    { "os.exit(1 << 32)", 1 },
    { "os.exit(-1)", 255 },
    { "mpi.abort(5)", 5 },
    { "mpi.abort(512)", 1 },
  } do
    it(("is %d after %s on one rank"):format(case[2], case[1]), function()
      local job = run(3, ([[local team <close> = world:dup()
        if world.rank == 1 then %s end team:barrier()]]):format(case[1]))
      assert.same({ case[2], {} }, { job.status, messages(job) })
      assert.equal(case[2], run(nil, case[1]).status)
    end)
  end

  it("is 0 after os.exit(0) on one rank, and the others run on", function()
    local job = run(3, [[
      if world.rank > 0 then os.exit(0, world.rank == 2) end
      mpi.sleep(0.4)
      print "done"]])
    assert.same({ 0, "done\n" }, { job.status, job.stdout })
  end)

  it("is 1 if a rank waits for one that has called os.exit(0)", function()
    local job = run(2, "if world.rank == 1 then os.exit(0) end world:barrier()")
    assert.equal(1, job.status)
    assert.matches("ended", job.stderr)
  end)

  it("does not cut off the rank that prints the usage line", function()
    local job = run(4, [[
      world:barrier()
      if world.rank == 0 then mpi.sleep(0.02) io.stderr:write("usage: job") end
      os.exit(2)]])
    assert.equal(2, job.status)
    assert.matches("usage: job", job.stderr)
  end)

  it("leaves the files of a rank that has ended complete when another fails", function()
    local job = run(2, [[
      if world.rank == 0 then FILE = io.open("out", "w"):write("data") os.exit(0) end
      pcall(world.barrier, world)
      error "boom"]])
    assert.same({ 1, "data" }, { job.status, launch.read(job.folder .. "/out") })
  end)
end)
