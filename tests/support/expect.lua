-- Assertions that are stricter than busted's (1 is not 1.0, nor 0.0 -0.0; NaN is NaN), know arrays
-- and cycles, are quick enough for inner loops, and work in scripts that run without busted.
local mpi = require "mpilua"

local expect = {}

local function show(value)
  local text = type(value) == "string" and ("%q"):format(value) or tostring(value)
  return #text > 200 and ("%s... (%d bytes)"):format(text:sub(1, 200), #text) or text
end

local function same_leaf(a, b)
  if math.type(a) == "float" and math.type(b) == "float" then
    return a ~= a and b ~= b or string.pack("d", a) == string.pack("d", b)
  elseif mpi.isarray(a) and mpi.isarray(b) then
    return a.dtype == b.dtype and table.concat(a.shape, " ") == table.concat(b.shape, " ")
      and a:tobytes() == b:tobytes()
  end
  return rawequal(a, b) and math.type(a) == math.type(b)
end

-- The path to the first difference and what it is, or nil.
local function difference(wanted, got, partners)
  if type(wanted) ~= "table" or type(got) ~= "table" then
    if same_leaf(wanted, got) then return nil end
    return (": expected %s, got %s"):format(show(wanted), show(got))
  end
  if partners[wanted] == got then return nil end
  partners[wanted] = got
  for key, value in next, wanted do
    local found = difference(value, rawget(got, key), partners)
    if found then return ("[%s]%s"):format(show(key), found) end
  end
  for key, value in next, got do
    if rawget(wanted, key) == nil then
      return ("[%s]: expected nil, got %s"):format(show(key), show(value))
    end
  end
end

function expect.same(wanted, got, label)
  local found = difference(wanted, got, {})
  if found then error((label or "value") .. found, 2) end
end

-- Key words, since the wording of errors may change.
function expect.mentions(message, ...)
  if type(message) ~= "string" then error("expected a message, got " .. show(message), 2) end
  for _, words in ipairs { ... } do
    if not message:find(words, 1, true) then
      error(("expected %q in: %s"):format(words, message), 2)
    end
  end
end

function expect.raises(f, ...)
  local ok, message = pcall(f)
  if ok then error("expected an error", 2) end
  expect.mentions(message, ...)
  return message
end

-- `f` raises one message with these words on every rank of `comm`, which works afterwards.
function expect.all_raise(comm, f, ...)
  local ok, message = pcall(f)
  local messages = comm:allgather(not ok and message)
  if ok then error("expected an error", 2) end
  for rank = 0, comm.size - 1 do
    expect.same(message, messages[rank + 1], "the error of rank " .. rank)
  end
  expect.mentions(message, ...)
  return message
end

return expect
