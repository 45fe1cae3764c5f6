local launch = require "tests.support.launch"

local function output(job) return launch.succeed(job).stdout end

describe("the command line", function()
  it("passes arguments in arg and ..., as stock Lua does", function()
    local job = {
      script = [[print(arg[-1], arg[0], #arg, select("#", ...), ...)]],
      options = { "-W" },
      args = { "a b", "", "-n", "--help" },
    }
    assert.equal("-W\tjob.lua\t4\t4\ta b\t\t-n\t--help\n", output(job))
    job.stock_lua = true
    assert.equal("-W\tjob.lua\t4\t4\ta b\t\t-n\t--help\n", output(job))
  end)

  it("runs LUA_INIT, then -e and -l in order, then the script", function()
    assert.equal("init e1 module e2 module alias script", output {
      env = { LUA_INIT = "io.write 'init '" },
      files = { ["m.lua"] = "io.write 'module ' return 'module '" },
      options = { "-e", "io.write 'e1 '", "-lm", "-eio.write('e2 ', m)", "-l", "alias=string" },
      script = "io.write(alias == string and 'alias ', 'script')",
    })
  end)

  it("prefers LUA_INIT_5_4, which may name a file", function()
    assert.equal("file\n", output {
      env = { LUA_INIT = "x = 'plain'", LUA_INIT_5_4 = "@init.lua" },
      files = { ["init.lua"] = "x = 'file'" },
      script = "print(x)",
    })
  end)

  it("follows LUA_PATH, and with -E ignores the environment", function()
    local job = {
      env = { LUA_INIT = "x = 1", LUA_PATH = "deep/?.lua" },
      files = { ["deep/m.lua"] = "return 2" },
      script = "print(x, (pcall(require, 'm')), type(require 'mpilua'))",
    }
    assert.equal("1\ttrue\ttable\n", output(job))
    job.options = { "-E" }
    assert.equal("nil\tfalse\ttable\n", output(job))
  end)

  it("turns warnings on with -W", function()
    assert.equal("", launch.succeed { script = "warn 'careful'" }.stderr)
    local job = launch.succeed { ranks = 2, options = { "-W" }, script = "warn('care', 'ful')" }
    assert.equal(2, launch.count(job.stderr, "careful"))
  end)

  it("takes what follows -- for the script", function()
    assert.equal("-x.lua\n", output {
      files = { ["-x.lua"] = "print(arg[0])" },
      options = { "--", "-x.lua" },
    })
  end)

  it("gives rank 0's input to all ranks with -", function()
    assert.equal(("2\tx\n"):rep(3), output {
      ranks = 3,
      options = { "-", "x" },
      stdin = "#!/usr/bin/env mpilua\nprint(debug.getinfo(1).currentline, ...)",
    })
  end)

  it("reads a script of several pieces from the input", function()
    for _, size in ipairs { 65536, 200000 } do
      local ending = "\nprint 'end'"
      local script = (" "):rep(size - #ending) .. ending
      assert.equal("end\n", output { options = { "-" }, stdin = script })
    end
  end)

  it("runs from a #! line", function()
    local folder = launch.folder { tool = "#!/usr/bin/env mpilua\nprint(...)" }
    local job = launch.shell("chmod +x tool && ./tool works", {
      cwd = folder,
      env = { PATH = launch.build .. ":" .. os.getenv("PATH") },
    })
    assert.equal("works\n", job.stdout)
  end)

  it("sets mpi and world under -e, and not for a script", function()
    local check = "print(mpi == require 'mpilua', world and world.size)"
    assert.equal(("true\t2\n"):rep(2), output { ranks = 2, options = { "-e", check } })
    assert.equal("false\tnil\n", output { script = check })
  end)

  it("loads C modules", function()
    assert.equal(("directory\t3\n"):rep(2), output {
      ranks = 2,
      script = [[print(require("lfs").attributes(".", "mode"), require("lpeg").P"ab":match "abc")]],
    })
  end)

  it("keeps os.execute's results", function()
    local script = [[
      print(os.execute())
      for _, command in ipairs { "true", "exit 3", "kill -TERM $$", "no-such-program 2>&-" } do
        print(os.execute(command))
      end]]
    assert.equal(output { script = script, stock_lua = true }, output { script = script })
  end)

  it("keeps what coroutine.resume and coroutine.wrap give and raise", function()
    local script = [[
      local function closing(raised)
        local _ <close> = setmetatable({}, { __close = function() print(1) error(raised) end })
        error "first"
      end
      local twice = coroutine.wrap(function(...) return coroutine.yield(nil, ...) end)
      for _, f in ipairs { twice, twice, twice, coroutine.wrap(closing), coroutine.wrap(error),
        coroutine.resume, coroutine.wrap } do
        print(pcall(function() return select("#", f("a", nil)), 1 end))
      end
      print(pcall(coroutine.wrap(closing), 7))
      twice = coroutine.wrap(function() return pcall(twice) end)
      print(twice())
      print(coroutine.resume(coroutine.running()))]]
    assert.equal(output { script = script, stock_lua = true }, output { script = script })
  end)

  it("shows the version and the help once", function()
    assert.matches("^mpilua %d+%.%d+%.%d+ %(Lua 5%.4%.%d+, [^\n]*MPI[^\n]*%)\n$",
      output { ranks = 3, options = { "-v" } })
    local help = output { ranks = 3, options = { "--help" } }
    assert.equal(1, launch.count(help, "usage:"))
    assert.equal(help, output { options = { "-h" } })
  end)

  for _, case in ipairs {
    { "unknown option '-x'", "-x" },
    { "unknown option '--profiles'", "--profiles" },
    { "unknown option '--timeouts=1'", "--timeouts=1" },
    { "'-e' needs an argument", "-e" },
    { "'--trace' needs an argument", "--trace", "--profile", "job.lua" },
    { "number of ranks, not '0'", "-n", "0" },
    { "number of ranks, not 'job.lua'", "-n", "job.lua" },
    { "number of ranks, not '99999999999'", "-n99999999999" },
    { "number of seconds, not '1s'", "--timeout=1s", "job.lua" },
    { "number of seconds, not 'nan'", "--timeout", "nan", "job.lua" },
    { "cannot pass on the argument", "-n", "2", "job.lua", "a", ":", "b" },
    { "need a script", "--profile" },
    { "does not go with", "-i", "-" },
  } do
    it("refuses " .. table.concat(case, " ", 2), function()
      local job = launch.run { options = { table.unpack(case, 2) } }
      assert.same({ 2, "" }, { job.status, job.stdout })
      assert.matches(case[1], job.stderr, 1, true)
    end)
  end

  it("refuses -n under a launcher, once", function()
    local job = launch.run { ranks = 3, options = { "-n", "2" }, script = "print 'ran'" }
    assert.same({ 2, "" }, { job.status, job.stdout })
    assert.equal(1, launch.count(job.stderr, "a launcher has started"))
  end)

  it("says when another MPI's launcher started it", function()
    local foreign = launch.is_open_mpi() and "PMI_SIZE" or "OMPI_COMM_WORLD_SIZE"
    local job = launch.run { env = { [foreign] = "4" }, script = "print 'ran'" }
    assert.same({ 2, "" }, { job.status, job.stdout })
    assert.matches("another MPI's launcher: " .. foreign .. " is 4", job.stderr)
    assert.matches("^mpilua %d", output { env = { [foreign] = "4" }, options = { "-v" } })
    assert.equal("ran\n", output { env = { [foreign] = "1" }, script = "print 'ran'" })
  end)

  it("leaves stock Lua running under another MPI's launcher, with a warning", function()
    local foreign = launch.is_open_mpi() and "PMI_SIZE" or "OMPI_COMM_WORLD_SIZE"
    local job = { stock_lua = true, script = "print(require('mpilua').world.size)" }
    assert.equal("", launch.succeed(job).stderr)
    job.env = { [foreign] = "4" }
    local result = launch.succeed(job)
    assert.equal("1\n", result.stdout)
    assert.matches("^mpilua: warning: started by another MPI's launcher", result.stderr)
  end)
end)
