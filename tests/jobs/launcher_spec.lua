local launch = require "tests.support.launch"

local READ = [[print(require("mpilua").world.rank .. ":" .. io.read("a"))]]

describe("the standard input", function()
  it("is empty on all ranks but the first", function()
    for _, stock_lua in ipairs { false, true } do
      local job = launch.succeed { ranks = 3, script = READ, stdin = "text", stock_lua = stock_lua }
      assert.same({ "0:text", "1:", "2:" }, launch.sorted_lines(job.stdout))
    end
  end)

  it("may be of any size with -n, from a file or a pipe, however late it is read", function()
    local lines = {}
    for i = 1, 300000 do lines[i] = i .. "\n" end
    local job = { options = { "-n", 2 }, script = [[
      local mpi = require "mpilua"
      mpi.sleep(0.2)
      local sum = 0
      for line in io.lines() do sum = sum + line end
      mpi.world:print(sum, os.getenv "MPILUA_INPUT")]] }
    local folder = launch.folder { ["job.lua"] = job.script, numbers = table.concat(lines) }
    for _, form in ipairs { "{ read -r first; %s; } <numbers", "tail -n +2 numbers | %s" } do
      local result = launch.shell(form:format(launch.command(job)), { cwd = folder })
      assert.same({ 0, "45000149999\tnil\n0\tnil\n" }, { result.status, result.stdout })
    end
  end)

  it("may be endless with -n, and unread", function()
    local result = launch.shell("yes | " .. launch.command { options = { "-n", 2, "-e", "" } })
    assert.equal(0, result.status)
  end)

  it("stays what a wrapper has made it", function()
    local job = launch.succeed { ranks = 2, script = READ,
      program = { "sh", "-c", 'printf own | "$0" "$1"', launch.binary } }
    assert.same({ "0:own", "1:own" }, launch.sorted_lines(job.stdout))
  end)
end)

describe("a program that a rank runs", function()
  it("inherits no descriptor of MPI's or the launcher's", function()
    local list = [[io.write(io.popen("exec ls /proc/self/fd"):read("a"))]]
    local allowed = "\n" .. launch.succeed { stock_lua = true, script = list }.stdout
    for _, job in ipairs { {}, { ranks = 2 }, { ranks = 2, stock_lua = true } } do
      job.script = "require 'mpilua' " .. list
      local numbers = launch.lines(launch.succeed(job).stdout)
      assert.is_true(#numbers >= 3)
      for _, number in ipairs(numbers) do assert.matches("\n" .. number .. "\n", allowed) end
    end
  end)

  it("inherits what the user has passed on", function()
    if launch.is_open_mpi() or os.getenv("HYDRA_HOST_FILE") then pending("needs Hydra, here") end
    local job = { ranks = 1, script = [[os.execute("cat - " .. ... .. " <&7")]] }
    local folder = launch.folder { ["job.lua"] = job.script, file = "file\n" }
    local command = "bash -c " .. launch.quote(launch.command(job) .. " <(echo pipe) 7<file")
    assert.equal("file\npipe\n", launch.shell(command, { cwd = folder }).stdout)
  end)
end)

if not launch.is_open_mpi() then
  describe("an MPI program that a rank runs", function()
    it("is a job of its own", function()
      local job = launch.succeed { ranks = 2, args = { launch.quote(launch.binary) }, script = [[
        local world = require("mpilua").world
        local report = " -e 'if world.rank == 0 then print(world.size) end'"
        assert(os.execute(... .. (world.rank == 0 and "" or " -n 3") .. report))
        world:barrier()]] }
      assert.same({ "1", "3" }, launch.sorted_lines(job.stdout))
    end)
  end)
end
