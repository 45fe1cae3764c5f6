-- The CPU time of comm:lines against io.lines, on 64 MiB from the page cache.
local world = require("mpilua").world

local BYTES, REPEATS = 64 << 20, 5
local path = os.tmpname()
local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })

local function write_lines(length)
  local file <close> = assert(io.open(path, "wb"))
  for i = 1, BYTES // (length + 1) do
    assert(file:write(("%08d"):format(i), ("x"):rep(length - 8), "\n"))
  end
end

local function seconds(iterate)
  local start = os.clock()
  for _ in iterate(path) do end -- luacheck: ignore 542
  return os.clock() - start
end

local function median(times)
  table.sort(times)
  return times[(#times + 1) // 2]
end

print("line length   comm:lines MiB/s   io.lines MiB/s   ratio")
for _, length in ipairs { 10, 80, 1000, 1000000 } do
  write_lines(length)
  local ours, stock = {}, {}
  for i = 1, REPEATS do
    ours[i], stock[i] = seconds(function() return world:lines(path) end), seconds(io.lines)
  end
  local mebibytes = BYTES >> 20
  print(("%11d %18.0f %16.0f %7.2f"):format(length, mebibytes / median(ours),
    mebibytes / median(stock), median(stock) / median(ours)))
end
