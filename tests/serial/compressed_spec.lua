-- Compressed input, through comm:lines. One process plays every rank.
require "mpilua.serial"
local launch = require "tests.support.launch"
local lines = require("mpilua.share").lines

local folder = launch.folder()

local function file_with(bytes, name)
  local path = folder .. "/" .. (name or "input")
  launch.write(path, bytes)
  return path
end

local function packed(program, text)
  local result = launch.shell(program, { stdin = text })
  assert(result.status == 0, result.stderr)
  return result.stdout
end

local function text_of(bytes, options)
  local found = {}
  for line in lines(0, 1, file_with(bytes), options) do found[#found + 1] = line .. "\n" end
  return table.concat(found)
end

local function numbers(first, last)
  local list = {}
  for i = first, last do list[#list + 1] = i * 7919 % 100003 .. "\n" end
  return table.concat(list)
end

for _, format in ipairs { "gzip", "bzip2", "xz", "zstd" } do
  describe("a file from " .. format, function()
    local text = numbers(1, 40)
    local member, empty = packed(format, text), packed(format, "")

    it("gives its text, of one member or several", function()
      local long = numbers(1, 100000)
      assert.is_true(long == text_of(packed(format .. " -1", long)))
      assert.equal("", text_of(empty))
      assert.equal(text .. "ab\n" .. text,
        text_of(empty .. member .. packed(format, "a") .. empty .. packed(format, "b\n") .. member))
    end)

    it("is an error if it is cut anywhere but between members", function()
      for length = 4, 2 * #member - 1 do
        if length ~= #member then
          assert.error_matches(function() text_of(member:rep(2):sub(1, length)) end,
            "input' is a cut or damaged " .. format .. " file", 1, true, "at " .. length)
        end
      end
    end)

    it("never gives other text if a byte after its signature is damaged", function()
      local bytes, refused = member:rep(2), 0
      for at = 11, #bytes do
        local ok, result = pcall(text_of,
          bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << at % 8) .. bytes:sub(at + 1))
        if ok then assert.equal(text:rep(2), result, "at " .. at) else refused = refused + 1 end
      end
      assert.is_true(refused > #bytes - 30)
    end)

    it("is an error if something else follows it", function()
      assert.error_matches(function() text_of(member .. text) end, "cut or damaged")
      assert.error_matches(function() text_of(empty .. text) end, "cut or damaged")
    end)
  end)
end

describe("compressed files", function()
  it("go whole to one rank, in order and by size, among plain ones", function()
    local paths = {}
    for i = 1, 4 do paths[i] = file_with(packed("gzip", numbers(i * 100, i * 100 + 99)), i) end
    local function counts(size)
      local found, sizes = {}, {}
      for rank = 0, size - 1 do
        local before = #found
        for line in lines(rank, size, paths) do found[#found + 1] = line .. "\n" end
        sizes[rank + 1] = #found - before
      end
      return table.concat(found), sizes
    end
    assert.same({ numbers(100, 499), { 200, 200 } }, { counts(2) })
    assert.same({ numbers(100, 499), { 100, 100, 100, 100 } }, { counts(4) })
    paths[3] = file_with(numbers(300, 399), "plain")
    for _, size in ipairs { 1, 3, 7, 50 } do assert.equal(numbers(100, 499), (counts(size))) end
  end)

  it("take the options and the line ends of plain ones", function()
    assert.equal("é\n", text_of(packed("xz", "a\r\n\xE9"), { skip = 1, encoding = "latin1" }))
    assert.equal("é\n", text_of(packed("gzip", "\xFF\xFE\xE9\0"), { encoding = "UTF-16" }))
    assert.equal(numbers(1, 3000), text_of(packed("gzip", (numbers(1, 3000):gsub("\n", "\r")))))
    assert.equal("", text_of(packed("gzip", "a\nb"), { skip = 5 }))
    assert.equal(5, select(3, lines(0, 1, file_with(packed("gzip", "\xEF\xBB\xBFa\nb")),
      { skip = 1 })()))
  end)

  it("may be padded with zeros, or start with a frame to skip", function()
    assert.equal("a\n", text_of(packed("gzip", "a\n") .. ("\0"):rep(70000)))
    assert.equal("a\n", text_of("\x50\x2A\x4D\x18\4\0\0\0size" .. packed("zstd", "a\n")))
  end)

  it("are refused if they hold no text", function()
    local tar = packed("tar -c README.md | gzip", "")
    assert.error_matches(function() text_of(tar) end, "is a tar archive")
    assert.error_matches(function() text_of(packed("xz | gzip", "a")) end, "compressed twice")
    assert.error_matches(function() text_of(packed("gzip", "\xFF\xFEa\0")) end, "is UTF%-16")
  end)
end)
