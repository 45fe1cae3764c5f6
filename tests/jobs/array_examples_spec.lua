local launch = require "tests.support.launch"
local python = require "tests.support.python"

describe("examples/transpose.lua", function()
  local file = "examples/transpose.lua"

  it("agrees with NumPy, also with more ranks than rows or columns", function()
    local folder = launch.folder()
    python(folder, [[
for ranks, shape in (1, (4, 6)), (2, (0, 3)), (3, (101, 67)), (5, (3, 2)):
    np.save(str(ranks), np.random.default_rng(ranks).random(shape).astype("f4"))
]])
    for _, ranks in ipairs { 1, 2, 3, 5 } do
      launch.succeed { cwd = folder, ranks = ranks, file = file,
        args = { ranks .. ".npy", ranks .. ".out.npy" } }
    end
    assert.equal("True\n", python(folder, [[
print(all(np.array_equal(np.load(f"{n}.npy").T, np.load(f"{n}.out.npy")) for n in (1, 2, 3, 5)))
]]))
  end)

  it("shows its usage", function()
    local job = launch.run { ranks = 2, file = file }
    assert.same({ 2, 1 }, { job.status, launch.count(job.stderr, "usage:") })
  end)
end)

describe("examples/pagerank.lua", function()
  local file = "examples/pagerank.lua"

  it("agrees with the power method on a dense matrix, also with more ranks than edges", function()
    local folder = launch.folder()
    local wanted = launch.lines(python(folder, [[
many = np.random.default_rng(1).integers(0, 90, (200, 2))
for name, edges in ("3", many), ("5", [(0, 2), (1, 2)]):
    np.save(name, np.array(edges, "u1"))
    n = np.max(edges) + 1
    links = np.zeros((n, n))
    np.add.at(links, tuple(np.transpose(edges)), 1)
    links[links.sum(axis=1) == 0] = 1
    step = 0.85 * links / links.sum(axis=1, keepdims=True) + 0.15 / n
    scores = np.full(n, 1 / n) @ np.linalg.matrix_power(step, 12)
    np.save(name + ".wanted", scores)
    print(f"vertex {scores.argmax()} of {n} leads with {scores.max():.6g}")
]]))
    for index, ranks in ipairs { 3, 5 } do
      local job = launch.succeed { cwd = folder, ranks = ranks, file = file,
        args = { ranks .. ".npy", 12, ranks .. ".got.npy" } }
      assert.equal(wanted[index] .. "\n", job.stdout)
    end
    assert.equal("True\n", python(folder, [[
print(all(abs(np.load(f"{n}.got.npy") - np.load(f"{n}.wanted.npy")).max() < 1e-15 for n in (3, 5)))
]]))
  end)

  it("shows its usage", function()
    local job = launch.run { ranks = 2, file = file }
    assert.same({ 2, 1 }, { job.status, launch.count(job.stderr, "usage:") })
  end)
end)

describe("examples/conjugate_gradient.lua", function()
  local file = "examples/conjugate_gradient.lua"

  local function solve(n, ranks)
    local job = launch.succeed { ranks = ranks, file = file, args = { n, "u.npy" } }
    return { job.stdout, launch.read(job.folder .. "/u.npy") }, job.folder
  end

  it("finds what a direct solver finds, with the same iterates at any rank count", function()
    local serial, folder = solve(23, 1)
    assert.is_true(#launch.lines(serial[1]) > 20)
    assert.is_true(1e-10 > tonumber(python(folder, [[
n = 23
line = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1)
matrix = np.kron(line, np.eye(n)) + np.kron(np.eye(n), line)
wanted = np.linalg.solve(matrix, np.full(n * n, (n + 1.0) ** -2))
print(abs(wanted - np.load("u.npy").ravel()).max())
]])))
    for _, ranks in ipairs { 2, 3, 7 } do assert.same(serial, (solve(23, ranks))) end
  end)

  it("works with more ranks than rows", function()
    assert.same((solve(3, 1)), (solve(3, 5)))
  end)

  it("shows its usage", function()
    local job = launch.run { ranks = 2, file = file, args = { "many" } }
    assert.same({ 2, 1 }, { job.status, launch.count(job.stderr, "usage:") })
  end)
end)
