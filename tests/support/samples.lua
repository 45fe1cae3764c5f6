-- Test data as functions of a seed, so that each rank has its own and can work out the others'.
local mpi = require "mpilua"

local samples = {}

-- Where the protocol changes: values up to about `opening_bytes` ride in a collective's first
-- exchange, and typed reductions go in pieces of `piece_bytes`.
local segment_bytes = tonumber(os.getenv("MPILUA_SEGMENT_BYTES")) or math.maxinteger
samples.opening_bytes = math.min(8192, segment_bytes)
samples.piece_bytes = math.min(256 * 1024, segment_bytes)
samples.bulk_bytes = 2 * samples.opening_bytes + 72

-- Repeated data has a prime period, so that a piece in the wrong place shows.
samples.PERIOD = 61

local function repeated(unit, bytes)
  return unit:rep(bytes // #unit + 1):sub(1, bytes)
end

-- One period of bytes below `limit`. Specs ask for the same few again and again.
local function periods_below(limit)
  return setmetatable({}, { __index = function(known, seed)
    local codes = {}
    for i = 1, samples.PERIOD do codes[i] = (seed * 37 + i * (seed // 7 % 50 + 5)) % limit end
    known[seed] = string.char(table.unpack(codes))
    return known[seed]
  end })
end

local byte_periods, number_periods = periods_below(256), periods_below(101)

function samples.text(seed, bytes) return repeated(byte_periods[seed], bytes) end

-- `count` elements that repeat the list.
function samples.tiled(dtype, list, count)
  local unit = mpi.array(dtype, list):tobytes()
  return mpi.frombytes(dtype, repeated(unit, count * (#unit // #list)))
end

-- An array of that shape, of whole numbers from 0 to 100, which every real dtype holds exactly.
function samples.array(seed, dtype, ...)
  local count = 1
  for _, length in ipairs { ... } do count = count * length end
  return mpi.frombytes("uint8", repeated(number_periods[seed], count)):astype(dtype):reshape(...)
end

local function record(seed)
  local value = { id = seed, [true] = -0.0, [0.5] = { "x", seed / 3 }, nan = 0 / 0 }
  value.itself = value
  return value
end

local function long_list(seed)
  local list = {}
  for i = 1, 8 do list[i] = samples.text(seed + i, samples.bulk_bytes // 8) end
  return list
end

local function mixed(seed)
  local kinds = {
    seed, samples.text(seed, samples.bulk_bytes), nil, samples.array(seed, "int16", 2, 2),
    record(seed), samples.array(seed, "float64", samples.bulk_bytes // 8), false,
  }
  return kinds[seed % 7 + 1]
end

-- Pairs of a name and a function from a seed to a value.
samples.kinds = {
  { "nil", function() return nil end },
  { "booleans", function(seed) return seed % 2 == 1 end },
  { "integers", function(seed) return math.mininteger + seed end },
  { "floats", function(seed) return -(seed + 0.0) end },
  { "short strings", function(seed) return ("\0\255"):rep(seed % 9) end },
  { "long strings", function(seed) return samples.text(seed, samples.bulk_bytes + seed) end },
  { "cyclic records", record },
  { "long lists", long_list },
  { "small arrays", function(seed) return samples.array(seed, "uint8", seed % 3, 2, 3) end },
  { "large arrays", function(seed)
    return samples.array(seed, "float32", samples.bulk_bytes // 8 + seed % 4, 2)
  end },
  { "arrays in tables", function(seed)
    return { samples.array(seed, "int64", samples.bulk_bytes // 8), mpi.zeros("bool", seed % 4) }
  end },
  { "another kind on each rank", mixed },
}

return samples
