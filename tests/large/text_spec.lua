local launch = require "tests.support.launch"
local words = require "tests.support.words"

describe("large text", function()
  it("is counted as sort | uniq -c counts it, at 200 MB", function()
    math.randomseed(1)
    local folder = launch.folder()
    local file <close> = assert(io.open(folder .. "/large.txt", "wb"))
    local blocks = {}
    for i = 1, 20 do blocks[i] = words.text(50000, 100000) end
    while file:seek() < 200e6 do assert(file:write(blocks[math.random(#blocks)])) end
    assert(file:flush())
    local expected = words.top_ten({ "large.txt" }, folder)
    assert.equal(10, #launch.lines(expected))
    for _, ranks in ipairs { 1, 2, 5 } do
      local job = launch.succeed { file = "examples/wordcount.lua", args = { "large.txt" },
        ranks = ranks, cwd = folder, timeout = 300, memory = 1024 }
      assert.equal(expected, job.stdout)
    end
  end)

  it("is read as CSV in flat memory, at 1 GB, plain and compressed", function()
    local folder = launch.folder()
    local file <close> = assert(io.open(folder .. "/large.csv", "wb"))
    local block = ('7,"a ""quoted"", and\r\nbroken line",5" of pipe\r\n'):rep(20000)
    assert(file:write("n,text,other\r\n"))
    for _ = 1, 1100 do assert(file:write(block)) end
    assert(file:flush())
    assert.equal(0, launch.shell("gzip -1 -k large.csv", { cwd = folder, timeout = 300 }).status)
    for name, ranks in pairs { ["large.csv"] = 3, ["large.csv.gz"] = 1 } do
      local job = launch.succeed { ranks = ranks, args = { name }, cwd = folder, timeout = 300,
        memory = 1024, script = [[
          local mpi = require "mpilua"
          local function peak()
            return io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)")
          end
          local sum, before = 0, peak()
          for row in mpi.world:csv(arg[1], { columns = { n = "integer", text = "string" } }) do
            sum = sum + row.n + #row.text
          end
          assert(peak() - before < 16 * 1024)
          sum = mpi.world:reduce(sum, mpi.SUM)
          if sum then print(sum) end
        ]] }
      assert.equal(22000000 * (7 + #'a "quoted", and\r\nbroken line'), tonumber(job.stdout))
    end
  end)

  it("has lines past 4 GiB", function()
    local folder = launch.folder()
    local file <close> = assert(io.open(folder .. "/sparse.txt", "wb"))
    assert(file:write(("a"):rep(1000)) and file:seek("set", 5 << 30) and file:write("\nlast\n"))
    assert(file:flush())
    local job = launch.succeed { ranks = 3, cwd = folder, timeout = 300, memory = 1024, script = [[
      local world = require("mpilua").world
      if world.rank > 0 then -- rank 0's line is larger than its memory
        for line, _, offset in world:lines("sparse.txt") do print(line, offset) end
      end
    ]] }
    assert.equal(("last\t%d\n"):format((5 << 30) + 1), job.stdout)
  end)
end)
