-- Reading and writing single elements from Lua, in nanoseconds each and against a list.
local mpi = require "mpilua"

local SIDE = 300

local LOOPS = {
  "x = list[j]", "x = a[j]", "a[j] = x", "x = m:get(i, j)", "m:set(i, j, x)", "x = m[i][j]",
}

local function time(statement)
  local text = "local side, list, a, m, x = ...; for i = 1, side do for j = 1, side do %s end end"
  local loop, a = assert(load(text:format(statement))), mpi.zeros("float64", SIDE)
  local list, m, best = a:totable(), mpi.zeros("float64", SIDE, SIDE), math.huge
  for _ = 1, 20 do
    local start = os.clock()
    loop(SIDE, list, a, m, 0.5)
    best = math.min(best, os.clock() - start)
  end
  return best / SIDE ^ 2 * 1e9
end

local of_a_list = time(LOOPS[1])
for _, statement in ipairs(LOOPS) do
  local nanoseconds = time(statement)
  print(("%-18s %6.1f ns %5.1fx"):format(statement, nanoseconds, nanoseconds / of_a_list))
end
