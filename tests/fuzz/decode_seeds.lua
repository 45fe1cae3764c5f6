-- Writes first inputs for decode_fuzzer.c into the folder arg[1]: envelopes, and their bodies.
local mpi = require "mpilua.serial"

local cycle = { name = "cycle" }
cycle[cycle] = cycle
local class = { __mode = "k" }
class.__index, class.default = class, setmetatable({ 1 }, class)
local records, deep = {}, {}
for i = 1, 300 do records[i] = { id = i } end
for i = 1, 40 do deep = { deep, [i + 1] = i } end
local long, array = ("text"):rep(10), mpi.array("int16", { { 1, 2 }, { 3, 4 } })

local values = {
  { 0, -1, 300, 70000, math.mininteger, 0.5, true, false, nil, "" },
  { long, long, array, array, mpi.array("bool", { true }), mpi.zeros("complex64", 0, 3) },
  cycle, class, records, deep, math.floor, function() return cycle end,
}
for i, value in ipairs(values) do
  local encoded = mpi.encode(value)
  for kind, bytes in pairs { envelope = encoded, body = encoded:sub(18, -5) } do
    local file <close> = assert(io.open(("%s/%s-%d"):format(arg[1], kind, i), "wb"))
    assert(file:write(bytes))
  end
end
