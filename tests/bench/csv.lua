-- The CPU time of comm:csv on one rank against Python's csv.DictReader, from the page cache.
-- The argument is the size of each file in MB, by default 20.
local world = require("mpilua").world

local BYTES, REPEATS = (tonumber(arg[1]) or 20) * 1e6, 3
local NAMES = { "id", "city", "day", "rain", "note" }
local TYPED = { id = "integer", city = "string", day = "string", rain = "number", note = "string" }
local path = os.tmpname()
local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })

local PYTHON = [[
import csv, sys, time
start = time.process_time()
for row in csv.DictReader(open(sys.argv[1], newline="", encoding="utf-8")): pass
print(time.process_time() - start)
]]

local SHAPES = {
  { "plain", "%d,city %d,2025-03-%02d,%.2f,dry and mild\n" },
  { "quoted", '"%d","city %d","2025-03-%02d","%.2f","wet, ""very""\nand cold"\r\n' },
  { "not ASCII", "%d,東京 %d,2025年3月%d日,%.2f,晴れのち曇り\n" },
  { "17 digits", "%d,city %d,2025-03-%02d,%.17g,dry and mild\n" },
}

local function write_rows(form)
  local file <close> = assert(io.open(path, "wb"))
  local size, id = 0, 0
  assert(file:write(table.concat(NAMES, ","), "\n"))
  while size < BYTES do
    local line = form:format(id, math.random(5000), math.random(31), math.random() * 100)
    size, id = size + #line, id + 1
    assert(file:write(line))
  end
end

local function ours(options)
  local start = os.clock()
  for _ in world:csv(path, options) do end -- luacheck: ignore 542
  return os.clock() - start
end

local function python()
  local pipe <close> = assert(io.popen(("%s -c '%s' %s")
    :format(os.getenv("MPILUA_PYTHON") or "python3", PYTHON, path)))
  return assert(pipe:read("n"), "Python gave no time")
end

local function median(times)
  table.sort(times)
  return times[(#times + 1) // 2]
end

print("file         DictReader MB/s   strings MB/s   ratio   typed MB/s   ratio")
for _, shape in ipairs(SHAPES) do
  write_rows(shape[2])
  local theirs, strings, typed = {}, {}, {}
  for i = 1, REPEATS do
    theirs[i], strings[i], typed[i] = python(), ours(), ours { columns = TYPED }
  end
  local megabytes = BYTES / 1e6
  print(("%-12s %15.0f %14.0f %7.1f %12.0f %7.1f"):format(shape[1], megabytes / median(theirs),
    megabytes / median(strings), median(theirs) / median(strings),
    megabytes / median(typed), median(theirs) / median(typed)))
end
