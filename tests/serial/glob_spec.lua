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

  it("looks at any depth with **, but not through links or into hidden folders", function()
    local files = { "a.gz", "x/b.gz", "x/y/z/c.gz", "x/y/d.txt", "x/{[*,\\/e.gz", "x/.git/f.gz" }
    for _, name in ipairs(files) do
      local path = launch.quote(folder .. "/deep/" .. name)
      assert(os.execute(('mkdir -p "$(dirname %s)" && touch %s'):format(path, path)))
    end
    assert(os.execute(("ln -s .. %s/deep/x/up"):format(launch.quote(folder))))
    local function found(pattern) return (table.concat(names(pattern), " "):gsub("deep/", "")) end
    assert.equal("a.gz x/b.gz x/y/z/c.gz x/{[*,\\/e.gz", found "deep/**/*.gz")
    assert.equal("a.gz x/b.gz x/y/z/c.gz x/{[*,\\/e.gz", found "{deep,none}/**/**/*.gz")
    assert.equal("x/y/d.txt x/y/z/c.gz", found "**/y/**/*.{gz,txt}")
    assert.equal("x/y/d.txt x/y/z x/y/z/c.gz", found "deep/x/y/**")
    assert.equal("x/y/ x/y/z/", found "deep/x/y/**/")
    assert.equal("", found "deep/a.gz/**")
    local here = require("lfs").currentdir()
    finally(function() require("lfs").chdir(here) end)
    require("lfs").chdir(folder .. "/deep/x/y")
    assert.same({ "d.txt", "z", "z/c.gz" }, mpi.glob "**")
  end)

  it("gives an empty list if nothing matches", function()
    assert.same({}, names "*.npy")
    assert.same({}, names "missing/*")
    assert.same({}, names "a.log/*")
  end)

  it("raises rather than miss files", function()
    assert(os.execute(("ln -s loop %s/run1/loop"):format(launch.quote(folder))))
    assert.error_matches(function() names "run1/loop/*" end, "cannot list '.*run1/loop'")
    for _, pattern in ipairs { "**.csv", "run**/x", "**/a/***", "{a/**/b,c}" } do
      assert.error_matches(function() names(pattern) end, "'**' must be a whole level", 1, true)
    end
    assert.error_matches(function() names "a\0*" end, "zero byte")
  end)
end)
