-- The prompt at a real pseudo-terminal.
local launch = require "tests.support.launch"
local terminal = require "tests.support.terminal"

local CTRL_A, CTRL_C, CTRL_D, CTRL_U, UP, LEFT = "\1", "\3", "\4", "\21", "\27[A", "\27[D"

-- The state, parent and processor time in clock ticks of a process; nothing if it is gone.
local function process(pid)
  local file <close> = io.open("/proc/" .. pid .. "/stat")
  local fields = {}
  for field in (file and file:read("a") or ""):gsub("^.*%)", ""):gmatch("%S+") do
    fields[#fields + 1] = field
  end
  if #fields > 0 then return fields[1], tonumber(fields[2]), fields[12] + fields[13] end
end

local function family(root)
  local parents, members = {}, { root }
  for pid in launch.shell("ls /proc").stdout:gmatch("%d+") do
    parents[tonumber(pid)] = select(2, process(pid))
  end
  for _, member in ipairs(members) do
    for pid, parent in pairs(parents) do members[#members + 1] = parent == member and pid or nil end
  end
  return members
end

local function survivors(pids)
  local alive = {}
  for _, pid in ipairs(pids) do alive[#alive + 1] = (process(pid) or "Z") ~= "Z" and pid or nil end
  return alive
end

local function assert_all_end(pids)
  for _ = 1, 300 do
    if #survivors(pids) == 0 then break end
    os.execute("sleep 0.1")
  end
  assert.same({}, survivors(pids))
end

local function output_of(sitting, command)
  return launch.shell(command, { cwd = sitting.folder }).stdout
end

local function sockets(sitting)
  return output_of(sitting, "find . -path './mpilua-*' -printf '%y %m\\n'")
end

-- Types a statement, and returns once so many ranks have printed "inside".
local function start(sitting, ranks, statement)
  sitting:type(statement .. "\r")
  for _ = 1, ranks do sitting:expect("%f[^\n\0]inside\n") end
end

-- Waits for the answer, since a tab that more keys follow at once is taken for part of a paste.
local function press_tab(sitting, text)
  sitting:type(text)
  sitting:expect((text:gsub("%p", "%%%0")))
  sitting:type("\t")
  sitting:expect(".")
end

for _, ranks in ipairs { 1, 3 } do
  describe(ranks == 1 and "alone on a terminal," or "with -n on a terminal,", function()
    local all = ranks == 1 and "[0] " or "[0-2] "
    local sitting
    lazy_setup(function()
      sitting = terminal.open {
        program = { "env", "EDITOR=echo editing; head -n 1 >", "MPILUA_DEADLOCK_SECONDS=1000",
          launch.binary },
        options = { "-i", "-e", "early = coroutine.wrap(function() while true do end end)",
          table.unpack(ranks > 1 and { "-n", ranks } or {}) },
        files = { ["operators/mean.lua"] = "return 'loaded'" },
      }
    end)
    lazy_teardown(function() sitting:__close() end)

    it("lines can be edited", function()
      sitting:type("junk" .. CTRL_U .. "+ 24" .. LEFT .. "\127" .. CTRL_A .. "1 ")
      assert.equal(all .. "5\n", sitting:ask(""))
      assert.equal(all .. "5\n", sitting:ask(UP))
    end)

    it("Up recalls a whole function", function()
      for _, line in ipairs { "function f()", "  return 1", "end" } do sitting:ask(line) end
      sitting:ask(UP .. LEFT:rep(#"\nend") .. "2")
      sitting:type("f()\r")
      sitting:expect("%] 12\n")
      sitting:reply()
    end)

    it("the editor gets the terminal", function()
      sitting:type(":edit typed\r")
      sitting:expect("editing\n")
      assert.equal("", sitting:ask("typed = 'by hand'"))
      assert.equal(all .. '"by hand"\n', sitting:ask("typed"))
    end)

    it("text may be UTF-8 even in the C locale", function()
      assert.equal(all .. '"aé"\n', sitting:ask("'aéü\127'"))
    end)

    for _, case in ipairs {
      { "a global", "worl", ".size", ranks },
      { "a field", "world.si", "", ranks },
      { "a method", "world:bca", "(7)", 7 },
      { "a method that is not loaded yet", "world:reduce_b", "({}, mpi.SUM)", "{}" },
      { "inside an expression", "1 ..math.maxi", " ~= ''", true },
      { "a command", ":lo", "operators/mean.lua", '"loaded"' },
      { "a folder", ":load op", "mean.lua", '"loaded"' },
      { "a file", ":load operators/m", "", '"loaded"' },
    } do
      local what, typed, rest, result = table.unpack(case)
      it("Tab completes " .. what, function()
        press_tab(sitting, typed)
        assert.equal(all .. tostring(result) .. "\n", sitting:ask(rest))
      end)
    end

    it("Tab completes a function of the user's after :help", function()
      sitting:ask("function documented() end")
      press_tab(sitting, ":help docu")
      assert.matches("^documented is defined", sitting:ask(""))
    end)

    it("Tab lists the candidates", function()
      press_tab(sitting, "world:allg")
      sitting:expect("r")
      sitting:type("\t")
      sitting:expect("\nallgather +allgatherv *\n.*> world:allgather")
      assert.equal(all .. ranks .. "\n", sitting:ask("(0) and world.size"))
    end)

    it("a pasted block runs, tabs and all", function()
      local lines = ("\tsum\t= sum + world.size\t-- a tab after a name\r"):rep(150)
      sitting:type("function add()\r" .. lines .. "end\rsum = 0\radd()\r'is ' .. sum\r")
      sitting:expect('"is ' .. 150 * ranks .. '"\n')
      sitting:reply()
    end)

    it("Ctrl-C drops an unfinished statement", function()
      assert.equal("", sitting:ask("if true then"))
      sitting:type("half a line")
      sitting:expect("half a line")
      sitting:type(CTRL_C)
      sitting:reply()
      assert.equal(all .. "1\n", sitting:ask("1"))
    end)

    for _, case in ipairs {
      { "a loop", "while true do end" },
      { "a loop that catches errors",
        "while true do pcall(function() while true do pcall(math.sin, 1) end end) end" },
      { "loops in coroutines", "function spin(n) while true do if n > 0 then "
        .. "coroutine.resume(coroutine.create(spin), n - 1) end end end spin(2)" },
      { "a coroutine from before the prompt", "early()" },
      { "a loop under a hook", "debug.sethook(function() end, 'l') while true do end" },
      { "a sleep", "debug.sethook() mpi.sleep(1e6)" },
      { "a deadlock", "while world.size == 1 do end world:recv((world.rank + 1) % world.size)" },
      { "a loop of collectives", "while true do pcall(world.barrier, world) end" },
      { "a loop on the last rank only",
        "while world.rank == world.size - 1 do end world:barrier()" },
      { "an operator", "world:allreduce(1, function() while true do end end) while true do end" },
    } do
      it("Ctrl-C stops " .. case[1], function()
        start(sitting, ranks, "kept = world.rank print 'inside' " .. case[2])
        sitting:type(CTRL_C)
        assert.matches("^%^C\n%[[%d,-]+%] interrupted at stdin:1\n$", sitting:reply())
        assert.equal(all .. ranks * (ranks - 1) // 2 .. "\n",
          sitting:ask("world:allreduce(kept, mpi.SUM)"))
      end)
    end

    it("Ctrl-C lets a variable be closed", function()
      sitting:ask("guard = setmetatable({}, { __close = function() closed = true end })")
      start(sitting, ranks, "do local g <close> = guard; print 'inside' while true do end end")
      sitting:type(CTRL_C)
      sitting:reply()
      assert.equal(all .. "true\n", sitting:ask("closed"))
    end)

    it("Ctrl-C reaches a program that a rank runs", function()
      start(sitting, ranks, "os.execute [[exec lua5.4 -e 'print \"inside\" while true do end']]")
      sitting:type(CTRL_C)
      sitting:reply()
      assert.equal(all .. "1\n", sitting:ask("1"))
    end)

    it("Ctrl-C puts no cut output of a program into a checkpoint", function()
      if ranks > 1 and os.getenv("HYDRA_HOST_FILE") then
        return pending("Ctrl-C does not reach programs on other hosts")
      end
      local map = "world:map(task, { 1, 2, 3, 4, 5, 6 }, { checkpoint = 'c', keep_going = true })"
      sitting:ask("function task() return io.popen(command):read('a') end")
      -- The pcall keeps its traceback from coming after the prompt.
      sitting:ask [[spin = 'io.stderr:write("inside\\n") while true do end']]
      sitting:ask [[command = "exec lua5.4 -e 'pcall(function() " .. spin .. " end) os.exit(1)'"]]
      start(sitting, ranks, map)
      sitting:type(CTRL_C)
      sitting:reply()
      sitting:ask("command = 'printf x'")
      assert.matches("^%[0%] .?xxxxxx%f[^x]", sitting:ask("table.concat(" .. map .. " or {}, '')"))
    end)

    it("Ctrl-D exits with 0 and leaves nothing", function()
      local processes = family(sitting.pid)
      sitting:type(CTRL_D)
      assert.equal(0, (sitting:wait()))
      assert.same({}, survivors(processes))
      assert.equal("", sockets(sitting))
    end)
  end)
end

it("--tag-output leaves the prompt, the echo and Ctrl-D as they are", function()
  local sitting <close> = terminal.open { options = { "--tag-output" } }
  sitting:type("print 'out'\r")
  assert.equal("print 'out'\n[0] out\n", sitting:reply())
  sitting:type(CTRL_D)
  assert.equal(0, (sitting:wait()))
end)

describe("the history", function()
  it("lasts from one sitting to the next, with two at once and one killed", function()
    local first <close> = terminal.open { options = { "-n", 2 } }
    do
      local second <close> = terminal.open { cwd = first.folder }
      second:ask("'é one'")
    end
    first:ask("'two'")
    first:ask("'two'")
    first:ask("  ")
    local third <close> = terminal.open { cwd = first.folder }
    assert.equal('[0] "é one"\n', third:ask(UP .. UP))
    assert.equal("'é one'\n'two'\n'é one'\n", launch.read(first.folder .. "/.mpilua_history"))
    assert.equal("600\n", output_of(first, "stat -c %a .mpilua_history"))
  end)

  it("keeps a statement of several lines whole, after plain lines", function()
    local first <close> = terminal.open { files = { [".mpilua_history"] = "'old'\n" } }
    for _, line in ipairs { "1 +", "", "2" } do first:ask(line) end
    local second <close> = terminal.open { cwd = first.folder }
    assert.matches("%[0%] 3\n$", second:ask(UP))
    assert.matches('%[0%] "old"\n$', second:ask(UP .. UP))
  end)

  it("goes where MPILUA_HISTORY says, or nowhere", function()
    for path, files in pairs { kept = "kept\n", [""] = "" } do
      local sitting <close> = terminal.open {
        program = { "env", "MPILUA_HISTORY=" .. path, launch.binary } }
      sitting:ask("1")
      assert.equal(files, output_of(sitting, "find * .mp* -prune -type f"))
    end
  end)
end)

it("keys that io.read has read ahead reach the prompt", function()
  local sitting <close> = terminal.open {}
  sitting:type("io.read()\rabc\r6 * 7\r")
  sitting:expect('%[0%] "abc"\n')
  sitting:expect("%[0%] 42\n")
end)

describe("the front end", function()
  local STUBBORN = "os.execute [[trap '' TERM INT HUP; echo inside; sleep 1000]]"

  it("keeps its socket to its own user, and idles without using the processor", function()
    local sitting <close> = terminal.open { options = { "-n", 4 } }
    assert.equal("d 700\ns 600\n", sockets(sitting))
    local processes = family(sitting.pid)
    local function ticks()
      local sum = 0
      for _, pid in ipairs(processes) do sum = sum + select(3, process(pid)) end
      return sum
    end
    local before = ticks()
    os.execute("sleep 1")
    assert.is_true(ticks() - before <= 8, "one spinning rank would take 100 ticks")
  end)

  for _, signal in ipairs { "KILL", "HUP" } do
    it("leaves no process and no socket after SIG" .. signal, function()
      local sitting <close> = terminal.open { options = { "-n", 3 } }
      start(sitting, 3, STUBBORN)
      local processes = family(sitting.pid)
      assert.is_true(#processes >= 9)
      os.execute(("kill -%s %d"):format(signal, sitting.pid))
      assert_all_end(processes)
      assert.equal("", sockets(sitting))
    end)
  end

  it("ends when a rank is killed at an idle prompt", function()
    local sitting <close> = terminal.open { options = { "-n", 2 } }
    local pid = sitting:ask(":on 1 io.open('/proc/self/stat'):read('n')"):match("^%[1%] (%d+)")
    os.execute("kill -KILL " .. pid)
    assert.not_equal(0, (sitting:wait()))
  end)

  it("offers a way out of a call that cannot be interrupted", function()
    local sitting <close> = terminal.open { options = { "-n", 2 } }
    start(sitting, 2, "os.execute [[trap '' TERM HUP; trap 'echo heard' INT; echo inside; "
      .. "while :; do sleep 0.1; done]]")
    local processes = family(sitting.pid)
    sitting:type(CTRL_C)
    sitting:expect("heard\n")
    os.execute("sleep 1.5")
    sitting:type(CTRL_C)
    sitting:expect("Ctrl%-C once more ends all ranks")
    sitting:type(CTRL_C)
    assert.equal(130, (sitting:wait()))
    assert.same({}, survivors(processes))
  end)

  it("ends with 130 at Ctrl-C during the script before the prompt", function()
    local sitting <close> = terminal.start("exec " .. launch.command {
      options = { "-n", 2, "-i", "-e", "print 'working' while true do end" } })
    sitting:expect("working\n")
    sitting:type(CTRL_C)
    assert.equal(130, (sitting:wait()))
  end)

  it("shows the error that a rank raised before another was interrupted", function()
    local sitting <close> = terminal.open { options = { "-n", 2 } }
    -- The receive fails once rank 1 has.
    start(sitting, 1, "if world.rank == 1 then error 'broken' end pcall(world.recv, world, 1) "
      .. "print 'inside' while true do end")
    sitting:type(CTRL_C)
    assert.equal("^C\n[1] error: stdin:1: broken\n[0] interrupted at stdin:1\n", sitting:reply())
  end)
end)

describe("a terminal where libedit is missing", function()
  local program

  -- A copy of the executable that looks for it under a name that no file has.
  setup(function()
    program = { launch.folder() .. "/mpilua" }
    launch.write(program[1], (launch.read(launch.binary):gsub("/libedit%.so", "/libnone.so")))
    assert(os.execute("chmod +x " .. launch.quote(program[1])))
  end)

  for ranks, options in pairs { ["0"] = {}, ["0-2"] = { "-n", 3 } } do
    it("says so, and has a prompt with Ctrl-C and Ctrl-D on ranks " .. ranks, function()
      local sitting <close> = terminal.open { program = program, options = options }
      assert.matches("line editing, completion and history need libedit: .*libnone",
        sitting.greeting)
      sitting:type("dropped")
      sitting:expect("dropped")
      sitting:type(CTRL_C)
      sitting:expect("\n> ") -- the terminal's "^C" may come after it
      assert.matches(ranks .. "] 42\n", sitting:ask("6 * 7"), 1, true)
      start(sitting, 1, "if world.rank == 0 then print 'inside' end while true do end")
      sitting:type(CTRL_C)
      assert.matches("interrupted", sitting:reply())
      sitting:type(CTRL_D)
      assert.equal(0, (sitting:wait()))
    end)
  end
end)
