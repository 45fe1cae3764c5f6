-- Holds a translated function against calling it, element by element.
local mpi = require "mpilua"

local translated = {}

local floats = {
  0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 10.0, 64.0, 0.5, -0.5, 2.5, -7.25, 0.1, 255.0, 1e-310, 1e308,
  0x1p31, 0x1p53, 0x1p63, -0x1p63, 0x1p63 - 1024, -0x1p63 - 2048, 1 / 0, -1 / 0, 0 / 0,
}
local integers = {
  0, 1, -1, 2, 3, -3, 7, 10, 63, 64, -64, 127, -128, 255, 32767, -32768, 65535, (1 << 31) - 1,
  -(1 << 31), (1 << 32) - 1, (1 << 53) + 1, -(1 << 53) - 1, math.maxinteger, math.mininteger,
}

local function store(array, value)
  array[1] = value
  return array[1]
end

-- The values at which arithmetic goes wrong, as far as they fit the dtype.
function translated.edges(dtype)
  if dtype == "bool" then return { false, true, true, false } end
  local cell, values = mpi.zeros(dtype, 1), {}
  for _, value in ipairs(dtype:find "float" and floats or integers) do
    local fits, stored = pcall(store, cell, value)
    if fits then values[#values + 1] = stored end
  end
  return values
end

-- Runs `action` and returns how often it called `f`, then what pcall gives.
function translated.count_calls(f, action)
  local calls = 0
  debug.sethook(function()
    if debug.getinfo(2, "f").func == f then calls = calls + 1 end
  end, "c")
  local ok, result = pcall(action)
  debug.sethook()
  return calls, ok, result
end

local function identical(a, b)
  if a ~= a then return b ~= b end
  return a == b and (a ~= 0 or 1 / a == 1 / b)
end

-- Calls the function on each value or pair, and sorts them by whether the result can be stored.
local function call_on_all(case)
  local cell, good, bad = mpi.zeros(case.result_dtype, 1), {}, {}
  local function call(...) return store(cell, (case.f(...))) end
  for _, a in ipairs(case.values) do
    for _, b in ipairs(case.arity == 2 and case.values or { false }) do
      local ok, result = pcall(call, table.unpack({ a, b }, 1, case.arity))
      table.insert(ok and good or bad, { a, b, result })
    end
  end
  return good, bad
end

local function run(case, rows)
  local left, right = mpi.zeros(case.dtype, #rows), mpi.zeros(case.dtype, #rows)
  for i, row in ipairs(rows) do
    left[i] = row[1]
    if case.arity == 2 then right[i] = row[2] end
  end
  return translated.count_calls(case.f, function()
    if case.arity == 1 then return left:map(case.f, case.result_dtype) end
    return mpi.elementwise(case.f)(left, right)
  end)
end

local function fail(case, row, what)
  local function show(x) return math.type(x) and ("%q"):format(x) or tostring(x) end
  error(("%s\non %s %s, %s into %s: wanted %s, but %s"):format(case.text or "", case.dtype,
    show(row[1]), show(row[2]), case.result_dtype, show(row[3]), what), 0)
end

-- Short arrays are not worth translating.
local function lengthen(rows)
  local count = #rows
  for i = count + 1, 37 do rows[i] = rows[i - count] end
end

local function check_results(case, good)
  local calls, ok, result = run(case, good)
  if not ok then fail(case, good[1], "it raised " .. result) end
  if calls > 0 then fail(case, good[1], "the function was called") end
  for i, row in ipairs(good) do
    if not identical(row[3], result[i]) then fail(case, row, ("got %q"):format(result[i])) end
  end
end

-- With a bad element among good ones, the function is called on that one alone, and raises.
local function check_errors(case, good, bad)
  local rows = table.move(good, 1, 20, 1, {})
  for _ = 1, math.min(#bad, 12) do
    local place, row = math.random(#rows), table.remove(bad, math.random(#bad))
    rows[place] = row
    local calls, ok = run(case, rows)
    if ok or calls ~= 1 then fail(case, row, ok and "it passed" or calls .. " calls were made") end
    rows[place] = good[1]
  end
end

-- `case` has f, arity, dtype, and optionally result_dtype, values and text. Returns true if the
-- function was translated and agrees, or false and the reason why it was not translated.
function translated.check(case)
  case.result_dtype = case.result_dtype or case.dtype
  case.values = case.values or translated.edges(case.dtype)
  local subject = case.arity == 2 and mpi.elementwise(case.f) or case.f
  local verdict, reason = mpi.translated(subject, case.dtype, case.result_dtype)
  local good, bad = call_on_all(case)
  if not verdict then
    if #good > 0 and reason:find "whatever the elements" then fail(case, good[1], reason) end
    return false, reason
  end
  if #good == 0 then
    lengthen(bad)
    if select(2, run(case, bad)) then fail(case, bad[1], "it passed") end
  else
    lengthen(good)
    check_results(case, good)
    check_errors(case, good, bad)
  end
  return true
end

return translated
