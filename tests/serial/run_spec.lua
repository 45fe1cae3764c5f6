local mpi = require "mpilua"
local expect = require "tests.support.expect"
local launch = require "tests.support.launch"

local function shell(text, options)
  return mpi.run({ "sh", "-c", text }, options)
end

local function is_running(pid)
  local stat <close> = io.open("/proc/" .. pid:match("%d+") .. "/stat")
  return stat ~= nil
end

describe("mpi.run", function()
  it("passes words as they are, and gives both outputs", function()
    local result = mpi.run {
      "sh", "-c", 'printf "%s|" "$@"; echo oops >&2', "", "a b", "$(x);*", "", 3.0, 0.1 + 0.2,
    }
    assert.is_true(result.seconds > 0)
    expect.same({
      status = 0, stdout = "a b|$(x);*||3|0.30000000000000004|", stderr = "oops\n",
      timed_out = false, seconds = result.seconds,
    }, result)
  end)

  it("moves more than a pipe holds, in all directions at once", function()
    local input = ("\0line\n"):rep(300000)
    local result = shell("tee /dev/stderr", { input = input })
    assert.is_true(result.stdout == input and result.stderr == input)
    expect.same("", mpi.run({ "true" }, { input = input }).stdout)
    expect.same("", mpi.run { "cat" }.stdout)
  end)

  it("uses a folder, variables and files", function()
    local folder = launch.folder { ["in"] = "text\n", out = ("old"):rep(50), ["sub/keep"] = "" }
    local result = shell('cat; echo "$PWD $A ${HOME-unset}" >&2; ls', {
      cwd = folder .. "/sub", env = { A = 1, HOME = false },
      stdin = folder .. "/in", stdout = folder .. "/out", stderr = folder .. "/./out",
    })
    expect.same({}, { result.stdout, result.stderr })
    assert.matches("^text\n[^\n]*/sub 1 unset\nkeep\n$", launch.read(folder .. "/out"))
    expect.raises(function()
      shell("cat", { stdin = folder .. "/in", stdout = folder .. "/in" })
    end, "also the input")
    expect.same("text\n", launch.read(folder .. "/in"))
  end)

  it("raises with the end of stderr, unless told not to check", function()
    local log = launch.folder() .. "/log"
    for _, options in ipairs { {}, { stderr = log } } do
      local message = expect.raises(function() shell("seq 5000 >&2; exit 3", options) end,
        "run_spec.lua", "sh -c 'seq", "status 3", "4999\n  5000")
      assert.is_true(#message < 300)
    end
    expect.raises(function() shell("kill $$") end, "signal 15")
    local result = shell("kill $$", { check = false })
    expect.same({ 143, 15, false }, { result.status, result.signal, result.timed_out })
  end)

  it("ends the program and all that it started at the time limit", function()
    local result = shell("trap '' TERM; (setsid sleep 60 & echo $!); sleep 60",
      { timeout = 1, check = false })
    expect.same({ 9, true }, { result.signal, result.timed_out })
    assert.is_false(is_running(result.stdout))
    expect.raises(function() mpi.run({ "sleep", 60 }, { timeout = 0.01 }) end,
      "timed out after 0.01 s")
  end)

  it("does not wait for what the program leaves, which runs on until the limit", function()
    local pid = shell("sleep 60 & echo $!", { timeout = 1 }).stdout
    assert.is_true(is_running(pid))
    for _ = 1, 1000 do
      if not is_running(pid) then break end
      mpi.sleep(0.01)
    end
    assert.is_false(is_running(pid))
  end)

  it("gives the program no other descriptors, and keeps none", function()
    local _ <close> = io.tmpfile()
    expect.same("0\n1\n2\n3\n", mpi.run { "ls", "/proc/self/fd" }.stdout)
    local stat <close> = assert(io.open("/proc/self/stat"))
    local listing = { "ls", ("/proc/%d/fd"):format(stat:read("n")) }
    local before = #launch.lines(mpi.run(listing).stdout)
    for _ = 1, 10 do pcall(mpi.run, { "no such program" }) end
    assert.is_true(#launch.lines(mpi.run(listing).stdout) < before + 10)
  end)

  it("names the cause if it cannot start", function()
    for cause, arguments in pairs {
      ["cannot run no-such-program: No such file"] = { { "no-such-program" }, { check = false } },
      ["cannot enter /no/such"] = { { "true" }, { cwd = "/no/such" } },
      ["cannot open /no/such"] = { { "true" }, { stdin = "/no/such" } },
      ["for a shell"] = { "ls -l" },
      ["list of words"] = { {} },
      ["word 2 must be"] = { { "ls", true } },
      ["zero byte"] = { { "ls", "a\0b" } },
      ["names no variable"] = { { "true" }, { env = { "A=1" } } },
      ["not both"] = { { "true" }, { input = "", stdin = "/dev/null" } },
      ["timeout must be"] = { { "true" }, { timeout = -1 } },
      ["unknown option"] = { { "true" }, { shell = true } },
    } do
      expect.raises(function() mpi.run(table.unpack(arguments)) end, "run_spec.lua", cause)
    end
  end)
end)
