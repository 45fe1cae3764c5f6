local mpi = require "mpilua"
local expect = require "tests.support.expect"
local farm = require "tests.support.farm"
local launch = require "tests.support.launch"

local HEADER_SIZE = 48
local path = launch.folder() .. "/checkpoint"

local function label(x)
  return "result " .. tostring(x)
end

-- The results, and the indices of the tasks that had to run.
local function resume(items, f, key)
  local ran = {}
  local results = mpi.self:map(function(item, index)
    ran[#ran + 1] = index
    return (f or label)(item)
  end, items, { checkpoint = path, key = key })
  return results, ran
end

local function fresh(items, f)
  os.remove(path)
  resume(items, f)
  return launch.read(path)
end

local function expect_refused(bytes, items, ...)
  launch.write(path, bytes)
  expect.raises(function() resume(items) end, path, ...)
  expect.same(bytes, launch.read(path), "the file")
end

local function flipped(bytes, position)
  return bytes:sub(1, position - 1) .. string.char(bytes:byte(position) ~ 0x40)
    .. bytes:sub(position + 1)
end

describe("a checkpoint", function()
  local items, wanted = { 1, 2, 3 }, { "result 1", "result 2", "result 3" }
  local whole, record_size

  setup(function()
    whole = fresh(items)
    record_size = (#whole - HEADER_SIZE) // 3
  end)

  it("cut at any byte keeps its whole records and drops the torn one", function()
    for size = 0, #whole do
      launch.write(path, whole:sub(1, size))
      local kept = math.max(0, (size - HEADER_SIZE) // record_size)
      expect.same({ wanted, { table.unpack(items, kept + 1) } }, { resume(items) })
      expect.same(#whole, #launch.read(path))
      expect.same({ wanted, {} }, { resume(items) })
    end
  end)

  it("loses only the damaged record, whichever byte is changed", function()
    for position = HEADER_SIZE + 1, #whole do
      launch.write(path, flipped(whole, position))
      local damaged = (position - HEADER_SIZE - 1) // record_size + 1
      expect.same({ wanted, { damaged } }, { resume(items) })
    end
  end)

  it("keeps the records that other ranks wrote behind a torn one", function()
    local behind = whole:sub(HEADER_SIZE + record_size + 1)
    for size = 1, record_size - 2 do
      launch.write(path, whole:sub(1, HEADER_SIZE + size) .. behind)
      expect.same({ wanted, { 1 } }, { resume(items) })
    end
  end)

  it("does not mistake a torn result that holds a checkpoint for records", function()
    launch.write(path, fresh(items, function() return whole end):sub(1, HEADER_SIZE + #whole + 45))
    expect.same({ 1, 2, 3 }, select(2, resume(items)))
  end)

  it("is refused and left untouched if its header is damaged or of a later version", function()
    for position = 1, HEADER_SIZE do expect_refused(flipped(whole, position), items) end
    expect_refused(whole:sub(1, 16) .. "\3" .. whole:sub(18), items, "version 3")
  end)

  it("is refused and left untouched if it is some other file", function()
    for _, bytes in ipairs { "x", "\n", ("a,b\n"):rep(100), mpi.encode(items), ("\0"):rep(60) } do
      expect_refused(bytes, items, "not a checkpoint")
    end
  end)

  it("must be a file that can be written", function()
    for _, case in ipairs {
      { launch.folder(), "directory" }, { "/dev/null", "regular file" },
      { path .. "s/x", "No such" },
    } do
      expect.raises(function() mpi.self:map(label, items, { checkpoint = case[1] }) end,
        case[1], case[2])
    end
  end)

  it("is released even if no Lua code can finish, as after Ctrl-C at the prompt", function()
    os.remove(path)
    local interrupted = coroutine.create(function()
      pcall(resume, items, function() debug.sethook(error, "", 1) end)
    end)
    assert.is_false((coroutine.resume(interrupted)))
    expect.same(wanted, (resume(items)))
  end)

  it("redoes a result that it can no longer rebuild", function()
    local Class = {}
    mpi.register("checkpoint_spec.Class", Class,
      { encode = function() return 1 end, decode = error })
    os.remove(path)
    expect.raises(function() resume({ 1 }, function() return setmetatable({}, Class) end) end)
    expect.same({ { "result 1" }, { 1 } }, { resume { 1 } })
    expect.same({ { "result 1" }, {} }, { resume { 1 } })
  end)
end)

describe("the items of a checkpoint", function()
  local function ring(names, start)
    local nodes = {}
    for index, name in ipairs(names) do nodes[index] = { name = name } end
    for index, node in ipairs(nodes) do
      node.after, node.before = nodes[index % #nodes + 1], nodes[(index - 2) % #nodes + 1]
    end
    return nodes[start or 1]
  end

  it("are told from any others, and the file is left untouched even if torn", function()
    local lists = {
      {}, { 1 }, { 1.0 }, { "1" }, { 0.0 }, { -0.0 }, { 1, 2 }, { 2, 1 }, { true }, { "true" },
      table.pack(nil), { false }, { "ab", "c" }, { "a", "bc" }, { {} }, { { {} } }, { { 1, 2 } },
      { { 2, 1 } }, { { a = 1, b = 2 } }, { { a = 2, b = 1 } }, { { [{ 1 }] = 2 } },
      { { [{ 2 }] = 1 } }, { ring { "a", "b", "c" } }, { ring { "a", "c", "b" } },
      { mpi.zeros("int8", 4) }, { mpi.zeros("uint8", 4) }, { mpi.zeros("int8", 2, 2) },
      { mpi.zeros("int8", 4):fill(1) },
    }
    for position, items in ipairs(lists) do
      local torn = fresh(items) .. "torn"
      for other = position + 1, #lists do expect_refused(torn, lists[other], "other items") end
    end
  end)

  it("are recognized however their tables were built", function()
    local function build(first, final, stride)
      local item, shared = {}, { 0 / 0 }
      for i = first, final, stride do
        item["key" .. i], item[i], item[{ i % 3 }] = { i }, stride > 0 and shared or { -(0 / 0) }, i
        item["gone" .. i * stride] = true
      end
      for i = first, final, stride do item["gone" .. i * stride] = nil end
      return { item, ring { "a", "b", "c", "d" } }
    end
    fresh(build(1, 50, 1))
    expect.same({}, select(2, resume(build(50, 1, -1))))
  end)

  it("may be deep, or share tables at every level", function()
    local deep = {}
    for _ = 1, 9000 do deep = { deep, deep } end
    fresh({ deep })
    expect.same({}, select(2, resume { deep }))
  end)

  it("may hold values that travel by name, which alone need version 2", function()
    local marker, settings = io.tmpfile(), { size = 1 }
    mpi.register("checkpoint_spec.marker", marker)
    mpi.register("checkpoint_spec.settings", settings)
    expect.same(1, fresh({ settings }):byte(17))
    local named = fresh { { f = math.sin, null = marker } }
    expect.same(2, named:byte(17))
    expect.same({}, select(2, resume { { f = math.sin, null = marker } }))
    expect_refused(named, { { f = math.cos, null = marker } }, "other items")
    expect_refused(named, { { f = math.sin, null = io.stdout } }, "other items")
  end)

  it("are refused, before a file is made, if a later run could not recognize them", function()
    local member = {}
    member.friends = { [member] = true }
    os.remove(path)
    expect.raises(function() resume { 1, { steps = { 1, { f = label } } } } end,
      "item 2", "a function at steps[2].f")
    expect.raises(function() resume { io.tmpfile() } end, "item 1 is a userdata")
    expect.raises(function() resume { member } end, "item 1", "cycle")
    assert.is_nil(io.open(path))
  end)
end)

local function name_of(item)
  return item.name
end

local function size_of(item)
  return item.size
end

describe("a checkpoint with keys", function()
  local a, b, c = { name = "a", size = 1 }, { name = "", size = 2 }, { name = "c\0é", size = 3 }

  before_each(function() os.remove(path) end)

  it("lets items come, go and move, and redoes one that has changed", function()
    resume({ a, b }, size_of, name_of)
    expect.same({ { 3, 2, 1 }, { 1 } }, { resume({ c, b, a }, size_of, name_of) })
    expect.same({ { 3, 7 }, { 2 } }, { resume({ c, { name = "a", size = 7 } }, size_of, name_of) })
    expect.same({ a = 7, [""] = 2, [c.name] = 3 }, (mpi.read_checkpoint(path)))
    expect.same({ { 2, 1 }, { 2 } }, { resume({ b, a }, size_of, name_of) })
  end)

  it("knows an item in a cycle wherever the list has it", function()
    local one, other = { name = "one" }, { name = "other" }
    one.partner, other.partner = other, one
    resume({ one, other }, name_of, name_of)
    expect.same({}, select(2, resume({ other, one }, name_of, name_of)))
  end)

  it("loses only the record that is cut or damaged", function()
    resume({ a }, size_of, name_of)
    local first = #launch.read(path)
    resume({ a, c }, size_of, name_of)
    local whole = launch.read(path)
    for position = HEADER_SIZE + 1, #whole do
      launch.write(path, flipped(whole, position))
      expect.same({ { 1, 3 }, { position <= first and 1 or 2 } },
        { resume({ a, c }, size_of, name_of) })
      launch.write(path, whole:sub(1, position - 1))
      expect.same(position > first and { a = 1 } or {}, (mpi.read_checkpoint(path)))
      expect.same(position - 1, #launch.read(path))
    end
  end)

  it("is refused by other kinds of call, and refuses their files", function()
    local calls = {
      function() resume { a } end,
      function() resume({ a }, size_of, name_of) end,
      function() mpi.self:pool(tostring, { checkpoint = path }) end,
    }
    for made, make in ipairs(calls) do
      os.remove(path)
      make()
      local bytes = launch.read(path)
      for used, use in ipairs(calls) do
        if used ~= made then expect.raises(use, path, "it was made by") end
      end
      expect.same(bytes, launch.read(path))
    end
  end)
end)

describe("mpi.read_checkpoint", function()
  it("finds records of any size behind damage of any size", function()
    local items = { 10, 200000, 65536 - 60, 10 }
    local function text(size) return ("x"):rep(size) end
    local whole = fresh(items, text)
    for _, junk in ipairs { 0, 65536 - 4, 65536 - 8, 150000 } do
      launch.write(path, whole:sub(1, HEADER_SIZE) .. ("?"):rep(junk) .. whole:sub(HEADER_SIZE + 1))
      expect.same(farm.numbers(4, function(i) return text(items[i]) end),
        (mpi.read_checkpoint(path)))
    end
  end)

  it("reads a file that a job holds, from its first byte on", function()
    launch.write(path, "")
    expect.same({ {}, {} }, { mpi.read_checkpoint(path) })
    expect.same({ 0, 1, 2 },
      (resume({ 1, 2, 3 }, function() return #mpi.read_checkpoint(path) end)))
  end)

  it("says which results it cannot rebuild", function()
    local Class = {}
    mpi.register("checkpoint_spec.Lost", Class, { encode = tostring, decode = error })
    os.remove(path)
    pcall(resume, { 1, 2 }, function(x) return x == 1 or setmetatable({}, Class) end)
    local results, errors = mpi.read_checkpoint(path)
    expect.same({ true }, results)
    expect.mentions(errors[2], "checkpoint_spec.Lost")
  end)

  it("names the cause if it cannot read", function()
    launch.write(path, "a,b\n")
    expect.raises(function() mpi.read_checkpoint(path) end, path, "not a checkpoint")
    expect.raises(function() mpi.read_checkpoint(path .. "s") end, "No such file")
    expect.raises(function() mpi.read_checkpoint() end, "must be a path")
  end)
end)

-- The samples are never to be made again: they stand for the files that users keep.
describe("a checkpoint of version 1", function()
  it("is still read, and appended to", function()
    local cycle = { name = "cycle", inner = {} }
    cycle.inner.outer = cycle
    local items = table.pack(7, 2.5, "text\0é", nil, false, { x = 1, { true }, [{}] = 0 / 0 },
      cycle, mpi.array("float32", { { 1, 2 }, { 3, 4 } }), "unfinished")
    launch.write(path, launch.read("tests/data/version1.checkpoint"))
    local results, ran = resume(items)
    expect.same({ 9 }, ran)
    local wanted = farm.numbers(8, function(index) return { index, items[index] } end)
    wanted[6], wanted[9] = nil, "result unfinished"
    expect.same(wanted, results)
    expect.same({}, select(2, resume(items)))
  end)
end)

describe("a checkpoint of version 2", function()
  local function start_from(kind)
    launch.write(path, launch.read(("tests/data/version2-%s.checkpoint"):format(kind)))
  end

  it("is still read for items that hold names", function()
    mpi.register("sample", label)
    start_from "list"
    expect.same({ { "old", "old", "result 3" }, { 3 } }, { resume { math.sin, { label }, 3 } })
  end)

  it("is still read for items with keys", function()
    start_from "keys"
    local items = { { name = "c" }, { name = "b", f = math.sin }, { name = "a", size = 1.5 } }
    expect.same({ { "c", "old", "old" }, { 1 } }, { resume(items, name_of, name_of) })
  end)

  it("is still read for a pool", function()
    start_from "pool"
    expect.same({ "old", "old" }, mpi.self:pool(function(pool)
      local first = pool:submit({ key = "first" }, error, 1, { "x" })
      local between = pool:submit(function() return { 2.5 } end, first)
      local last = pool:submit({ key = "last", after = { first } }, error, between, false)
      return { first:result(), last:result() }
    end, { checkpoint = path }))
  end)
end)
