local mpi = require "mpilua.serial"
local expect = require "tests.support.expect"

local function through_a_string(value)
  return mpi.decode(mpi.encode(value), { functions = true })
end

local function nested(levels, wrap)
  local value = "core"
  for _ = 1, levels do value = wrap(value) end
  return value
end

for _, way in ipairs { { "copy", mpi.copy }, { "encode and decode", through_a_string } } do
  local send = way[2]

  describe(way[1], function()
    it("keep the type and bits of numbers", function()
      local numbers = { 0.0, -0.0, 1.0, 0.1, 5e-324, math.huge, -math.huge, 0 / 0 }
      numbers[#numbers + 1] = string.unpack("<d", "\1\2\3\4\5\6\xF4\xFF")
      for bit = 0, 63 do
        for step = -1, 1 do
          for _, n in ipairs { (1 << bit) + step, step - (1 << bit) } do
            table.move({ n, n + 0.0, n + 0.5 }, 1, 3, #numbers + 1, numbers)
          end
        end
      end
      local list = send(numbers)
      for i, number in ipairs(numbers) do
        local format = math.type(number) == "float" and "d" or "j"
        for _, got in ipairs { list[i], send(number), send({ x = number }).x } do
          assert(math.type(got) == math.type(number) and format:pack(got) == format:pack(number), i)
        end
      end
    end)

    it("keep nil, booleans and any bytes", function()
      assert.is_nil(send(nil))
      expect.same({ false, true, "1", 1 }, send { false, true, "1", 1 })
      for _, length in ipairs { 0, 1, 31, 32, 40, 41, 127, 128, 8192, 8193, 70000 } do
        local text = ("\0\255\n"):rep(length):sub(1, length)
        expect.same({ text, [text] = text }, send { text, [text] = text })
      end
    end)

    it("keep holes, sparse tables and lists with other keys", function()
      local sparse, in_hash_part = {}, { a = 1, b = 2, c = 3, d = 4, e = 5 }
      for bit = 62, 0, -1 do sparse[1 << bit] = bit end
      for i = 3, 1, -1 do in_hash_part[i] = i end
      for _, value in ipairs {
        sparse, in_hash_part, { nil, nil, 3 }, { 1, nil, 3, x = 4 }, table.pack(nil, 2, nil),
        { 1, 2, [0] = 0, [-1] = -1, [1.5] = 1.5, ["1"] = "one", [math.mininteger] = 0, [true] = 1 },
      } do
        expect.same(value, send(value))
      end
    end)

    it("keep cycles and sharing, also among keys", function()
      local shared, twin, array = {}, {}, mpi.array("int8", { 1 })
      local value = { shared, twin, array, array, [shared] = twin }
      shared[value] = value
      local got = send(value)
      assert(got ~= value and got[1] ~= shared and got[1] ~= got[2])
      assert(got[got[1]] == got[2] and got[1][got] == got and rawequal(got[3], got[4]))
    end)

    it("give arrays, and views, memory of their own", function()
      for _, rows in ipairs { 0, 3, 5000 } do
        local whole = mpi.zeros("complex64", rows + 1, 2):fill { 1, -2 }
        local value = { whole:slice(2, rows + 1), whole }
        local got = send(value)
        expect.same(value, got)
        got[1]:fill { 9, 9 }
        expect.same({ 1.0, -2.0 }, got[2]:get(rows + 1, 1))
        expect.same({ 1.0, -2.0 }, whole:get(rows + 1, 1))
      end
    end)

    it("carry metatables, and run no metamethod", function()
      local metatable = { __metatable = "hidden", kind = "trap" }
      for name in ("index newindex len pairs eq call tostring"):gmatch "%a+" do
        metatable["__" .. name] = function() error(name .. " ran") end
      end
      local trapped = setmetatable({ 1, nil, 3, x = 2 }, metatable)
      local got = send { trapped, setmetatable({}, metatable) }
      assert.equal(debug.getmetatable(got[1]), debug.getmetatable(got[2]))
      assert.equal("hidden", getmetatable(got[1]))
      assert.equal(2, rawget(got[1], "x"))
      expect.raises(function() return #got[1] end, "len ran")
    end)

    it("arm a finalizer that a cycle delivers after its object", function()
      local finalized = {}
      mpi.register("finalized", finalized)
      local class = { __gc = function(object) finalized[#finalized + 1] = object.name end }
      class[1] = setmetatable({ name = "original" }, class)
      send(class)[1].name = "copy"
      collectgarbage()
      assert.same({ "copy" }, finalized)
      assert.equal("original", class[1].name)
    end)

    it("keep upvalues shared within a message, and apart from the sender's", function()
      local count, other, nothing = 10, 10, nil
      local function add() count = count + 1 end
      local function get() return count, other, nothing end
      local got = send { add, get, get }
      got[1]()
      assert.same({ 11, 10 }, { got[2]() })
      assert.equal(got[2], got[3])
      assert.same({ 10, 10 }, { get() })
      assert.same({ 10, 10 }, { send(get)() })
    end)

    it("carry recursive functions, with their lines", function()
      local odd
      local function even(n) return n == 0 or odd(n - 1) end
      function odd(n) return n ~= 0 and even(n - 1) end
      assert.same({ true, false }, { send(even)(10), send(even)(7) })
      expect.raises(send(load("\nerror 'here'", "@job.lua")), "job.lua:2: here")
      assert.equal(3, send(load(string.dump(function(a) return a + 1 end, true)))(2))
    end)

    it("resolve globals on the receiver, and carry any other environment", function()
      assert.equal(_G, send(load "return _ENV")())
      local sandbox = setmetatable({ x = 1 }, { __index = _G })
      local got = send(load("x = x + 1 return _ENV", "", "t", sandbox))()
      assert.same({ 1, 2 }, { sandbox.x, got.x })
      assert.equal(_G, getmetatable(got).__index)
    end)

    it("go deep through every kind of container", function()
      local function first(v) return v[1] end
      for _, kind in ipairs {
        { function(v) return { v } end, first },
        { function(v) return { next = v } end, function(v) return v.next end },
        { function(v) return { [v] = true } end, next },
        { function(v) return setmetatable({}, { __index = { v } }) end, first },
        { function(v) return function() return v end end, function(v) return v() end },
      } do
        local got = send(nested(12000, kind[1]))
        for _ = 1, 12000 do got = kind[2](got) end
        assert.equal("core", got)
      end
    end)

    it("reach the limit of nesting, and say so beyond it", function()
      local value = nested(200000, function(v) return { [v] = 1 } end)
      assert.is_table(coroutine.wrap(send)(value))
      assert(#expect.raises(function() send { value } end, "nested", "200000") < 300)
    end)
  end)
end

describe("a value that cannot travel", function()
  local stuck = coroutine.create(print)

  it("is named with its path, and no position", function()
    local function holder() return stuck end
    local numbers = mpi.zeros("int8", 99):totable()
    numbers[70] = stuck
    for path, value in pairs {
      ["config.handlers[2]"] = { config = { handlers = { print, stuck } } },
      ["[70]"] = numbers,
      ['["a \\"b\\"\\010"]'] = { ['a "b"\n'] = stuck },
      ["[-1][0.5][true]"] = { [-1] = { [0.5] = { [true] = stuck } } },
      ["set<key>"] = { set = { [stuck] = true } },
      ["[<table>].x"] = { [{}] = { x = stuck } },
      ["[1]<metatable>.f<upvalue stuck>"] = { setmetatable({}, { f = holder }) },
    } do
      assert.equal("cannot serialize a coroutine at " .. path, select(2, pcall(mpi.copy, value)))
    end
    assert.equal("cannot serialize a coroutine", select(2, pcall(mpi.encode, stuck)))
  end)

  it("is named by its kind", function()
    local file <close> = io.tmpfile()
    expect.raises(function() mpi.copy { log = file } end, "a file at log")
    expect.raises(function() mpi.copy { ("x"):gmatch "x" } end, "a C function at [1]")
  end)

  it("is not a missing argument", function()
    expect.raises(mpi.copy, "value expected")
    expect.raises(mpi.encode, "value expected")
  end)
end)

describe("decoding many tables", function()
  local records = {}
  for i = 1, 2000 do records[i] = { id = i } end
  local encoded = mpi.encode(records)

  for _, mode in ipairs { "incremental", "generational" } do
    it("lets the " .. mode .. " collector keep up", function()
      local previous = collectgarbage(mode)
      finally(function() collectgarbage(previous) end)
      collectgarbage()
      local start = collectgarbage "count"
      for _ = 1, 100 + start // 30 do
        mpi.decode(encoded)
        assert(collectgarbage "count" < 4 * start + 2000)
      end
    end)
  end

  it("leaves a stopped collector alone", function()
    collectgarbage "stop"
    finally(function() collectgarbage "restart" end)
    local weak = setmetatable({ {} }, { __mode = "v" })
    for _ = 1, 50 do mpi.decode(encoded) end
    assert.is_table(weak[1])
    assert.is_false(collectgarbage "isrunning")
  end)
end)

it("an error of a direct call has its file and line", function()
  local ops = require "mpilua.ops"
  for _, call in ipairs { "mpi.copy(thread)", "mpi.encode(thread)", "mpi.decode('x')",
    "ops.concat(1, {})", "ops.moments(1, 2)" } do
    local chunk = load("local mpi, ops, thread = ...\nlocal _ = " .. call, "=job")
    local _, message = pcall(chunk, mpi, ops, coroutine.create(print))
    expect.same("job:2: ", message:sub(1, 7), call)
  end
end)
