local launch = require "tests.support.launch"
local python = require "tests.support.python"
local words = require "tests.support.words"

math.randomseed(1)
local folder = launch.folder {
  ["a.txt"] = words.text(20000, 50000) .. "unended",
  ["b.txt"] = words.text(5000, 100),
  ["empty.txt"] = "",
  ["ties.txt"] = "b a B é A z y x w v u t b\n",
}

local function run(example, ranks, args)
  return launch.run { file = "examples/" .. example .. ".lua", ranks = ranks, args = args,
    cwd = folder }
end

local function output(example, ranks, args)
  local job = run(example, ranks, args)
  assert.equal(0, job.status, job.stderr)
  return job.stdout
end

describe("the word count", function()
  it("agrees with sort | uniq -c at any number of ranks", function()
    local paths = { "a.txt", "empty.txt", "b.txt" }
    local expected = words.top_ten(paths, folder)
    assert.equal(10, #launch.lines(expected))
    for _, ranks in ipairs { 1, 2, 3, 5, 8 } do
      assert.equal(expected, output("wordcount", ranks, paths))
    end
  end)

  it("keeps case and breaks ties in byte order", function()
    assert.equal("2 b\n1 A\n1 B\n1 a\n1 t\n1 u\n1 v\n1 w\n1 x\n1 y\n",
      output("wordcount", 3, { "ties.txt" }))
  end)

  it("prints nothing for no words", function()
    assert.equal("", output("wordcount", 2, { "empty.txt" }))
  end)

  it("says once which file is missing", function()
    local job = run("wordcount", 3, { "a.txt", "missing.txt" })
    assert.same({ 1, "" }, { job.status, job.stdout })
    assert.equal(1, launch.count(job.stderr, "'missing.txt' cannot be read"), job.stderr)
  end)
end)

describe("the segmented scan", function()
  it("agrees with a serial loop, with segments that span several ranks", function()
    local input, expected, total = {}, {}, 0
    for i = 1, 200 do
      local number = i ~= 40 and i ~= 41 and i ~= 170 and math.random(-99, 99)
      total = number and total + number or 0
      input[i], expected[i] = number or "", number and tostring(total) or ""
    end
    launch.write(folder .. "/numbers.txt", table.concat(input, "\n"))
    for _, ranks in ipairs { 1, 3, 8 } do
      assert.same(expected, launch.lines(output("segmented_scan", ranks, { "numbers.txt" })))
    end
  end)

  it("points at a line that is no number", function()
    local job = run("segmented_scan", 2, { "ties.txt" })
    assert.equal(1, job.status)
    assert.matches("at byte 0 is not a number", job.stderr)
  end)
end)

describe("the sketch", function()
  local function distinct(path)
    return tonumber(words.through("uniq | wc -l", { path }, folder))
  end

  it("is exact for few words", function()
    assert.equal(distinct "b.txt", tonumber(output("sketch", 3, { "b.txt" })))
  end)

  it("is close for many, and the same at any number of ranks", function()
    local exact, estimate = distinct "a.txt", output("sketch", 1, { "a.txt" })
    assert.is_true(exact > 5000)
    assert.near(exact, tonumber(estimate), 0.1 * exact)
    assert.equal(estimate, output("sketch", 5, { "a.txt" }))
  end)
end)

describe("the join", function()
  it("writes what Python does, at any number of ranks", function()
    python(folder, [=[
import collections, csv, gzip, random
random.seed(1)
categories = ["tools", 'pipes, 5"', "Küche", "two\nlines"] + ["shelf %d" % i for i in range(30)]
products = {"p\n%d" % i: (random.choice(categories), random.randrange(9999)) for i in range(300)}
with open("products.csv", "w", newline="", encoding="utf-8-sig") as file:
    rows = [[key, "%d,%02d" % divmod(price, 100), kind] for key, (kind, price) in products.items()]
    head = [["Preise", "", ""], ["Product", "Price", "Category"]]
    csv.writer(file, delimiter=";").writerows(head + rows)
sales = [("p\n%d" % random.randrange(310), random.randrange(-2, 9)) for _ in range(5000)]
with gzip.open("sales.csv.gz", "wt", newline="") as file:
    csv.writer(file).writerows([("product", "quantity")] + sales)
counts, cents = collections.Counter(), collections.Counter()
for name, quantity in sales:
    kind, price = products.get(name, ("(unknown)", 0))
    counts[kind] += 1
    cents[kind] += quantity * price
with open("expected.csv", "w", newline="", encoding="utf-8") as file:
    order = sorted(counts, key=lambda kind: (-cents[kind], kind))
    rows = [(kind, counts[kind], cents[kind] / 100) for kind in order]
    csv.writer(file, lineterminator="\n").writerows([("category", "sales", "revenue")] + rows)
]=])
    for _, ranks in ipairs { 1, 3, 5 } do
      os.remove(folder .. "/out.csv")
      output("join", ranks, { "products.csv", "sales.csv.gz", "out.csv" })
      assert.equal(launch.read(folder .. "/expected.csv"), launch.read(folder .. "/out.csv"))
    end
  end)
end)

describe("an example with no arguments", function()
  for _, example in ipairs { "wordcount", "segmented_scan", "sketch", "join" } do
    it("prints the usage of " .. example .. " once", function()
      local job = run(example, 2, {})
      assert.same({ 2, 1 }, { job.status, launch.count(job.stderr, "usage: " .. example) })
    end)
  end
end)
