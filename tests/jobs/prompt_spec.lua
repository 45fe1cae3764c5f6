-- What the prompt says, with piped input. prompt_terminal_spec.lua has what needs a terminal.
local launch = require "tests.support.launch"

-- Both streams in the order that a user would see them, without the greeting.
local function transcript(job)
  job.options = job.options or { "-n", 4 }
  local result = launch.shell(launch.command(job) .. " 2>&1",
    { stdin = job.stdin, cwd = launch.folder(job.files) })
  assert.equal(0, result.status, result.stdout)
  return (result.stdout:gsub("^mpilua .-\n", ""))
end

-- Runs all the examples in one sitting, each as a test of its own: { name, input, the exact reply }
-- or, with `like`, a pattern for it. An example may rely on those before it.
local function sitting(job, examples)
  local replies = {}
  lazy_setup(function()
    local lines = {}
    for i, example in ipairs(examples) do lines[i] = example[2] .. "\n:on 0 print '~~'\n" end
    job.stdin = table.concat(lines)
    for reply in transcript(job):gmatch("(.-)~~\n") do
      replies[#replies + 1] = reply:gsub("%f[^\n\0]>[> ]* ", "")
    end
  end)
  for i, example in ipairs(examples) do
    it(example[1], function()
      if example.like then
        assert.matches("^" .. example.like .. "$", replies[i])
      else
        assert.equal(example[3], replies[i])
      end
    end)
  end
end

describe("results", function()
  sitting({}, {
    { "fold when equal", "world:allreduce(world.rank, mpi.SUM)", "[0-3] 6\n" },
    { "fold by value", "world.rank % 2 == 0", "[0,2] true\n[1,3] false\n" },
    { "mix runs and single ranks", "world.rank == 2", "[0-1,3] false\n[2] true\n" },
    { "show nil", "world:gather(world.rank)", "[0] {0, 1, 2, 3}\n[1-3] nil\n" },
    { "may be several", "1, nil, 'x'", '[0-3] 1\tnil\t"x"\n' },
    { "may be none", "x = 1\nworld:barrier()\n\n-- a comment", "" },
    { "come from return too", "do return x end", "[0-3] 1\n" },
    { "tell types apart", "({ 1, 1.0, '1', 1 })[world.rank + 1]", '[0,3] 1\n[1] 1.0\n[2] "1"\n' },
    { "have sorted keys", "{ b = 1, a = { true }, 5 }", "[0-3] {5, a = {true}, b = 1}\n" },
    { "have no addresses", "print, coroutine.create(print)", "[0-3] <C function>\t<thread>\n" },
    { "fold NaNs of either sign", "world.rank < 2 and 0 / 0 or -(0 / 0)", "[0-3] nan\n" },
    { "fold cycles", "a, b = {}, {}; a.x, a.y, b.x, b.y = a, b, a, b; return a",
      like = "%[0%-3%][^[]*" },
    { "are abridged, and still fold only if equal",
      "t = {}; for i = 1, 1e4 do t[i] = i end; t[5000] = world.rank // 2; return t",
      like = "%[0%-1%] {[^[]* 9960 more,%s*}\n%[2%-3%] {[^[]* 9960 more,%s*}\n" },
    { "of arrays likewise", "v = mpi.zeros('int32', 9999); v[5000] = world.rank // 3; return v",
      like = "%[0%-2%] .*int32.*\n%[3%] .*int32.*\n" },
    { "follow the output of every rank", "print 'out' return 1", ("out\n"):rep(4) .. "[0-3] 1\n" },
    { "start on a new line", ":on 3 io.write('no end') and 1", "no end\n[3] 1\n" },
    { "survive the loss of the globals", "type, pairs, table, string, tostring, load = 1\n{ type }",
      "[0-3] {1}\n" },
  })
end)

describe("input", function()
  sitting({}, {
    { "continues a statement", "function f(a)\n  return a * 2\nend\nf(21)", "[0-3] 42\n" },
    { "continues an expression", "1 +\n2\n{\n1,\n}", "[0-3] 3\n[0-3] {1}\n" },
    { "continues a long string", "[[a\n:b]]", '[0-3] "a\\n:b"\n' },
    { "does not continue a short string", "'a", like = "error: stdin:1: unfinished string.-\n" },
    { "may end in CRLF", ":on 0 1\r", "[0] 1\n" },
    { "may start with a label", "::top:: return 1", "[0-3] 1\n" },
    { "may be long", "#'" .. ("x"):rep(200000) .. "'", "[0-3] 200000\n" },
    { "gets a hint on local", "local y = 1\ny", like = "hint: a local .-\n%[0%-3%] nil\n" },
    { "gets no hint otherwise", "locale = 1; do local y end", "" },
    { "is blamed as an expression", "1 + + 2", "error: stdin:1: unexpected symbol near '+'\n" },
    { "is blamed as a statement", "for i = 1 do end", "error: stdin:1: ',' expected near 'do'\n" },
    { "is not there for io.read", "io.read()", "[0-3] nil\n" },
  })
end)

describe("a failure", function()
  sitting({}, {
    { "on all ranks is one line", "kept = world.rank; error 'no'", "[0-3] error: stdin:1: no\n" },
    { "on one rank releases the rest", "if world.rank == 2 then error 'no' end world:barrier()",
      "[2] error: stdin:1: no\n" },
    { "releases receivers", "if world.rank == 3 then error 'no' end world:recv(3)",
      "[3] error: stdin:1: no\n" },
    { "may be any value", ":on 1 error { code = 7, print }",
      "[1] error: {<C function>, code = 7}\n" },
    { "may be nil", ":on 1 error()", "[1] error: nil\n" },
    { "names its callers", "function g()\n error 'deep'\nend\n:on 0 g()",
      "[0] error: stdin:2: deep\n    in stdin:2, called from stdin:1\n" },
    { "of the stack is short", "function h() return 1 + h() end\nh()",
      like = "%[0%-3%] error: stdin:1: stack overflow[^\n]*\n" },
    { "of a mismatch names both calls",
      "if world.rank == 3 then world:barrier() else world:bcast(1) end",
      like = "%[0%-3%] error: [^\n]*bcast[^\n]*barrier[^\n]*\n" },
    { "of a collective that some skip", ":on 0-1 world:allreduce(1, mpi.SUM)",
      like = "%[[01-]+%] error: stdin:1: [^\n]*allreduce[^\n]*\n" },
    { "of a receive that nobody serves", ":on 1 world:recv(0)",
      like = "%[1%] error: stdin:1: [^\n]*recv[^\n]*\n" },
    { "in an operator", "world:allreduce(1, function() error 'bad op' end)",
      like = "%[0%-3%] error: [^\n]*bad op\n" },
    { "leaves the state and the world", "world:allgather(kept)", "[0-3] {0, 1, 2, 3}\n" },
    { "drops no message of an earlier statement",
      ":on 0 world:send('hi', 1)\nerror 'no'\n:on 1 (world:recv(0))",
      '[0-3] error: stdin:1: no\n[1] "hi"\n' },
  })
end)

describe("the command", function()
  sitting({ files = {
    ["my op.lua"] = "\u{FEFF}#!/usr/bin/env mpilua\nloads = (loads or 0) + 1\nreturn loads",
    ["bad.lua"] = "\nfunction f(",
    ["fails.lua"] = "\n\nif world.rank == 1 then error 'no' end",
  } }, {
    { ":load needs a file", ":load", "error: usage: :load FILE\n" },
    { ":load runs a file, and again", ":load my op.lua\n:load", "[0-3] 1\n[0-3] 2\n" },
    { ":load takes quotes", ':load "my op.lua"', "[0-3] 3\n" },
    { ":load names a missing file", ":load no.lua", like = "error: cannot open no.lua: .-\n" },
    { ":load refuses a folder", ":load .", like = "error: cannot read %.: .-\n" },
    { ":load does not continue a file", ":load bad.lua", like = "error: bad.lua:2: .-\n" },
    { ":load names the failing line", ":load fails.lua", "[1] error: fails.lua:3: no\n" },
    { ":on picks ranks", ":on 0, 2-3 world.rank > 0", "[0] false\n[2-3] true\n" },
    { ":on continues", ":on 1 for i = 1, 2 do\nprint(i)\nend", "1\n2\n" },
    { ":on checks the ranks", ":on 2-4 x", "error: there is no rank 4; the last is 3\n" },
    { ":on checks their form", ":on 3-1 x\n:on x y", like = ("error: '.-' is no set.-\n"):rep(2) },
    { ":on needs a statement", ":on 1\n:on", ("error: usage: :on RANKS statement\n"):rep(2) },
    { ":time names the slowest rank", ":time mpi.sleep(world.rank == 2 and 0.5 or 0) return 1",
      like = "%[0%-3%] 1\ntime: [%d.]+ m?s on rank 2, the slowest; .- the fastest\n" },
    { ":time goes with :on", ":time :on 1 x = 1", like = "time: [%d.e-]+ [mu]?s\n" },
    { ":check reports once", ":check function(a, b) return a - b end, { 1, 2, 3 }",
      like = "associative: no\n[^[]*commutative: no\n[^[]*" },
    { ":check needs arguments", ":check", like = "error: usage: :check op, samples.-\n" },
    { ":check reports bad arguments", ":check 1, 2", like = "%[0%] error: lab.check: .-\n" },
    { ":tree may use collectives", ":tree mpi.SUM, world:allgather(111 * world.rank)",
      like = ".*666.*" },
    { ":help lists the commands", ":help", like = ".*:load.*:on.*:time.*:check.*:tree.*" },
    { ":help explains a method", ":help world:bcast", like = "comm:bcast%(value, root%)\n.*out.*" },
    { ":help explains an operator", ":help ops.topk", like = "ops.topk%(k, less%)\n  %S.*" },
    { ":help lists a module", ":help lab", like = "lab\n.*check, simulate.*" },
    { ":help suggests", ":help gath", like = "There is no help on 'gath'.*comm:allgather.*" },
    { "that is unknown", ":frob", "error: there is no command :frob; try :help\n" },
  })

  it(":help knows everything that the modules export", function()
    local text = transcript { options = {}, stdin = [[
      for _, name in ipairs { "mpi", "ops", "lab" } do
        for key in pairs(require(name == "mpi" and "mpilua" or "mpilua." .. name)) do
          print(":help " .. name .. "." .. key)
        end
      end
    ]] }
    local requests = {}
    for request in text:gmatch(":help [%w_.]+\n") do requests[#requests + 1] = request end
    assert.is_true(#requests > 40)
    local answers = transcript { options = {}, stdin = table.concat(requests) }
    assert.is_nil(answers:match("There is no help[^\n]*"))
  end)
end)

describe("the prompt", function()
  it("is the same under a launcher, with -n and alone", function()
    local input = "print 'out'\nfor i = 1, 2 do\nend\nerror 'no'\nworld.rank"
    local expected = "> %s> >> > [%s] error: stdin:1: no\n> %s> \n"
    local three = expected:format(("out\n"):rep(3), "0-2", "[0] 0\n[1] 1\n[2] 2\n")
    local one = expected:format("out\n", "0", "[0] 0\n")
    assert.equal(three, transcript { options = { "-n", 3 }, stdin = input })
    assert.equal(one, transcript { options = {}, stdin = input })
    local launched = launch.succeed { ranks = 3, stdin = "world.rank < 2\nerror 'no'\n" }
    -- Open MPI holds the second prompt back, and puts it before the next line of either stream.
    assert.matches("\n> %[0%-1%] true\n%[2%] false\n> [> ]*\n$", launched.stdout)
    assert.matches("^[> ]*%[0%-2%] error: stdin:1: no\n$", launched.stderr)
  end)

  it("keeps results behind output, statement after statement", function()
    local text = transcript { options = { "-n", 5 },
      stdin = ("print(('x'):rep(999)); io.stderr:write('e\\n') return 1\n"):rep(60) }
    local count = 0
    for output in text:gmatch("> (.-)%[0%-4%] 1\n") do
      assert.equal(5 * 1002, #output)
      count = count + 1
    end
    assert.equal(60, count)
  end)

  it("follows a script with -i, and keeps its globals", function()
    local files = { ["job.lua"] = "answer = ... + require('mpilua').world.rank" }
    assert.matches("> [0] 40\n[1] 41\n", transcript {
      options = { "-n", 2, "-i", "job.lua", 40 }, files = files, stdin = "answer" }, 1, true)
  end)

  it("reports a statement that the input cuts short", function()
    assert.matches("error: stdin:1: 'end' expected", transcript { options = {}, stdin = "do\n" })
  end)

  it("ends at :quit", function()
    assert.equal("> ", transcript { stdin = ":quit\n1\n" })
  end)

  it("ends with the status of os.exit", function()
    for input, status in pairs { ["os.exit(0, true)"] = 0, [":on 1 os.exit(7)"] = 7 } do
      assert.equal(status, launch.run { options = { "-n", 2 }, stdin = input }.status)
    end
  end)

  it("ends, and says why, if a rank leaves", function()
    local job = launch.run { options = { "-n", 3 }, stdin = ":on 1 os.exit(0)\n1\n" }
    assert.equal(1, job.status)
    assert.matches("the prompt cannot go on: .*rank 1", job.stderr)
  end)

  it("is not waiting, as --timeout sees it, while it is idle", function()
    local job = launch.shell("(echo 1; sleep 3; echo 2) | "
      .. launch.command { options = { "-n", 2, "--timeout", 1.5, "-i", "-e", "" } })
    assert.same({ 0, "" }, { job.status, job.stderr })
    assert.matches("[0-1] 2", job.stdout, 1, true)
  end)

  it("copes with a TMPDIR that is too long for a socket", function()
    local name = ("d"):rep(120)
    local folder = launch.folder { [name .. "/file"] = "" } .. "/" .. name
    local job = launch.succeed { options = { "-n", 2 }, env = { TMPDIR = folder }, stdin = "1" }
    assert.matches("[0-1] 1", job.stdout, 1, true)
  end)
end)

describe("-n without a prompt", function()
  it("runs the job with its arguments, input and exit status", function()
    local job = launch.run { options = { "-n", 3 }, args = { "a b", "-n" }, stdin = "typed\n",
      script = [[
        local world = require("mpilua").world
        if world.rank == 0 then print(world.size, io.read(), ...) end
        world:barrier()
        os.exit(5)
      ]] }
    assert.same({ 5, "3\ttyped\ta b\t-n\n" }, { job.status, job.stdout })
  end)
end)
