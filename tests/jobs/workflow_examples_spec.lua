local launch = require "tests.support.launch"

local function python(folder, program)
  launch.write(folder .. "/check.py", program)
  local result = launch.shell('"$MPILUA_PYTHON" check.py', { cwd = folder })
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

describe("the workflow examples", function()
  it("print a usage line once", function()
    for _, name in ipairs { "sweep", "pipeline", "log_statistics", "kmeans" } do
      local job = launch.run { ranks = 2, file = "examples/" .. name .. ".lua" }
      assert.equal(2, job.status)
      assert.equal(1, launch.count(job.stderr, "usage: " .. name))
    end
  end)
end)

describe("examples/sweep.lua", function()
  local function sweep(ranks, folder, steps)
    return launch.run {
      ranks = ranks, cwd = folder, file = "examples/sweep.lua", args = { "checkpoint", steps },
    }
  end

  it("gives the serial result, also when it resumes", function()
    local folder, serial = launch.folder(), sweep(1, nil, 10000).stdout
    -- The classical Henon attractor has the exponent 0.419.
    assert.near(0.419, tonumber(serial:match("\n1%.40,0%.30,(%S+)")), 0.01)
    assert.matches("\n1.80,0.40,escapes\n", serial)
    assert.equal(serial, sweep(3, folder, 10000).stdout)

    local checkpoint = launch.read(folder .. "/checkpoint")
    launch.write(folder .. "/checkpoint", checkpoint:sub(1, #checkpoint // 2))
    local resumed = sweep(2, folder, 10000)
    assert.equal(serial, resumed.stdout)
    assert.matches("%d%d from the checkpoint", resumed.stderr)
    assert.matches("other items", sweep(2, folder, 500).stderr)
  end)
end)

describe("examples/pipeline.lua", function()
  it("counts the words, and redoes only what a changed file affects", function()
    local folder = launch.folder { ["a b.txt"] = "Fig, kiwi; fig.\n", ["-c/d.txt"] = "kiwi fig\n" }
    local function count(ranks)
      local job = launch.succeed {
        ranks = ranks, cwd = folder, file = "examples/pipeline.lua",
        args = { "work", "a b.txt", "-c/d.txt" },
      }
      local restored = job.stderr:match("(%d+) from the checkpoint\n$")
      return { (job.stdout:gsub("%s+", " ")), tonumber(restored) }
    end
    assert.same({ " 3 fig 2 kiwi " }, count(3))
    assert.same({ " 3 fig 2 kiwi ", 5 }, count(1))
    launch.write(folder .. "/a b.txt", "kiwi lime\n")
    assert.same({ " 2 kiwi 1 fig 1 lime ", 2 }, count(2))

    -- As a kill leaves it: a torn record, and half an output.
    local checkpoint = launch.read(folder .. "/work/checkpoint")
    launch.write(folder .. "/work/checkpoint", checkpoint:sub(1, -9))
    launch.write(folder .. "/work/counts.part", ("9 half\n"):rep(20))
    assert.same({ " 2 kiwi 1 fig 1 lime ", 4 }, count(2))
  end)
end)

describe("examples/log_statistics.lua", function()
  it("does not take a log for the output", function()
    local job = launch.run { file = "examples/log_statistics.lua", args = { "a.log", "b.log" },
      files = { ["a.log"] = "kept\n", ["b.log"] = "" } }
    assert.same({ 2, "kept\n" }, { job.status, launch.read(job.folder .. "/a.log") })
  end)

  it("agrees with Python's statistics", function()
    local folder = launch.folder()
    local wanted = python(folder, [[
import random, statistics
random.seed(1)
groups = {}
for name, newline in ("a.log", "\n"), ("b.log", "\r\n"):
    with open(name, "w", newline=newline, encoding="utf-8") as log:
        print("not a request\n", file=log)
        for _ in range(1500):
            path = f"/caf\u00e9/{int(random.paretovariate(0.7))}"
            status, size = random.choice([200, 304, 404, 500]), random.randrange(-500, 9000)
            groups.setdefault(path, []).append((status >= 400, max(size, 0)))
            print(f'192.0.2.7 - - [03/Mar/2025:10:15:32 +0000] "GET {path}?n={size} HTTP/1.1"',
                  status, size if size > 0 else "-", '"-" "curl/8.0"', file=log)
for path in sorted(groups, key=lambda path: (-len(groups[path]), path)):
    errors, sizes = zip(*groups[path])
    print(path, len(sizes), sum(errors), statistics.mean(sizes), statistics.pstdev(sizes),
          min(sizes), max(sizes), sep="\t")
]])
    for _, ranks in ipairs { 1, 5 } do
      local job = launch.succeed {
        ranks = ranks, cwd = folder, file = "examples/log_statistics.lua",
        args = { "out.tsv", "a.log", "b.log" },
      }
      assert.matches("skipped for their format: 2", job.stderr)
      local next_wanted = wanted:gmatch("%S+")
      for field in launch.read(folder .. "/out.tsv"):match("\n(.*)"):gmatch("%S+") do
        if tonumber(field) then
          assert.near(tonumber(next_wanted()), tonumber(field), 0.051)
        else
          assert.equal(next_wanted(), field)
        end
      end
      assert.is_nil(next_wanted())
    end
  end)
end)

describe("examples/kmeans.lua", function()
  it("finds the clusters that NumPy finds", function()
    local folder = launch.folder()
    local wanted = python(folder, [[
import numpy as np
random = np.random.RandomState(1)
points = random.normal(size=(601, 3)) + 2 * random.normal(size=(4, 3))[random.randint(4, size=601)]
points[0] = -9999999999  # a marker for a missing row must not blur the others
np.save("points.npy", points.astype("float32"))
points = np.load("points.npy").astype("float64")
def distances(centers):
    return ((points[:, None] - np.array(centers)) ** 2).sum(axis=2)
centers = list(points[:1])
while len(centers) < 4:
    centers.append(points[distances(centers).min(axis=1).argmax()])
for _ in range(100):
    labels = distances(centers).argmin(axis=1)
    centers = [points[labels == label].mean(axis=0) for label in range(4)]
np.save("wanted.npy", labels.astype("int32"))
for label, center in enumerate(centers):
    print((labels == label).sum(), "points around", *(f"{x:.6g}" for x in center))
]])
    for _, ranks in ipairs { 1, 3 } do
      local job = launch.succeed {
        ranks = ranks, cwd = folder, file = "examples/kmeans.lua",
        args = { "points.npy", 4, "labels.npy" },
      }
      assert.equal(wanted, job.stdout)
      local label_bytes = 601 * 4
      assert.equal(launch.read(folder .. "/wanted.npy"):sub(-label_bytes),
        launch.read(folder .. "/labels.npy"):sub(-label_bytes))
    end
  end)

  it("needs no memory for each pair of a point and a center", function()
    local job = launch.succeed { args = { launch.root .. "/examples/kmeans.lua" }, script = ([[
      package.path = %q .. "/?.lua;" .. package.path
      local mpi, memory = require "mpilua", require "tests.support.memory"
      local places = mpi.sequence("float64", 0, 99999) // 250
      mpi.world:save_npy("points.npy", places:reshape(100000, 1))
      local before = memory.peak()
      arg = { "points.npy", "400" }
      dofile(...)
      assert(memory.peak() - before < 150, memory.peak() - before)]]):format(launch.root) }
    assert.equal(400, launch.count(job.stdout, "250 points around"))
  end)
end)
