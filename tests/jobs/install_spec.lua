-- Installs the build, moves the tree, and uses it as people would.
local launch = require "tests.support.launch"
local lfs = require "lfs"
local manual = require "tests.support.manual"

local quote = launch.quote
local scratch = launch.folder()
local prefix = scratch .. "/.local"
local sanitize = launch.sanitizer and "-fsanitize=address,undefined" or ""

local function shell(command, ...)
  local result = launch.shell(command:format(...), {
    cwd = scratch,
    timeout = 180,
    env = { PKG_CONFIG_PATH = prefix .. "/lib/pkgconfig" },
  })
  assert(result.status == 0, result.stdout .. result.stderr)
  return result.stdout
end

-- Runs the commands that the manual gives for an example. Returns its build folder.
local function build_example(name)
  for _, block in ipairs(manual.blocks("docs/embedding.md")) do
    if block.text:find("examples/" .. name, 1, true) then
      local commands = block.text:gsub("mpirun", function() return launch.launcher end)
      shell("set -e; export HOME=$PWD PATH=$PWD/.local/bin:$PATH CFLAGS=%s\n%s", sanitize,
        commands)
      return scratch .. "/build-" .. name
    end
  end
end

-- The two interpreters, with no way to the build, and finding C modules in `folder`.
local function interpreters(folder)
  local path = ("LUA_CPATH=%s/?.so;%s/lib/lua/5.4/?.so"):format(folder or scratch, prefix)
  return { "env", path, prefix .. "/bin/mpilua" },
    { "env", path, "LD_PRELOAD=" .. (launch.sanitizer or ""), "lua5.4" }
end

local function exports(path)
  return launch.sorted_lines(shell("nm -D --defined-only %s | awk '{ print $3 }'", path))
end

describe("an installed tree that was moved", function()
  setup(function()
    shell("cmake --install %s --prefix \"$PWD/first\" && mv first .local", quote(launch.build))
    shell("ln -s .local/share/doc/mpilua/examples examples")
  end)

  it("has its parts, and no text that names where it was", function()
    for _, path in ipairs { "include/mpilua.h", "share/man/man1/mpilua.1",
      "share/lua/5.4/mpilua/types/comm.lua", "share/doc/mpilua/docs/embedding.md" } do
      assert.equal("file", lfs.attributes(prefix .. "/" .. path, "mode"), path)
    end
    assert.equal("", shell("! grep -rlF -e \"$PWD/first\" -e %s .local/lib/cmake "
      .. ".local/lib/pkgconfig", quote(launch.build .. "/")))
  end)

  it("runs a job with -n and in stock Lua", function()
    local script = [[local mpi = require "mpilua"; print(mpi.world:allreduce(1, mpi.SUM))]]
    local mpilua, lua = interpreters()
    local job = launch.succeed { program = mpilua, options = { "-n", "2" }, script = script }
    assert.equal("2\n2\n", job.stdout)
    job = launch.succeed { ranks = 3, program = lua, script = script }
    assert.equal(3, launch.count(job.stdout, "3"))
  end)

  it("gives the lab and the operators with no launcher", function()
    local job = launch.succeed { program = select(2, interpreters()), script = [[
      local lab, ops = require "mpilua.lab", require "mpilua.ops"
      print((lab.simulate("reduce", { "a", "b", "c" }, ops.concat)), package.loaded.mpilua)]] }
    assert.equal("abc\tnil\n", job.stdout)
  end)

  it("has a module that links no Lua and exports only the public names", function()
    local public = { "luaopen_mpilua", "luaopen_mpilua_lab", "luaopen_mpilua_ops",
      "luaopen_mpilua_serial", "mpilua_checkarray", "mpilua_newarray", "mpilua_pushcomm",
      "mpilua_tocomm", "mpilua_wraparray" }
    assert.same(public, exports(".local/lib/lua/5.4/mpilua.so"))
    local needed = shell("readelf -d .local/lib/lua/5.4/mpilua.so | grep NEEDED")
    assert.is_nil(needed:find("liblua") or needed:find("libedit"))
    local of_executable = table.concat(exports(".local/bin/mpilua"), " ") .. " "
    for _, name in ipairs(public) do assert.is_truthy(of_executable:find(name .. " "), name) end
  end)

  describe("builds the simulation", function()
    local function serial_report(diffusivity, lines)
      local cells = {}
      for i = 0, 239 do cells[i] = i == 120 and 100 or 0 end
      for step = 1, 300 do
        local old = table.move(cells, 0, 239, 0, {})
        for i = 0, 239 do
          cells[i] = old[i] + diffusivity * (old[(i - 1) % 240] - 2 * old[i] + old[(i + 1) % 240])
        end
        if step % 100 == 0 then
          lines[#lines + 1] = ("diffusivity %.3f, step %d: heat 100.000000, peak %.6f in cell 121")
            :format(diffusivity, step, cells[120])
        end
      end
      return lines
    end

    local function check(program, ranks)
      local expected = serial_report(0.125, {})
      if ranks > 1 then serial_report(0.25, expected) end
      local job = launch.succeed {
        ranks = ranks, program = program, file = "examples/embedding/analysis.lua" }
      assert.same(expected, launch.sorted_lines(job.stdout))
    end

    it("with find_package", function()
      local program = { "env", "LUA_CPATH=", build_example("embedding") .. "/simulation" }
      for _, ranks in ipairs { 1, 3 } do check(program, ranks) end
      assert.equal(1, launch.run { ranks = 2, program = program, script = "error()" }.status)
    end)

    it("with pkg-config", function()
      -- Not every MPI's flags say where its library is to be found at run time.
      local mpi_prefix = launch.launcher:match("^(/%S*)/bin/") or "/usr"
      shell("cc %s -o simulation examples/embedding/simulation.c $(pkg-config --cflags --libs "
        .. "mpilua) -Wl,-rpath,$(pkg-config --variable=libdir mpilua):%s/lib", sanitize,
        mpi_prefix)
      check({ scratch .. "/simulation" }, 2)
    end)
  end)

  describe("builds a kernel", function()
    local function check(folder, options)
      local counts = { 0, 0, 0, 0 }
      for i = 1, 10000 do
        local bin = math.floor((math.sin(i) + 1) * 2) + 1
        counts[bin] = counts[bin] + 1
      end
      for _, program in ipairs { interpreters(folder) } do
        local job = launch.succeed {
          ranks = 3, program = program, options = options, file = "examples/kernel/main.lua" }
        assert.equal(table.concat(counts, " ") .. "\n", job.stdout)
      end
    end

    it("that links the library, and leaves one copy of it in the process", function()
      local folder = build_example("kernel")
      check(folder)
      for _, program in ipairs { interpreters(folder) } do
        local job = launch.succeed { program = program, script = [[
          local histogram, mpi = require "histogram", require "mpilua"
          assert(select(2, pcall(histogram, {})):find("array expected, got table"))
          assert(mpi.isarray(histogram(mpi.zeros("float64", 1), 0, 1, 1)))
          for line in io.lines("/proc/self/maps") do
            if line:find(" r%-xp .*mpilua[.%w]*$") then print(line) end
          end]] }
        assert.equal(1, #launch.lines(job.stdout), job.stdout)
      end
    end)

    it("that links nothing", function()
      shell("cc -shared -fPIC -o histogram.so examples/kernel/histogram.c "
        .. "$(pkg-config --cflags mpilua)")
      check(scratch, { "-l", "mpilua" })
    end)
  end)

  it("refuses a project that uses another MPI", function()
    local result = launch.shell(("cmake . -DCMAKE_PREFIX_PATH=%s"):format(quote(prefix)), {
      cwd = launch.folder { ["CMakeLists.txt"] = [[
        project(other NONE)
        set(MPI_C_HEADER_DIR ${CMAKE_SOURCE_DIR})
        find_package(mpilua REQUIRED)]] },
    })
    assert.equal(1, result.status)
    assert.matches("mpilua was built with the MPI of", result.stderr)
  end)
end)

describe("with two MPIs installed, the build", function()
  local folder = launch.folder {
    ["cmake/FindMPI.cmake"] = [[
      find_program(MPI_C_COMPILER mpicc)
      find_program(MPIEXEC_EXECUTABLE mpiexec)
      set(MPI_FOUND TRUE)]],
    ["CMakeLists.txt"] = ([[
      cmake_minimum_required(VERSION 3.18)
      project(two NONE)
      set(CMAKE_MODULE_PATH ${CMAKE_SOURCE_DIR}/cmake)
      include("%s/src/cmake/find_mpi.cmake")]]):format(launch.root),
  }

  local function configure(build, options)
    local result = launch.shell(("PATH=$PWD/bin:$PATH cmake -B %s %s"):format(build, options),
      { cwd = folder, env = { CMAKE_PREFIX_PATH = false } })
    local compiler, launcher = result.stdout:match("MPI: .-([^/]*), launched by %S*/(%S+)\n")
    return compiler and compiler .. " " .. launcher or result.stderr
  end

  -- As on Debian, where the plain names are links that can be switched one by one.
  setup(function()
    shell([[cd %s && mkdir bin && cd bin && touch mpicc.one mpiexec.one wrapper mpiexec.two &&
      chmod +x * && ln -s wrapper mpicc.two && ln -s mpicc.one choice && ln -s choice mpicc &&
      ln -s mpiexec.two mpiexec]], quote(folder))
  end)

  it("takes the launcher of its compiler", function()
    assert.equal("mpicc mpiexec.one", configure("plain", ""))
    assert.equal("mpicc.two mpiexec.two", configure("named", "-DMPI_C_COMPILER=$PWD/bin/mpicc.two"))
  end)

  it("takes the compiler of a launcher that was named", function()
    assert.equal("mpicc.two mpiexec", configure("given", "-DMPIEXEC_EXECUTABLE=$PWD/bin/mpiexec"))
  end)

  it("refuses to change the MPI of a folder", function()
    configure("changed", "")
    assert.matches("Use%s+a%s+new", configure("changed", "-DMPI_C_COMPILER=$PWD/bin/mpicc.two"))
  end)
end)
