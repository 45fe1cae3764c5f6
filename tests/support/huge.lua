-- Data past 2^31 bytes that is quick to make and to check: a constant, with marks at a stride that
-- no segment size divides.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local memory = require "tests.support.memory"

local STRIDE = 999983

local huge = { BYTES = (1 << 31) + 12345 }

local function mark(index) return index // STRIDE % 13 + 1 end

function huge.array(seed, bytes)
  local array = mpi.zeros("uint8", bytes):fill(seed)
  for index = bytes, 1, -STRIDE do array[index] = seed + mark(index) end
  return array
end

function huge.text(seed, bytes)
  local text = huge.array(seed, bytes):tobytes()
  collectgarbage()
  return text
end

local function sum_of(data)
  if mpi.isarray(data) then return data:sum() end
  local sum = 0
  for first = 1, #data, 1 << 24 do
    sum = sum + mpi.frombytes("uint8", data:sub(first, first + (1 << 24) - 1)):sum()
    collectgarbage()
  end
  return sum
end

-- Checks an array or a string. With `terms`, it is the sum of that many, whose seeds total `seed`.
function huge.check(data, seed, bytes, terms)
  expect.same(bytes, #data, "length")
  local sum = seed * bytes
  for index = bytes, 1, -STRIDE do
    local extra = mark(index) * (terms or 1)
    local byte = mpi.isarray(data) and data[index] or data:byte(index)
    expect.same(seed + extra, byte, "byte " .. index)
    sum = sum + extra
  end
  expect.same(sum, sum_of(data), "sum")
end

-- Calls `f(out)` with a new array of that size; the call may need 64 MiB more.
function huge.into(bytes, f)
  local out = mpi.zeros("uint8", bytes):fill(255)
  local before = memory.resident()
  f(out)
  local extra = memory.peak() - before
  assert(extra <= 64, ("%.0f MiB beyond the input and output"):format(extra))
  return out
end

return huge
