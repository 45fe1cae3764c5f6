-- What every call that saves a file promises about the old one.
local launch = require "tests.support.launch"

local SAVERS = {
  { "a:save_npy", "mpi.frombytes('uint8', text):save_npy(path)" },
  { "comm:save_npy", "mpi.world:save_npy(path, mpi.frombytes('uint8', text))", ranks = 3 },
  { "comm:write", "mpi.world:write(path, text)", ranks = 3 },
  { "comm:write_csv", "mpi.world:write_csv(path, { { a = text } }, { columns = { 'a' } })",
    ranks = 3 },
}

-- Saves 3,000 bytes a rank under each path, and prints what came of it.
local SCRIPT = [[
  local mpi = require "mpilua"
  local function save(path, text) %s end
  %s
  for _, path in ipairs(arg) do
    local ok, message = pcall(save, path, ("new"):rep(1000))
    if mpi.world.rank == 0 then print(ok and "saved" or message) end
  end
]]

-- Stands in for a full disk on the last rank. It is set once MPI, which makes files too, is up.
local LIMIT_FILE_SIZE = [[
  if mpi.world.rank == mpi.world.size - 1 then
    assert(os.execute("prlimit --fsize=2000 --pid " .. io.open("/proc/self/stat"):read("n")))
  end
]]

local function shell(folder, command)
  local result = launch.shell(command, { cwd = folder })
  assert(result.status == 0, result.stderr)
  return result.stdout
end

for _, saver in ipairs(SAVERS) do
  local function save(folder, paths, preparation)
    return launch.lines(launch.succeed {
      cwd = folder, ranks = saver.ranks, args = paths,
      script = SCRIPT:format(saver[2], preparation or ""),
      program = { "sh", "-c", 'umask 027; trap "" XFSZ; exec "$@"', "sh", launch.binary },
    }.stdout)
  end

  describe(saver[1], function()
    it("keeps permissions and links, and leaves no other file", function()
      local folder = launch.folder { old = ("old"):rep(9000), ["data/real"] = "old" }
      shell(folder, "chmod 604 old; ln -s real data/near")
      shell(folder, "ln -s data/near link; ln -s data/to-be loose")
      local long = ("n"):rep(255)
      assert.same({ "saved", "saved", "saved", "saved", "saved" },
        save(folder, { "old", "fresh", "link", "loose", "data/" .. long }))
      assert.equal("604\n640\n", shell(folder, "stat -c %a old fresh"))
      assert.equal("data/near\ndata/to-be\n", shell(folder, "readlink link loose"))
      for _, name in ipairs { "old", "data/real", "data/to-be", "data/" .. long } do
        assert.equal(launch.read(folder .. "/fresh"), launch.read(folder .. "/" .. name))
      end
      assert.equal("", shell(folder, "find . -name '*.tmp'"))
    end)

    it("leaves the old file whole if writing fails", function()
      local folder = launch.folder { precious = "old" }
      local message = save(folder, { "precious" }, LIMIT_FILE_SIZE)[1]
      assert.matches("cannot write precious: File too large", message, 1, true)
      assert.equal("old", launch.read(folder .. "/precious"))
      assert.equal("job.lua\nprecious\n", shell(folder, "ls -A"))
    end)

    it("replaces nothing but a regular file", function()
      local folder = launch.folder()
      shell(folder, "mkfifo pipe; mkdir folder; ln -s loop loop")
      local messages = save(folder, { "pipe", "folder", "loop", "missing/file" })
      for i, cause in ipairs { "pipe: not a regular file", "folder: Is a directory",
        "loop: Too many levels", "missing/file: No such file" } do
        assert.matches("cannot write " .. cause, messages[i], 1, true)
      end
      shell(folder, "test -p pipe && test -d folder && test -L loop")
    end)
  end)
end
