-- The stored format, against bytes written from docs/value-format.md.
local mpi = require "mpilua.serial"
local expect = require "tests.support.expect"

local checksum = mpi.internal.checksum

local function seal(body, version)
  local checked = "\x89MPILUA\n" .. string.pack("<BI8", version or 1, #body) .. body
  return checked .. string.pack("<I4", checksum(checked))
end

local function refuses(input, ...)
  return expect.raises(function() mpi.decode(input) end, ...)
end

local function sample()
  local shared = { "shared" }
  local value = {
    integers = { 0, 63, 64, -1, -129, 32768, -(1 << 31) - 1, math.maxinteger, math.mininteger },
    floats = { 0.1, -0.0, 1.0, 5e-324, math.huge, -math.huge },
    strings = { "", "\0\255", "naïve", ("long "):rep(40) },
    holes = { true, nil, false },
    keys = { [true] = 1, [0.5] = 2, [-7] = 3 },
    twins = { shared, shared },
    object = setmetatable({}, { __index = { inherited = "yes" } }),
    arrays = {
      mpi.array("bool", { true, false }), mpi.zeros("int32", 2, 0, 300),
      mpi.array("complex64", { { 1, -2 } }), mpi.array("complex128", { { 0.1, 3 } }),
    },
    records = {},
  }
  for dtype in ("int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64"):gmatch "%w+" do
    value.arrays[dtype] = mpi.array(dtype, { { 1, 2, 3 }, { 4, 5, 127 } })
  end
  for i = 1, 40 do value.records[i] = { id = i, kind = "record" } end
  value.itself = value
  return value
end

describe("the stored format", function()
  it("opens a file that version 1 wrote", function()
    local file <close> = assert(io.open("tests/data/value-version-1.bin", "rb"))
    local got = mpi.decode(file:read "a")
    expect.same(sample(), got)
    assert(got.itself == got and got.twins[1] == got.twins[2] and got.object.inherited == "yes")
  end)

  it("has the documented bytes", function()
    local shared = {}
    for body, value in pairs {
      ["\x01"] = false, ["\x02"] = true, ["\x7F"] = 63, ["\x04\xFF"] = -1, ["\x05\x2C\x01"] = 300,
      ["\x06\0\0\1\0"] = 65536, ["\x07\0\0\0\0\1\0\0\0"] = 1 << 32,
      ["\x03\0\0\0\0\0\0\xF8\x3F"] = 1.5, ["\x22hi"] = "hi",
      ["\x09\xC8\x01" .. ("x"):rep(200)] = ("x"):rep(200),
      ["\x0A\x01\x02\x01\x02\x01\0\xFE\xFF"] = mpi.array("int16", { { 1, -2 } }),
      ["\x0B\1\3\x41\0\x43\x21k\x02\x0C"] = { 1, nil, 3, k = true },
      ["\x0B\0\2\x8B\0\0\x0C\x08\x14\x0C"] = { shared, shared },
      ["\x0B\0\0\x0D\x0B\0\0\x0C"] = setmetatable({}, {}),
    } do
      assert.equal(seal(body), mpi.encode(value))
      expect.same(value, mpi.decode(seal(body)))
    end
    assert.equal("\x89MPILUA\n\1\1\0\0\0\0\0\0\0\0", mpi.encode(nil):sub(1, -5))
  end)

  it("gives pairs the documented class", function()
    for count, class in pairs { [0] = 0, 1, 2, 3, 3, 4, [8] = 4, [9] = 5, [1025] = 12 } do
      local map = {}
      for i = 1, count do map[-i] = true end
      assert.equal(class, mpi.encode(map):byte(19))
    end
  end)

  it("writes a repeated key or long string once", function()
    local list, long = {}, ("x"):rep(1000)
    for i = 1, 1000 do list[i] = { a_rather_long_field_name = long } end
    assert(#mpi.encode(list) < 12 * 1000)
  end)
end)

describe("decode refuses", function()
  local encoded = mpi.encode(sample())

  it("any changed byte, any cut and any addition", function()
    for i = 1, #encoded do
      refuses(encoded:sub(1, i - 1) .. string.char(encoded:byte(i) ~ 1 << i % 8)
        .. encoded:sub(i + 1), "encoded value")
      if i < #encoded then refuses(encoded:sub(1, i), "cut short") end
    end
    refuses(encoded .. "\n", "ends at byte " .. #encoded)
  end)

  it("other files and later versions", function()
    refuses("", "not an encoded value")
    refuses("return { 1, 2, 3, 4, 5, 6, 7, 8, 9 }", "not an encoded value")
    refuses(seal("\0", 2), "version 2")
  end)

  it("any cut of the body behind a good checksum", function()
    for i = 17, #encoded - 5 do refuses(seal(encoded:sub(18, i)), "damaged") end
  end)

  it("a malformed body", function()
    for body, words in pairs {
      ["\0\0"] = "bytes follow", ["\x0C"] = "no whole value", ["\xC1"] = "no whole value",
      ["\x1D\0\1\x21x\x40"] = "no whole value", -- a record is not for files
      ["\x0E"] = "no whole value", ["\x1E"] = "piece", ["\x1F\0\1\1"] = "piece",
      ["\x08\x11"] = "points at nothing", ["\x0B\0\1\x08\x11\x0C"] = "points at nothing",
      ["\x8B\0\1\x08" .. ("\xFF"):rep(9) .. "\1\x0C"] = "points at nothing",
      ["\x09" .. ("\x80"):rep(9) .. "\2"] = "count", ["\x09" .. ("\x80"):rep(10) .. "\0"] = "count",
      ["\x0B\1\0\0\x41\x0C"] = "nil", ["\x0B\1\0\x03" .. ("\xFF"):rep(8) .. "\x41\x0C"] = "NaN",
      ["\x0B\0\0\x0D\x41"] = "metatable", ["\x0B\xFF\0\x0C"] = "claims",
      ["\x0A\x0D\1\0"] = "dtype", ["\x0A\0\0"] = "shape", ["\x0A\x0C\1\1\2"] = "bool",
      ["\x0A\0\33" .. ("\0"):rep(33)] = "shape",
      ["\x0A\0\3" .. ("\x80\x80\x80\x80\x10"):rep(2) .. "\0"] = "shape",
      [("\x0B\0\1"):rep(200001) .. "\0" .. ("\x0C"):rep(200001)] = "nests too deeply",
    } do
      refuses(seal(body), words)
    end
  end)

  it("nested claims that are each plausible, before memory is spent on them", function()
    local input = seal(("\x0B\0\x80\x80\x02"):rep(10000))
    collectgarbage "stop"
    finally(function() collectgarbage "restart" end)
    local before = collectgarbage "count"
    refuses(input, "claims more entries")
    assert((collectgarbage "count" - before) * 1024 < 20 * #input)
  end)

  it("functions, names and finalizers, unless asked", function()
    local class, hooked, late = {}, {}, { __gc = true }
    mpi.register("class", class)
    mpi.register("hooked", hooked, { encode = tostring, decode = function() return 1 end })
    late[1] = setmetatable({}, late)
    for _, value in ipairs {
      function() end, math.floor, class, setmetatable({}, hooked), setmetatable({}, string),
      setmetatable({}, _G), setmetatable({}, { __gc = true }), late,
    } do
      local input = mpi.encode { value }
      refuses(input, "{functions = true}")
      expect.raises(function() mpi.decode(input, { functions = false }) end, "{functions = true}")
      assert.is_not_nil(mpi.decode(input, { functions = true })[1])
    end
  end)

  it("names that are missing and code that is not this Lua's", function()
    local code = string.dump(function() end):gsub("^\27LuaT", "\27LuaS")
    for body, words in pairs {
      ["\x15\6absent"] = "'absent': that name is not registered",
      ["\x10" .. string.pack("<s8", code)] = "version mismatch",
      ["\x10" .. string.pack("<s8", "return 1")] = "text chunk",
    } do
      expect.raises(function() mpi.decode(seal(body), { functions = true }) end, words)
    end
  end)

  it("bad arguments", function()
    refuses(12, "string expected")
    expect.raises(function() mpi.decode(encoded, true) end, "table expected")
    expect.raises(function() mpi.decode(encoded, { function_ = true }) end, "unknown option")
    expect.raises(function() mpi.decode(encoded, { functions = "no" }) end, "boolean")
  end)
end)

it("the checksum is CRC-32C, and can be continued", function()
  assert.equal(0xE3069283, checksum("6789", checksum "12345"))
  expect.raises(function() checksum("", -1) end, "not a checksum")
end)

it("a bool array is stored as 0 and 1, whatever bytes a raw receive has left in it", function()
  local raw, flags = require("mpilua").self.raw, mpi.zeros("bool", 3)
  local request = raw:irecv(flags, 0, 0)
  raw:send(mpi.array("uint8", { 2, 0, 255 }), 0, 0)
  request:wait()
  assert.equal("\1\0\1", mpi.decode(mpi.encode(flags)):tobytes())
end)
