-- Writes first inputs for decode_fuzzer.c into the folder arg[1]: envelopes, their bodies, and
-- a message with records.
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

local function write(name, bytes)
  local file <close> = assert(io.open(arg[1] .. "/" .. name, "wb"))
  assert(file:write(bytes))
end

for i, value in ipairs(values) do
  local encoded = mpi.encode(value)
  write("envelope-" .. i, encoded)
  write("body-" .. i, encoded:sub(18, -5))
end
write("records", table.concat {
  "\x0B\0\5",                    -- a list of 5
  "\x9D\7\2\xA1x\x21y\x41\x21a", -- at 3, shared: shape 7 has the keys x, at 6, and y
  "\x1C\7\x08\6\x08\3",          -- a record of that shape, with references to both
  "\x1D\7\1\x08\6\x09\2ab",      -- the shape gets other keys
  "\x1C\7\x02", "\x1C\7\0", "\x0C",
})
