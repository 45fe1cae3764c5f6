local mpi = require "mpilua.serial"
local expect = require "tests.support.expect"

local function decode(encoded)
  return mpi.decode(encoded, { functions = true })
end

-- Puts modules into package.loaded until the result is closed.
local function loading(modules)
  for name, module in pairs(modules) do package.loaded[name] = module end
  return setmetatable({}, {
    __close = function()
      for name in pairs(modules) do package.loaded[name] = nil end
    end,
  })
end

local function fresh_c_function()
  return coroutine.wrap(print)
end

local function assert_name(value, module, field)
  assert.equal(("\x14" .. ("s1s1"):pack(module, field)), mpi.encode(value):sub(18, -5))
end

describe("a field of a loaded module", function()
  it("keeps its identity", function()
    local value = { math.floor, print, require, io.stdout, mpi.SUM, [string.rep] = math.floor }
    expect.same(value, mpi.copy(value))
  end)

  it("goes by the name that a receiver is likeliest to have", function()
    local own = fresh_c_function()
    local _ <close> = loading {
      m = { f = math.floor, p = print, sum = mpi.SUM, long = own, b = own, a = own },
      ["m.inner"] = { f = own }, n = { f = own },
    }
    _G.f = math.floor
    finally(function() _G.f = nil end)
    assert_name(math.floor, "math", "floor")
    assert_name(print, "_G", "print")
    assert_name(mpi.SUM, "mpilua", "SUM")
    assert_name(own, "m", "a")
  end)

  it("follows modules as they come, change and go", function()
    local own, module = fresh_c_function(), {}
    expect.raises(function() mpi.encode(own) end, "C function")
    local encoded
    do
      local _ <close> = loading { late = module }
      module.f = own
      encoded = mpi.encode(own)
      module.f, module.g = nil, own
      assert_name(own, "late", "g")
      expect.raises(function() decode(encoded) end, "'late.f'", "no such field")
    end
    expect.raises(function() decode(encoded) end, "'late'", "not loaded")
  end)

  it("is not a rank's own state in a global variable", function()
    local file <close> = io.tmpfile()
    local step = ipairs {}
    _G.log, _G.generator, _G.step = file, fresh_c_function(), step
    finally(function() _G.log, _G.generator, _G.step = nil, nil, nil end)
    expect.raises(function() mpi.copy(file) end, "a file")
    expect.raises(function() mpi.copy(_G.generator) end, "C function")
    assert_name(step, "_G", "step")
  end)
end)

describe("a loaded module", function()
  it("goes by name as an upvalue or a metatable, and by value elsewhere", function()
    local module = { setting = 1 }
    local _ <close> = loading { settings = module }
    local function get() return module end
    local got = mpi.copy { module, setmetatable({}, module), get, module, setmetatable({}, module) }
    assert(got[1] ~= module and got[1].setting == 1 and got[4] == got[1])
    assert(getmetatable(got[2]) == module and got[3]() == module and getmetatable(got[5]) == module)
  end)

  it("goes by name if it is a C function", function()
    local own = fresh_c_function()
    local _ <close> = loading { single = own }
    assert.equal(own, mpi.copy(own))
  end)
end)

describe("register", function()
  it("makes a value travel by name, wherever it stands", function()
    local classes = {}
    for i = 1, 100 do
      classes[i] = { unsendable = coroutine.create(print) }
      mpi.register("class " .. i, classes[i])
    end
    local function special() end
    mpi.register("special", special)
    local got = mpi.copy { classes, setmetatable({ x = 1 }, classes[7]), special }
    for i = 1, 100 do assert(got[1][i] == classes[i]) end
    assert(getmetatable(got[2]) == classes[7] and got[2].x == 1 and got[3] == special)
  end)

  it("replaces a name, and leaves the old value its other names", function()
    local old, new = {}, {}
    mpi.register("first", old)
    mpi.register("second", old)
    local encoded = mpi.encode(old)
    mpi.register("second", new)
    assert.equal(new, decode(encoded))
    assert.equal(old, mpi.copy(old))
    mpi.register("first", old)
    assert.equal(old, mpi.copy(old))
    mpi.register("first", {})
    assert.not_equal(old, mpi.copy(old))
  end)

  it("keeps its own names, and arrays, to itself", function()
    assert.error_matches(function() mpi.register("mpilua.Elementwise", {}) end, "reserved")
    assert.equal(2, mpi.copy(mpi.elementwise(math.max))(1, 2))
    assert.error_matches(function() mpi.register("grid", mpi.zeros("int8", 1)) end, "by value")
  end)

  it("refuses bad arguments, and then registers nothing", function()
    local class = {}
    for words, arguments in pairs {
      ["string expected"] = { 1, class },
      ["table, function or userdata expected"] = { "bad", "text" },
      ["table expected"] = { "bad", class, print },
      ["'decode' must be a function"] = { "bad", class, { encode = print } },
      ["unknown option 'decoder'"] = { "bad", class, { encode = print, decoder = print } },
      ["only a metatable"] = { "bad", print, { encode = print, decode = print } },
    } do
      expect.raises(function() mpi.register(table.unpack(arguments)) end, words)
    end
    assert.not_equal(class, mpi.copy(class))
  end)
end)

describe("hooks", function()
  local Box = {}
  local function box(content) return setmetatable({ content = content }, Box) end
  local function open(object) return object.content end
  local function hook(encoder, decoder)
    mpi.register("Box", Box, { encode = encoder or open, decode = decoder or box })
  end

  it("let a userdata travel", function()
    local file <close> = io.tmpfile()
    file:write "contents"
    mpi.register("file", getmetatable(file), {
      encode = function(f) return f:seek "set" and f:read "a" end,
      decode = function(text) return io.tmpfile():write(text) end,
    })
    finally(function() mpi.register("file", {}) end)
    local copy <close> = mpi.copy({ file })[1]
    assert.not_equal(file, copy)
    assert.equal("contents", copy:seek "set" and copy:read "a")
  end)

  it("run once for each object, which stays shared", function()
    local calls = 0
    hook(function(object)
      calls = calls + 1
      return object.content
    end)
    local inner = box(nil)
    local got = mpi.copy { inner, box { inner }, [inner] = 1 }
    assert(calls == 2 and got[2].content[1] == got[1] and got[got[1]] == 1)
    assert.equal(Box, getmetatable(got[1]))
  end)

  it("may collect garbage, whose addresses are then reused", function()
    hook(function(object)
      collectgarbage()
      return { tostring(object.content), ("%40d"):format(object.content) }
    end)
    local boxes = { ("x"):rep(600) }
    for i = 2, 40 do boxes[i] = box(i) end
    local got = mpi.copy(boxes)
    for i = 2, 40 do expect.same({ tostring(i), ("%40d"):format(i) }, got[i].content) end
  end)

  it("may empty what was written before them", function()
    local earlier = {}
    for i = 1, 200 do earlier[i] = { "old" } end
    hook(function()
      for i = 1, 200 do earlier[i] = nil end
      collectgarbage()
      local fresh = {}
      for i = 1, 200 do fresh[i] = { "new" } end
      return fresh
    end)
    local got = mpi.copy { earlier, box() }
    for i = 1, 200 do assert(got[1][i][1] == "old" and got[2].content[i][1] == "new") end
  end)

  it("may use the codec, as may finalizers", function()
    hook(function(object)
      setmetatable({}, { __gc = function() mpi.copy { { 1 }, box(0) } end })
      return mpi.encode(object.content)
    end, function(encoded)
      collectgarbage "step"
      return box(decode(encoded))
    end)
    local value = { box { box { box "core" }, 2 }, 3 }
    expect.same(value, mpi.copy(value))
    hook()
    collectgarbage()
  end)

  it("fail with their name, the path and the cause", function()
    local function copy() mpi.copy { list = { box { coroutine.create(print) } } } end
    hook()
    expect.raises(copy, "a coroutine at list[1]<encoded>[1]")
    hook(function() error "out of ink" end)
    expect.raises(copy, "encode hook of 'Box'", "at list[1]", "out of ink")
    local refusal = setmetatable({}, { __tostring = function() return "no" end })
    hook(tostring, function() error(refusal) end)
    expect.raises(copy, "decode hook of 'Box' failed: no")
    hook(tostring, function() end)
    expect.raises(copy, "decode hook of 'Box'", "returned nil")
  end)

  it("cannot close a cycle, or recurse for ever", function()
    hook()
    local loop = box {}
    loop.content.back = loop
    expect.raises(function() mpi.copy(loop) end, "cycle", "<encoded>.back")
    hook(box)
    expect.raises(function() mpi.copy(loop) end, "nested")
    hook(mpi.copy)
    expect.raises(function() mpi.copy(loop) end, "stack overflow")
  end)

  it("must be there on the receiver", function()
    hook()
    local encoded = mpi.encode(box(1))
    mpi.register("Box", Box)
    expect.raises(function() decode(encoded) end, "'Box'", "without hooks")
  end)
end)
