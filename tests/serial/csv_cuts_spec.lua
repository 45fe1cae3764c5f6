-- comm:csv against Python's csv module, wherever the cuts between ranks fall.
local csv = require "tests.support.csv"
local expect = require "tests.support.expect"
local format = require "mpilua.csv.format"
local launch = require "tests.support.launch"
local python = require "tests.support.python"
local read = require "mpilua.csv.read"

local folder = launch.folder()

local PRELUDE = [[
import csv, random
def lua(value):
    if isinstance(value, str): return '"' + "".join("\\%03d" % b for b in value.encode()) + '"'
    return "{" + ",".join(map(lua, value)) + "}"
def parsed(name, separator):
    return list(csv.reader(open(name, newline="", encoding="utf-8"), delimiter=separator))
]]

-- Files from Python's writer, with rows typed in between that have stray quotes.
local GENERATE = PRELUDE .. [[
random.seed(1)
pieces = ['"', '"', ",", ";", "\n", "\r\n", "\r", " ", "a", "é", "word"]
cases = []
for case in range(120):
    name, separator = "%d.csv" % case, random.choice(",;\t|")
    end = random.choice(["\n", "\r\n", "\r"])
    with open(name, "w", newline="", encoding="utf-8") as file:
        file.write("a" + separator + "b" + end)
        for _ in range(random.randrange(6)):
            row = ["".join(random.choices(pieces, k=random.randrange(low, 5))) for low in (0, 1)]
            if random.random() < 0.25 or not row[1].strip():
                file.write(random.choice(['5"', 'x""', 'x"y"']) + separator + ' "z' + end)
            else:
                quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
                csv.writer(file, delimiter=separator, quoting=quoting).writerow(row)
    cases.append([name, parsed(name, separator)])
print("return " + lua(cases))
]]

local function bytes_read()
  return tonumber(launch.read("/proc/self/io"):match("rchar: (%d+)"))
end

describe("csv", function()
  it("reads what Python reads, at any number of ranks", function()
    for index, case in ipairs(load(python(folder, GENERATE))()) do
      local path = folder .. "/" .. case[1]
      for _, size in ipairs { 1, 2, 3, 5, index % 4 == 0 and #launch.read(path) + 2 or 8 } do
        expect.same(case[2], csv.rows(size, path, { header = false }), case[1] .. " on " .. size)
      end
    end
  end)

  it("composes the effects of shares in any grouping", function()
    local path = folder .. "/input.csv"
    launch.write(path, 'a,b\n"x,""\n",5"\r\n"",","\n')
    local effects = {}
    for rank = 0, 12 do effects[rank + 1] = read.plan(rank, 13, { path, path }).effect end
    for i = 1, #effects - 2 do
      local a, b, c = table.unpack(effects, i)
      assert.same(read.compose(read.compose(a, b), c), read.compose(a, read.compose(b, c)))
    end
  end)

  it("reads fields longer than its buffer and than a rank's share", function()
    local path, long = folder .. "/input.csv", ('1,"2"\r\n'):rep(150000)
    local rows = { { a = "x", b = long }, { a = ("y"):rep(300000), b = "" }, { a = long, b = "z" } }
    launch.write(path, table.concat(format.pieces(rows, { columns = { "a", "b" }, separator = "," },
      true)))
    for _, size in ipairs { 1, 2, 7, 23 } do expect.same(rows, csv.rows(size, path)) end
  end)

  it("reads little more than twice a rank's share", function()
    local path = folder .. "/input.csv"
    launch.write(path, "a,b\n" .. ('"12\n45",6\n'):rep(400000))
    local effect, found = {}, 0
    for rank = 0, 19 do effect = read.compose(effect, read.plan(rank, 40, path).effect) end
    local before = bytes_read()
    for _ in read.rows(read.plan(20, 40, path), effect) do found = found + 1 end
    assert.is_true(bytes_read() - before < 2 * 100000 + 20000)
    assert.equal(10000, found)
  end)

  it("leaves a long first row to the rank that has it", function()
    local path = folder .. "/input.csv"
    launch.write(path, 'a,b\n"' .. ("x\n"):rep(1000000) .. '",1,\n' .. ("y,2,\n"):rep(400000))
    local before = bytes_read()
    read.plan(30, 40, path)
    assert.is_true(bytes_read() - before < 100000 + 20000)
  end)

  it("writes floats that read back equal", function()
    math.randomseed(3)
    local path, rows = folder .. "/input.csv", { { x = 1.7976931348623157e308 } }
    while #rows < 3000 do
      local x = #rows % 2 == 0 and string.unpack("d", string.pack("j", math.random(0)))
        or math.random(-1e6, 1e6) / 1000 + math.random(0, 1) * 1e-13
      if x == x then rows[#rows + 1] = { x = x } end
    end
    launch.write(path,
      table.concat(format.pieces(rows, { columns = { "x", "y" }, separator = ";" }, true)))
    expect.same(rows, csv.rows(2, path, { columns = { x = "number" } }))
  end)

  it("writes numbers in as few digits as read back equal", function()
    local function line(x)
      return format.pieces({ { x = x } }, { columns = { "x" }, separator = "," }, false)[1]
    end
    for _, text in ipairs { "0", "-10", "9223372036854775807", "0.1", "-0.0", "100.0", "0.0001",
      "1e-05", "0.30000000000000004", "999.9999999999999", "99999999999999.98", "1e+15" } do
      assert.equal(text .. "\n", line(tonumber(text)))
    end
    math.randomseed(4)
    for _ = 1, 3000 do
      local x = (math.random() - 0.5) * 10.0 ^ math.random(-5, 16)
      assert(tonumber(line(x)) == x, line(x))
    end
  end)

  it("writes what Python reads", function()
    math.randomseed(2)
    local pieces, rows, expected = { '"', ",", ";", "\n", "\r", " ", "\t", "é", "=" }, {}, {}
    for i = 1, 500 do
      expected[i] = { "", "" }
      for _ = 1, math.random(0, 6) do
        local k = math.random(2)
        expected[i][k] = expected[i][k] .. pieces[math.random(#pieces)]
      end
      rows[i] = { a = expected[i][1], b = expected[i][2] }
    end
    launch.write(folder .. "/out.csv", table.concat(
      format.pieces(rows, { columns = { "a", "b" }, separator = ";", verbatim = true }, false)))
    expect.same(expected,
      load(python(folder, PRELUDE .. 'print("return", lua(parsed("out.csv", ";")))'))())
    expect.same(expected, csv.rows(3, folder .. "/out.csv", { header = false, separator = ";" }))
  end)
end)
