-- comm:lines and comm:range never communicate, so one process can play every rank.
require "mpilua.serial"
local launch = require "tests.support.launch"
local share = require "mpilua.share"

local lines, range = share.lines, share.range
local BOM = "\xEF\xBB\xBF"
local folder = launch.folder()

local function file_with(text, name)
  local path = folder .. "/" .. (name or "input.txt")
  launch.write(path, text)
  return path
end

local function read_as(size, paths, options)
  local found = {}
  for rank = 0, size - 1 do
    for line, path, offset in lines(rank, size, paths, options) do
      found[#found + 1] = ("%s:%d:%s"):format(path, offset, line)
    end
  end
  return found
end

-- The same from Lua's own line reader.
local function read_serially(paths, skip)
  local found = {}
  for _, path in ipairs(paths) do
    local file <close> = assert(io.open(path, "rb"))
    local offset, number = file:seek("set", file:read(3) == BOM and 3 or 0), 0
    for line in file:lines("L") do
      number = number + 1
      if number > skip then
        found[#found + 1] = ("%s:%d:%s"):format(path, offset, (line:gsub("\r?\n$", "")))
      end
      offset = offset + #line
    end
  end
  return found
end

local function texts_of(text, options)
  local found = {}
  for line in lines(0, 1, file_with(text), options) do found[#found + 1] = line end
  return found
end

local function assert_refused(message, paths, options)
  assert.error_matches(function() read_as(1, paths, options) end, message, 1, true)
end

local function bytes_read()
  return tonumber(launch.read("/proc/self/io"):match("rchar: (%d+)"))
end

describe("lines", function()
  it("reads files as people save them", function()
    assert.same({ "a", "b" }, texts_of "a\nb\n")
    assert.same({ "a", "b" }, texts_of "a\r\nb")
    assert.same({ "", "a", "", "" }, texts_of "\na\r\n\r\n\n")
    assert.same({ "é", BOM .. "b" }, texts_of(BOM .. "é\n" .. BOM .. "b"))
    assert.same({ "caf\xE9", "a\0b", "a\rb" }, texts_of "caf\xE9\na\0b\na\rb\n")
    assert.same({ "a", "", "b" }, texts_of "a\r\rb\r")
    assert.same({ "b" }, texts_of(BOM .. "a\rb", { skip = 1 }))
    assert.same({ ("9%\r"):rep(1e5) .. "done" }, texts_of(("9%\r"):rep(1e5) .. "done\n"))
    assert.same({ "BZh9 is how bzip2 starts" }, texts_of "BZh9 is how bzip2 starts")
    assert.same({ "BZh" }, texts_of "BZh\n")
    assert.same({}, texts_of "")
    assert.same({}, texts_of(BOM))
    assert.same({ "c" }, texts_of("a\nb\nc", { skip = 2 }))
    assert.same({}, texts_of("a\n", { skip = math.maxinteger }))
  end)

  it("gives the path as it was given and the offset to seek to", function()
    local path = file_with(BOM .. "ab\r\nc", "größe 1.txt")
    assert.same({ path .. ":3:ab", path .. ":7:c" }, read_as(2, path))
  end)

  it("gives each line once and in order, wherever the cuts fall", function()
    math.randomseed(1)
    local pieces = { "\n", "\n", "\r\n", "a", "é", " ", "word" }
    for _ = 1, 60 do
      local paths, total = {}, 0
      for i = 1, math.random(3) do
        local text = math.random(3) == 1 and BOM or ""
        for _ = 1, math.random(0, 10) do text = text .. pieces[math.random(#pieces)] end
        paths[i], total = file_with(text, "part" .. i), total + #text
      end
      local skip = math.random(0, 2)
      local expected = read_serially(paths, skip)
      for _, size in ipairs { 1, 2, 3, 5, 8, total + 2 } do
        assert.same(expected, read_as(size, paths, { skip = skip }))
      end
    end
  end)

  it("cuts a file with CR alone as it does one with LF", function()
    for _, text in ipairs { "a\n\nbc\n\n\ndef", ("x"):rep(9000) .. ("\nword"):rep(9) .. "\n" } do
      local expected = read_serially({ file_with(text) }, 1)
      local path = file_with((text:gsub("\n", "\r")))
      for size = 1, 14 do assert.same(expected, read_as(size, path, { skip = 1 })) end
    end
  end)

  it("reads lines longer than its buffer and than a rank's share", function()
    math.randomseed(2)
    local parts = {}
    for i, length in ipairs { 300000, 0, 511, 4095, 4096, 262143, 262144, 1500000, 7 } do
      parts[i] = ("x"):rep(length) .. (math.random(2) == 1 and "\n" or "\r\n")
    end
    local path = file_with(table.concat(parts) .. ("y"):rep(600000))
    for _, case in ipairs { { 1, 0 }, { 2, 1 }, { 7, 0 }, { 23, 1 }, { 5, 8 } } do
      local size, skip = table.unpack(case)
      assert.is_true(table.concat(read_serially({ path }, skip), "\n")
        == table.concat(read_as(size, path, { skip = skip }), "\n"))
    end
  end)

  it("balances by bytes, across files", function()
    local paths = { file_with(("123456789\n"):rep(10), "a"), file_with(("1\n"):rep(50), "b") }
    local counts = { 0, 0, 0, 0 }
    for rank = 0, 3 do
      for _ in lines(rank, 4, paths) do
        counts[rank + 1] = counts[rank + 1] + 1
      end
    end
    assert.same({ 5, 5, 25, 25 }, counts)
  end)

  it("reads little more than its share, even inside one huge line", function()
    for text, count in pairs { [("123456789\n"):rep(400000)] = 10000, [("x"):rep(4000000)] = 0 } do
      local path, found = file_with(text), 0
      local before = bytes_read()
      for _ in lines(20, 40, path) do found = found + 1 end
      assert.is_true(bytes_read() - before < 100000 + (count > 0 and 10000 or 80000))
      assert.equal(count, found)
    end
  end)

  it("closes its file when a loop is left early", function()
    local path = file_with "a\nb\n"
    local next_line, _, _, closer = lines(0, 1, path)
    local function is_open()
      return launch.shell("ls -l /proc/" .. launch.read("/proc/self/stat"):match("%d+") .. "/fd")
        .stdout:find(path, 1, true) ~= nil
    end
    for line in next_line, nil, nil, closer do
      assert.is_true(is_open())
      if line == "a" then break end
    end
    assert.is_false(is_open())
    assert.is_nil(next_line())
  end)

  it("names the encoding that it cannot read", function()
    assert_refused("input.txt' is UTF-16", file_with "\xFF\xFEa\0\n\0")
    assert_refused("is UTF-16", file_with "\xFE\xFF\0a\0\n")
    assert_refused('encoding = "UTF-16LE"', file_with "a\0b\0\n\0")
    assert_refused('encoding = "UTF-16BE"', file_with "\0a\0b\0\n")
    assert_refused("is UTF-32", file_with "\xFF\xFE\0\0a\0\0\0")
    assert_refused("CR alone", file_with(("a"):rep(70000) .. "\rb\r"))
    assert_refused("CR alone", file_with(("a"):rep(70000) .. "\rb\r"), { skip = 1 })
  end)

  it("converts to UTF-8, and cuts a file if its encoding allows", function()
    local samples = {
      { "CP1252", "Größe € ÿ", 3 }, { "KOI8-R", "да", 3 }, { "UTF-8", "é", 3 },
      { "CP1255", "שלום", 3 }, { "UTF-16", "Ċ上😀", 1 }, { "UTF-16BE", "a", 1 },
      { "UTF-32", "😀", 1 }, { "SHIFT_JIS", "ポ表", 1 }, { "ISO-2022-JP", "日本", 1 },
      { "IBM037", "aé", 1 },
    }
    for _, sample in ipairs(samples) do
      local encoding, word, readers = table.unpack(sample)
      local text = (word .. "\n"):rep(20001)
      local path = file_with(launch.shell("iconv -f UTF8 -t " .. encoding, { stdin = text }).stdout)
      local found, busy = {}, 0
      for rank = 0, 2 do
        local before = #found
        for line in lines(rank, 3, path, { encoding = encoding }) do
          found[#found + 1] = line .. "\n"
        end
        if #found > before then busy = busy + 1 end
      end
      assert.is_true(text == table.concat(found), encoding)
      assert.equal(readers, busy, encoding)
    end
  end)

  it("follows the byte order of each file", function()
    local paths = { file_with("\xFE\xFF\0a", "big"), file_with("\xFF\xFEb\0", "little") }
    assert.same({ paths[1] .. ":0:a", paths[2] .. ":0:b" },
      read_as(1, paths, { encoding = "UTF-16" }))
  end)

  it("refuses text that is not in the encoding", function()
    local function refused(message, text, encoding)
      assert_refused(message, file_with(text), { encoding = encoding })
    end
    refused("not valid UTF-8 in the line at byte 2", "a\ncaf\xE9\n", "UTF-8")
    refused("not valid CP1252", "\x81", "CP1252")
    refused("not valid UTF-16LE at byte 4", "a\0\n\0b", "UTF-16LE")
    refused("not valid UTF-16LE at byte 2", "a\0\0\xDCb\0", "UTF-16LE")
    refused("is marked as UTF-8", BOM .. "é", "latin1")
    refused("is UTF-16", "\xFF\xFEa\0", "latin1")
    for _, name in ipairs { "klingon", "", 8, "UTF-8\0" } do refused("iconv knows", "a", name) end
  end)

  it("refuses what is no plain file, without waiting on it", function()
    assert(os.execute("mkfifo " .. folder .. "/pipe"))
    assert_refused("pipe' is a pipe", folder .. "/pipe")
    assert_refused("is a folder", { file_with "a", folder })
    assert_refused("'/dev/null' is a device", "/dev/null")
    assert_refused("does not tell its size", "/proc/self/status")
    assert_refused("missing' cannot be read: No such file", folder .. "/missing")
  end)

  it("notices a file that grows or shrinks under it", function()
    for _, text in ipairs { "a\n", "a\nb\nc\n" } do
      local next_line = lines(0, 1, file_with "a\nb\n")
      file_with(text)
      assert.error_matches(function() repeat until not next_line() end, "changed size")
    end
  end)

  it("refuses bad arguments", function()
    local path = file_with "a"
    assert_refused("expected a path or a list of paths, not nil", nil)
    assert_refused("expected a path or a list of paths", { path, skip = 1 })
    assert_refused("expected a path or a list of paths", { [0] = "job.lua", path })
    assert_refused("7 is not a path", { 7 })
    assert_refused("is not a path", path .. "\0x")
    assert_refused('unknown option "skips"', path, { skips = 1 })
    assert_refused("skip must be a whole number, 0 or more, not -1", path, { skip = -1 })
    assert_refused("the options must be a table", path, 1)
  end)
end)

describe("range", function()
  it("cuts 1..n into blocks, the larger first", function()
    for n, expected in pairs { [0] = "|||", [2] = "1|2||", [7] = "123|45|67|" } do
      local text = ""
      for rank = 0, 2 do
        for i in range(rank, 3, n + 0.0) do text = text .. i end
        text = text .. "|"
      end
      assert.equal(expected, text)
    end
  end)

  it("stops at the largest integer", function()
    local found = {}
    for i in range(math.maxinteger - 1, math.maxinteger, math.maxinteger) do
      found[#found + 1] = i
    end
    assert.same({ math.maxinteger }, found)
  end)

  it("refuses what is no count", function()
    for _, n in ipairs { -1, 1.5, "3", {} } do
      assert.error_matches(function() range(0, 1, n) end, "range failed: n must be")
    end
  end)
end)
