-- Arrays and the collector, each case in a process of its own.
local launch = require "tests.support.launch"

local PRELUDE = ([[
  package.path = %q .. package.path
  local mpi, memory = require "mpilua", require "tests.support.memory"
  local MIB = 1 << 20
  collectgarbage(arg[1])
]]):format(launch.root .. "/?.lua;")

-- The sanitizer holds freed memory back, and cannot run under a cap.
local it_unsanitized = launch.sanitizer and function() end or it

it("matmul starts no thread unless it is asked to, and leaves the environment as it was", function()
  local function new_threads(asked)
    return launch.succeed {
      env = { OMP_NUM_THREADS = asked, OPENBLAS_NUM_THREADS = false },
      script = [[
        local function threads()
          return io.open("/proc/self/status"):read("a"):match("Threads:%s*(%d+)")
        end
        local m, before = require("mpilua").zeros("float64", 300, 300), threads()
        m:matmul(m)
        io.write(threads() - before, " ", os.getenv("OMP_NUM_THREADS") or "unset")]],
    }.stdout
  end
  assert.equal("0 unset", new_threads(false))
  assert.matches("^[01] 2$", new_threads("2"))
end)

it_unsanitized("matmul raises if its library has no room to work in", function()
  local job = launch.succeed { memory = 800, timeout = 20, script = [[
    local mpi, kept = require "mpilua", {}
    local m = mpi.zeros("float64", 300, 300)
    while pcall(function() kept[#kept + 1] = mpi.zeros("uint8", 40 << 20) end) do end
    kept[1], kept[2] = false, false
    for _ = 1, 2 do collectgarbage() end
    print(select(2, pcall(m.matmul, m, m)))
    kept = {}
    for _ = 1, 2 do collectgarbage() end
    assert(m:matmul(m) == m)
  ]] }
  assert.matches("matmul needs a CBLAS: ", job.stdout)
end)

for _, mode in ipairs { "incremental", "generational" } do
  local function run(script, cap)
    return launch.succeed { script = PRELUDE .. script, args = { mode }, memory = cap }.stdout
  end

  describe("with the " .. mode .. " collector", function()
    it_unsanitized("a loop that drops results stays flat, even if they grow old first", function()
      local growth = run [[
        local before, kept = memory.peak(), {}
        local a = mpi.zeros("float64", MIB)
        for i = 1, 100 do
          kept[i % 3] = a + i
          for _ = 1, 5000 do local _ = {} end
        end
        for i = 1, 20000 do kept[i % 3] = mpi.zeros("uint8", i % 2 == 0 and 20000 or 50000) end
        print(memory.peak() - before)
      ]]
      assert.is_true(tonumber(growth) < 120, growth)
    end)

    it_unsanitized("lack of memory is an error, and only after collecting", function()
      local output = run([[
        local function fill(kept)
          while true do kept[#kept + 1] = mpi.zeros("uint8", 16 * MIB) end
        end
        local kept = {}
        local _, message = pcall(fill, kept)
        collectgarbage("stop")
        kept[1], kept[2] = false, false
        print(#mpi.zeros("uint8", 16 * MIB), message)
      ]], 500)
      assert.matches("^16777216\t.*not enough memory for an array uint8%[16777216%]", output)
    end)

    it("views keep their base, and only their base", function()
      run [[
        local views = {}
        for i, size in ipairs { 10, MIB } do
          views[i] = mpi.zeros("int32", 3, size):fill(i):slice(2, 3)[2]:reshape(size, 1)
        end
        local rest = mpi.zeros("int8", 20000)
        collectgarbage()
        local before = collectgarbage("count")
        while #rest > 0 do rest = rest:slice(2) end
        collectgarbage()
        assert(collectgarbage("count") - before < 100)
        mpi.zeros("int32", 3, MIB)
        assert(views[1]:sum() == 10 and views[2]:sum() == 2 * MIB)
      ]]
    end)

    it("an array that a finalizer brings back is whole, and is freed later", function()
      local freed = run [[
        local saved
        local function bury(array)
          local grave = setmetatable({}, { __gc = function(self) saved = self.array end })
          grave.array, saved = array or mpi.zeros("uint8", 64 * MIB):fill(3):slice(2), nil
        end
        for _ = 1, 3 do
          bury(saved)
          for _ = 1, 3 do collectgarbage() end
          assert(saved:sum() == 3 * #saved)
        end
        local before = memory.resident()
        saved = nil
        collectgarbage()
        print(before - memory.resident())
      ]]
      assert.is_true(launch.sanitizer ~= nil or tonumber(freed) > 60, freed)
    end)
  end)
end
