-- Random graphs of tables, closures and arrays come back as graphs of the same shape, whether
-- tables are read and filled directly or through Lua's API.
local assert = _G.assert -- busted's is too slow for inner loops
local mpi = require "mpilua.serial"
local world = require("mpilua").world
local expect = require "tests.support.expect"

local random = math.random

local function random_text()
  local length = ({ random(0, 6), random(28, 44), random(8000, 8400) })[random(41) // 20 + 1]
  return string.char(random(0, 255), random(0, 2)):rep(length):sub(1, length)
end

local function random_plain()
  local kind = random(5)
  if kind == 1 then return random(0) >> random(0, 63) end
  if kind == 2 then return -(random(0) >> random(0, 63)) end
  if kind == 3 then return (string.unpack("d", string.pack("j", random(0)))) end
  return kind == 4 and random_text() or random(2) == 1
end

local function random_array()
  local dtype = ({ "int8", "uint16", "float32", "int64", "complex128" })[random(5)]
  local rows, columns = random(0, 3), ({ 0, 2, 700 })[random(3)]
  local bytes = #mpi.zeros(dtype, rows, columns):tobytes()
  local data = string.pack("jB", random(0), 1):rep(bytes // 9 + 1):sub(1, bytes)
  return mpi.frombytes(dtype, data):reshape(rows, columns)
end

-- Its first upvalue is its label.
local function new_closure(label)
  local first, second = nil, nil
  return function() return label, first, second end
end

-- Tables and closures carry labels, by which they are recognized as keys.
local function label_of(value)
  if type(value) == "table" then return rawget(value, "label") end
  return type(value) == "function" and value()
end

local function fill_table(t, pick, pick_key)
  local most = ({ 3, 12, 80 })[random(3)]
  for _ = 1, random(0, most) do
    local key = pick_key()
    if key == key and not mpi.isarray(key) then t[key] = pick() end
  end
  local holes = random(0, 2) * 0.3
  for i = 1, random(0, most) do
    if random() >= holes then t[i] = pick() end
  end
  -- Removed entries leave dead keys, and `#` changes how a table notes the size of its list.
  for key in next, t do
    if key ~= "label" and random() < holes / 2 then t[key] = nil end
  end
  return #t
end

local Class = { label = 0.5 }
mpi.register("value_property_spec.Class", Class)

-- Plain data is what mpi.copy copies without the encoder.
local function random_graph(is_plain)
  local nodes, tables, closures = {}, {}, {}
  for label = 1, random(30) do
    local kind = label == 1 and 3 or random(5)
    if is_plain and kind == 2 then kind = 3 end
    nodes[label] = kind == 1 and random_array() or kind == 2 and new_closure(label)
      or { label = label }
    table.insert(kind == 2 and closures or kind > 2 and tables or {}, nodes[label])
  end
  for _ = 1, 5 do nodes[#nodes + 1] = random_text() end
  local function pick() return random(3) == 1 and nodes[random(#nodes)] or random_plain() end
  for _, t in ipairs(tables) do
    fill_table(t, pick, is_plain and random_plain or pick)
    if random(4) == 1 then setmetatable(t, is_plain and Class or tables[random(#tables)]) end
  end
  for _, closure in ipairs(closures) do
    debug.setupvalue(closure, 2, pick())
    debug.upvaluejoin(closure, 3, closures[random(#closures)], random(2, 3))
  end
  return nodes[1]
end

-- Enough small tables that they travel as records: of a few shapes, or of more than are remembered.
local function random_records()
  local shapes, texts, list = {}, {}, { label = 0 }
  for i = 1, 20 do texts[i] = random_text() end
  for i = 1, ({ 1, 4, 90 })[random(3)] do
    shapes[i] = {}
    for j = 1, ({ 0, 3, 3, 15, 31, 32 })[random(6)] do
      shapes[i][j] = random(30) == 1 and texts[random(#texts)] or "field" .. random(60)
    end
  end
  local shape = shapes[1]
  for i = 1, 120 do
    if random(3) == 1 then shape = shapes[random(#shapes)] end
    local record = { label = i }
    for _, key in ipairs(shape) do
      record[key] = random(4) == 1 and texts[random(#texts)] or random_plain()
    end
    local oddity = random(30)
    if oddity == 1 and shape[1] then record[shape[1]] = nil end
    if oddity == 2 then record[random(2)] = i end
    if oddity == 3 then record.other = list[random(i)] end
    if oddity == 4 then setmetatable(record, Class) end
    list[i] = oddity == 5 and list[random(i)] or record
  end
  list[list[random(#list)]] = true
  return list
end

local function assert_isomorphic(original, copy)
  local images, sources = {}, {}

  -- True the first time, and raises unless the pairing is one to one.
  local function pair_up(a, b)
    local known = images[a] ~= nil or sources[b] ~= nil
    assert(not rawequal(a, b), "an object was not copied")
    assert(not known or rawequal(images[a], b), "sharing differs")
    images[a], sources[b] = b, a
    return not known
  end

  local compare

  local function compare_tables(a, b)
    local labelled, balance = {}, 0
    for key in next, b do
      labelled[label_of(key) or 0], balance = key, balance + 1
    end
    for key, value in next, a do
      local other = label_of(key) and labelled[label_of(key)] or key
      compare(key, other)
      compare(value, b[other])
      balance = balance - 1
    end
    assert(balance == 0, "the copy has more keys")
    compare(getmetatable(a), getmetatable(b))
  end

  function compare(a, b)
    if rawequal(a, Class) then return assert(rawequal(a, b), "a registered table was copied") end
    if not label_of(a) and not mpi.isarray(a) then return expect.same(a, b) end
    assert(type(a) == type(b), "types differ")
    if not pair_up(a, b) then return end
    if mpi.isarray(a) then return expect.same(a, b) end
    if type(a) == "table" then return compare_tables(a, b) end
    for i = 1, 3 do
      pair_up(debug.upvalueid(a, i), debug.upvalueid(b, i))
      compare(select(2, debug.getupvalue(a, i)), (select(2, debug.getupvalue(b, i))))
    end
  end

  compare(original, copy)
end

-- A table that was filled directly must still grow and shrink as Lua expects.
local function churn(t)
  local keys = {}
  for key in next, t do keys[#keys + 1] = key end
  for i = 1, 20 do rawset(t, "extra" .. i, {}) end
  for _, key in ipairs(keys) do assert(rawget(t, key) ~= nil, "a key was lost") end
  for i = 1, 20 do rawset(t, "extra" .. i, nil) end
  return t
end

local use_internals = mpi.internal.use_internals

-- The receiver reads tables in the other way than the sender.
local function send_across(value, is_direct)
  local request = world:isend(value, world.rank)
  use_internals(not is_direct)
  local received = world:recv(world.rank)
  request:wait()
  return received
end

local function round_trips(value)
  for _, is_direct in ipairs { false, true } do
    use_internals(is_direct)
    local results = {
      mpi.copy(value),
      -- A function beside it sends the value through the encoder and the decoder.
      mpi.copy { value, function() end }[1],
      mpi.decode(mpi.encode(value), { functions = true }),
      send_across(value, is_direct),
    }
    collectgarbage("step")
    for _, result in ipairs(results) do assert_isomorphic(value, churn(result)) end
  end
end

local SEEDS = tonumber(os.getenv "MPILUA_VALUE_SEEDS") or 20

describe("random values survive a round trip", function()
  local was_direct = mpi.internal.use_internals()

  after_each(function()
    collectgarbage("incremental", 200, 100, 13)
    mpi.internal.use_internals(was_direct)
  end)

  for index, collector in ipairs {
    { "as it is", "incremental", 200, 100, 13 },
    { "that never pauses", "incremental", 100, 100, 1 },
    { "that never pauses, in its longest steps", "incremental", 100, 1000, 1 },
    { "that is generational and eager", "generational", 1, 20 },
  } do
    it("with a collector " .. collector[1], function()
      collectgarbage(table.unpack(collector, 2))
      for seed = (index - 1) * SEEDS + 1, index * SEEDS do
        math.randomseed(seed)
        local value = seed % 5 == 0 and random_records() or random_graph(seed % 2 == 0)
        local ok, message = pcall(round_trips, value)
        assert(ok, ("seed %d: %s"):format(seed, message))
      end
    end)
  end

  it("when their strings are garbage that the collector has yet to sweep", function()
    local function word(i) return ("%3d"):format(i):rep(14):sub(1, 3 + i % 40) end
    local encoded = {}
    for i = 1, 300 do encoded[i] = mpi.encode { word(i) } end
    collectgarbage("incremental", 100, 4, 1)
    collectgarbage()
    collectgarbage("stop")
    finally(function() collectgarbage("restart") end)
    for i = 1, #encoded do mpi.decode(encoded[i]) end
    -- The sweep begins when weak tables have been cleared, and takes these newer objects first.
    for _ = 1, 5000 do local _ = {} end
    local weak, kept = setmetatable({ {} }, { __mode = "v" }), {}
    repeat collectgarbage("step") until not weak[1]
    for i = 1, #encoded do kept[i] = mpi.decode(encoded[i]) end
    collectgarbage()
    for i = 1, #encoded do assert(rawequal(kept[i][1], word(i)), "a string was lost") end
  end)

  it("and are collected in a loop that allocates nothing else", function()
    local value = {}
    for i = 1, 100 do value[i] = { id = i, text = ("x"):rep(i) } end
    for call, argument in pairs { [mpi.copy] = value, [mpi.decode] = mpi.encode(value) } do
      collectgarbage()
      local before = collectgarbage("count")
      for _ = 1, 2000 do call(argument) end
      assert(collectgarbage("count") < 3 * before + 1000, "garbage piles up")
      collectgarbage()
      assert(math.abs(collectgarbage("count") - before) < 500, "memory is miscounted")
    end
  end)
end)

describe("mpi.copy", function()
  it("gives a list with holes the length that a receiver sees", function()
    for bits = 0, 255 do
      local slots, pairs_ = {}, {}
      for i = 1, 8 do
        slots[i] = bits >> (i - 1) & 1 == 1 and "1" or "nil"
        pairs_[i] = ("[%d] = %s"):format(i, slots[i])
      end
      for _, fields in ipairs { slots, pairs_ } do
        local list = load("return {" .. table.concat(fields, ",") .. "}")()
        expect.same(#world:sendrecv(list, { dest = world.rank }), #mpi.copy(list))
        expect.same(#world:sendrecv({ list }, { dest = world.rank })[1], #mpi.copy { list }[1])
      end
    end
  end)

  it("takes no room for entries that were removed", function()
    local drained, copies = {}, {}
    for i = 1, 1 << 14 do drained[i], drained[i + 0.5] = i, i end
    for key in next, drained do drained[key] = key == 1 or nil end
    collectgarbage()
    local before = collectgarbage("count")
    for i = 1, 20 do copies[i] = mpi.copy(drained) end
    assert(collectgarbage("count") - before < 100)
    expect.same({ true }, copies[20])
  end)

  it("mistakes no new object for one that a finalizer has dropped meanwhile", function()
    local value, late = {}, {}
    for i = 1, 50 do value[i] = { tag = "old" } end
    for i = 51, 62 do value[i] = mpi.zeros("float64", 1 << 20) end
    value[63] = { late }
    local function fill()
      for i = 1, 50 do late[i] = { tag = "new" } end
    end
    collectgarbage()
    setmetatable({}, { __gc = function()
      for i = 1, 50 do value[i] = false end
      setmetatable({}, { __gc = fill })
    end })
    local copy = mpi.copy(value)
    assert(#late == 50, "the finalizers did not run during the copy")
    for _, entry in ipairs(copy[63][1]) do expect.same("new", entry.tag) end
  end)
end)

it("the layout of this Lua's tables is known", function()
  assert(mpi.internal.use_internals() or os.getenv "MPILUA_TABLES" == "api")
end)
