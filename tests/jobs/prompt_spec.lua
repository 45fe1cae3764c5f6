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

describe("collectives and deadlocks", function()
  sitting({ options = { "-n", 3 } }, {
    { "a request outlives its statement", "r = world:iallreduce(world.rank, mpi.SUM)\nr:wait()",
      "[0-2] 3\n" },
    { "ranks may start one in different statements",
      ":on 0 r = world:ibcast(7)\n:on 1-2 r = world:ibcast()\nr:wait()", "[0-2] 7\n" },
    { "a deadlock fails only its statement", "world:recv((world.rank + 1) % 3)\nworld:bcast(1)",
      like = ".*deadlock.*rank 2: waiting in recv at %S+ for rank 0\n.*%[0%-2%] 1\n" },
  })
end)

describe("an error whose message has no place", function()
  sitting({ options = { "-n", 1 }, files = { ["bare.lua"] = "\nerror('no data', 0)" } }, {
    { "gets its file and line", ":load bare.lua", "[0] error: no data\n    in bare.lua:2\n" },
  })
end)

describe(":save to a pipe", function()
  it("writes the script without reading first", function()
    local job = launch.succeed { options = { "-n", 2 }, stdin = "x = 1\n:save /dev/stdout\n" }
    assert.matches("\nx = 1\n", job.stdout)
    assert.matches("saved 1 statement", job.stdout)
  end)
end)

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
    { "stay in _", "world.rank // 2, 7\nx = 1\nerror 'no'\n_",
      like = ".*no\n%[0%-1%] 0\n%[2%-3%] 1\n" },
    { "stay in _ after a NaN", "0 / 0\n1\n_", "[0-3] nan\n[0-3] 1\n[0-3] 1\n" },
    { "leave the user's _ alone", "_ = 1\n2\n_", "[0-3] 2\n[0-3] 1\n" },
    { "go into _ again once it is nil", "_ = nil\n3\n_", "[0-3] 3\n[0-3] 3\n" },
    { "may use ops and lab", "world:allreduce('x', ops.concat), lab == require 'mpilua.lab'",
      '[0-3] "xxxx"\ttrue\n' },
    { "come with warnings", ":on 1 warn 'careful'", "Lua warning: careful\n" },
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
    ["stats.lua"] = "M = {}\n-- Halves it.\nfunction M.half(x)\n  return x / 2\nend\nreturn M",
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
    { ":check and :verify miss a comma",
      "function add(a, b) return a + b end\n:check add {1, 2}\n:check mpi.SUM samples\n"
        .. ":check function(a) return a end {1}\n:verify ops.topk(2) { data = {} }",
      like = ("error: a comma is missing after the operator; usage: [^\n]*\n"):rep(4) },
    { ":check hints at a comma before options", ":check add {1, 2}, {}",
      like = ".*error: .*\nhint: perhaps a comma is missing[^\n]*\n" },
    { ":check takes an operator made from a table",
      "function first(list) return list[1] end\n:check first { add }, { 1, 2 }",
      like = "associative: yes.*" },
    { ":verify reports once", ":verify math.max, { data = { -1, -2 }, "
        .. "of = function(run) return math.max(0, table.unpack(run)) end, "
        .. "expect = function(items) return math.max(table.unpack(items)) end }",
      like = "right answer: no\n.*got = 0\n.*" },
    { ":help shows a typed function, whatever came later",
      "function sum(a)\n  return a\nend\nfunction other(a)\n  return a\nend\n:help sum",
      "sum is defined at the prompt\nfunction sum(a)\n  return a\nend\n" },
    { ":help shows a function of a file", "stats = require 'stats'\n:help stats.half",
      "stats.half is defined at ./stats.lua:3\n-- Halves it.\n"
        .. "function M.half(x)\n  return x / 2\nend\n" },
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

describe(":reload", function()
  local function write(text)
    return (":on 0 io.open('m.lua', 'w'):write(%q):close()\n"):format(text)
  end
  local function version(number)
    return write(("local M = { count = 0, only_%d = true } M.__index = M "
      .. "local function bump() M.count = M.count + %d end "
      .. "function M.run() bump() return M.count end return M"):format(number, number))
  end
  sitting({ options = { "-n", 3 } }, {
    { "updates the table that variables and objects hold",
      version(1) .. "m = require 'm'; object = setmetatable({}, m)\n" .. version(2)
        .. ":reload m\nobject.run(), m.count, m.only_1, m == require 'm', m.__index == m",
      like = ".*\n%[0%-2%] 2\t2\tnil\ttrue\ttrue\n" },
    { "keeps a module that no longer loads",
      write("error 'broken'") .. ":reload m\nm == require 'm'",
      like = ".*m.lua:1: broken.*\n%[0%-2%] true\n" },
    { "replaces a module that is a function", "package.loaded.m = nil\n"
        .. write("return function() return 1 end") .. "f = require 'm'\n"
        .. write("return function() return 2 end") .. ":reload m\nf()", like = ".*\n%[0%-2%] 2\n" },
    { "names a missing module", ":reload absent", like = "%[0%-2%] error: module 'absent' not.*" },
    { "needs a module of the user's", ":reload\n:reload mpilua.ops",
      "error: usage: :reload MODULE\nerror: mpilua.ops is built in\n" },
  })
end)

describe(":edit", function()
  local ODD = "-it's $(odd).lua"
  sitting({
    program = { "env", "EDITOR=sh editor.sh", launch.binary },
    options = { "-n", 2 },
    files = {
      ["editor.sh"] = [[! grep -q refuse "$1" &&
        sed -i 's/10/20/; s/oops oops/30/; s/^end/return 4 &/' "$1"]],
      [ODD] = "function g() return 10 end",
      ["bad.lua"] = "return oops oops",
      ["m.lua"] = "return { f = function() return 10 end }",
    },
  }, {
    { "changes a typed function", "function f()\n  return 10 end\n1\n:edit f\nf()",
      "[0-1] 1\n[0-1] 20\n" },
    { "changes the last statement", ":on 1 10\n:help quit\n:edit", like = ".*\n%[1%] 20\n" },
    { "mends a statement that did not compile", "return oops oops\n:edit",
      like = "error: [^\n]*\n%[0%-1%] 30\n" },
    { "mends a file that did not load", ":load bad.lua\n:edit",
      like = "error: [^\n]*\n%[0%-1%] 30\n" },
    { "opens a file of any name", ":edit " .. ODD .. "\ng()", "[0-1] 20\n" },
    { "reloads the module of a function", "m = require 'm'\n:edit m.f\nm.f()", "[0-1] 20\n" },
    { "starts a new function", ":edit fresh\nfresh()", "[0-1] 4\n" },
    { "runs nothing if the editor fails", "'refuse'\n:edit",
      like = '[^\n]*\nerror: the editor [^\n]* failed[^\n]*\n' },
    { "needs a source", ":edit print", "error: the function print has no source\n" },
  })
end)

describe(":save", function()
  it("writes a script that ends in the same state, under a launcher", function()
    local folder = launch.folder {
      ["first.lua"] = "log = { ... }",
      ["part.lua"] = "local add = 'local'\nif log then return log[1] end\nerror 'past the return'",
    }
    local lines = {
      "function add(x) log[#log + 1] = tostring(x) return #log end",
      "add(early .. utf.char(65))", "add 'twice'", "add(_ * 10)", "error 'failed'", "no Lua",
      "local add = nil -- return", "x = add", "(x)('parenthesis')", ":load part.lua", "add(_)",
      ":on 0,2-3 add [[\nlong\n string]]", ":time add(world:scan(1, mpi.SUM)) + 1 -- comment",
      "::again:: add 'label'", "::again:: add 'label'", "_ = 'own'", "1, add 'list'", "add(_)",
      ":check mpi.SUM, { add and 1 }", "world:print(table.concat(log, '|'))", ":save job.lua",
    }
    local typed = launch.succeed { cwd = folder, stdin = table.concat(lines, "\n"), options = {
      "-n", 4, "-i", "-e", 'early = "\\\\"\n', "-l", "utf=utf8", "first.lua", "a \"b\"" } }
    local saved = launch.succeed { cwd = folder, ranks = 4, args = { "job.lua" } }.stdout
    assert.matches('a "b"|\\A|twice|30|parenthesis|a "b"|2|label|label|list|own\n', saved, 1, true)
    assert.matches("> " .. saved .. "> saved 17 statements in job.lua\n", typed.stdout, 1, true)
  end)

  it("replaces only its own files, and reports one that it cannot write", function()
    local job = launch.succeed { files = { ["mine.lua"] = "precious" },
      stdin = ":save mine.lua\n:save job.lua\nx = 1\n:save job.lua\n:save no/job.lua\n:save" }
    assert.equal("precious", launch.read(job.folder .. "/mine.lua"))
    assert.matches("\nx = 1\n$", launch.read(job.folder .. "/job.lua"))
    assert.matches("^error: mine.lua exists.-\nerror: cannot write no/.-\nerror: usage", job.stderr)
    assert.is_nil(io.open(job.folder .. "/job.lua~"))
  end)

  it("keeps a script that was edited since it was saved", function()
    local job = launch.succeed { stdin = [[
      :save job.lua
      io.open("job.lua", "a"):write("edited = true"):close()
      :save job.lua
    ]] }
    assert.matches("what it held is now in job.lua~", job.stdout)
    assert.matches("\nedited = true$", launch.read(job.folder .. "/job.lua~"))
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

  it("leaves the names ops and lab to a script that has set them", function()
    local job = { options = { "-i", "-e", "ops = 7" }, stdin = "ops" }
    assert.matches("> [0] 7\n", transcript(job), 1, true)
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

  it("goes on when some other child of the front end ends", function()
    local job = launch.shell("(echo 1; sleep 1.5; echo 2) | { sleep 1 & exec "
      .. launch.command { options = { "-n", 2 } } .. "; }")
    assert.same({ 0, "" }, { job.status, job.stderr })
    assert.matches("[0-1] 2", job.stdout, 1, true)
  end)

  it("keeps the job's status where SIGCHLD is ignored", function()
    assert.equal(7, launch.run { program = { "env", "--ignore-signal=CHLD", launch.binary },
      options = { "-n", 2 }, stdin = "os.exit(7)" }.status)
  end)

  for _, redirection in ipairs { "<&-", "0>&1" } do
    it("ends at once with an input that cannot be read, " .. redirection, function()
      for _, options in ipairs { { "-i" }, { "-i", "-n", 2 } } do
        local job = launch.shell(("{ %s %s; echo status $?; } | cat")
          :format(launch.command { options = options }, redirection))
        assert.matches("^mpilua .*\n> \nstatus 0\n$", job.stdout)
      end
    end)
  end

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
