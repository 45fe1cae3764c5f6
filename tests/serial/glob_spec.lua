local mpi = require "mpilua.serial"
local launch = require "tests.support.launch"

local folder = launch.folder {
  ["b.log"] = "", ["a.log"] = "", ["Z.log"] = "", ["é 1.log"] = "", [".hidden.log"] = "",
  ["notes.txt"] = "", ["[x].txt"] = "", ["run1/out.csv"] = "", ["run2/out.csv"] = "",
}

local function names(pattern)
  local paths = mpi.glob(folder .. "/" .. pattern)
  for i, path in ipairs(paths) do paths[i] = path:sub(#folder + 2) end
  return paths
end

describe("glob", function()
  it("lists matches in byte order, without hidden files", function()
    assert.same({ "Z.log", "a.log", "b.log", "é 1.log" }, names "*.log")
  end)

  it("knows the shell's patterns", function()
    assert.same({ "run1/out.csv", "run2/out.csv" }, names "*/*.csv")
    assert.same({ "a.log", "b.log" }, names "[a-c].l?g")
    assert.same({ "[x].txt" }, names "\\[x].txt")
    assert.same({ "a.log", "notes.txt" }, names "{notes.txt,a.*,a.log}")
  end)

  it("gives an empty list if nothing matches", function()
    assert.same({}, names "*.npy")
    assert.same({}, names "missing/*")
    assert.same({}, names "a.log/*")
  end)

  it("raises rather than miss files", function()
    assert(os.execute(("ln -s loop %s/run1/loop"):format(launch.quote(folder))))
    assert.error_matches(function() names "run1/loop/*" end, "cannot list '.*run1/loop'")
    assert.error_matches(function() names "**/*.csv" end, "'**' is not supported", 1, true)
    assert.error_matches(function() names "a\0*" end, "zero byte")
  end)
end)
