-- Keeps the definitions for editors, the manual and the man page in step with the program.
local launch = require "tests.support.launch"
local manual = require "tests.support.manual"

-- Prints "CLASS NAME" for all that a script can reach.
local LIST_EXPORTS = [[
  local mpi, lab = require "mpilua", require "mpilua.lab"
  local world = mpi.world

  local function list(class, object)
    if type(object) == "table" then
      for name in pairs(object) do
        if type(name) == "string" then print(class .. " " .. name) end
      end
    end
    local index = (debug.getmetatable(object) or {}).__index
    if type(index) == "table" then list(class, index) end
  end

  for name in pairs(package.preload) do
    local method = name:match("^mpilua%.methods%.(.*)")
    if method then assert(world[method]) end
  end
  list("mpilua", mpi)
  list("mpilua.Comm", world)
  list("mpilua.Cart", world:cart { 0 })
  list("mpilua.Route", world:route(0, {}))
  list("mpilua.Group", world:group())
  list("mpilua.Raw", world.raw)
  list("mpilua.Request", world:irecv())
  list("mpilua.Elementwise", mpi.elementwise(math.max))
  list("mpilua.Stats", mpi.stats())
  list("mpilua.Ops", require "mpilua.ops")
  list("mpilua.Lab", lab)
  world:pool(function(pool)
    list("mpilua.Pool", getmetatable(pool).__index)
    list("mpilua.Future", getmetatable(pool:submit(tostring, 0)).__index)
    pool:submit(tostring, 1):result()
  end)
  list("mpilua.RunResult", mpi.run({ "sh", "-c", "kill $$" }, { check = false }))

  -- An array answers through a function, which has the methods as its upvalue.
  local array = mpi.zeros("bool", 1)
  list("mpilua.Array", (select(2, debug.getupvalue(debug.getmetatable(array).__index, 1))))
  list("mpilua.Array", { dtype = array.dtype, shape = array.shape, size = array.size })
]]

local function read_all(paths)
  local texts = {}
  for index, path in ipairs(paths) do texts[index] = launch.read(path) end
  return table.concat(texts, "\n")
end

-- The set of "CLASS NAME" in the definitions, for the given set of classes.
local function read_definitions(classes)
  local defined, class_of, class = {}, {}, nil
  local text = read_all(launch.lines(launch.shell("ls lua/mpilua/types/*.lua").stdout))
  for _, line in ipairs(launch.lines(text)) do
    class = line:match("^%-%-%-@class ([%w.]+)") or class
    local variable = line:match("^local (%w+) =")
    if variable then class_of[variable] = class end
    local owner, name = line:match("^function (%w+)[.:]([%w_]+)%(")
    if not owner then owner, name = line:match("^(%w+)%.([%w_]+) =") end
    name = name or line:match("^%-%-%-@field ([%w_]+)")
    local home = owner and class_of[owner] or class
    if name and classes[home] then defined[home .. " " .. name] = true end
  end
  return defined
end

local function missing(set, is_present)
  local list = {}
  for item in pairs(set) do
    if not is_present(item) then list[#list + 1] = item end
  end
  table.sort(list)
  return list
end

local function matches(text, pattern)
  local set = {}
  for match in text:gmatch(pattern) do set[match] = true end
  assert(next(set), pattern)
  return set
end

describe("what the module exports", function()
  local exported, defined, pages

  setup(function()
    local output = launch.succeed { script = LIST_EXPORTS }.stdout
    exported = matches(output, "[^\n]+")
    for name in pairs(matches(output, "mpilua.Comm (%S+)")) do
      exported["mpilua.Cart " .. name] = nil
    end
    -- Every communicator finds these, but only a grid can use them.
    for _, name in ipairs { "shift", "sub", "halo" } do
      exported["mpilua.Comm " .. name], exported["mpilua.Cart " .. name] = nil, true
    end
    defined = read_definitions(matches(output, "(%S+) "))
    pages = read_all(manual.pages())
  end)

  it("is all defined for editors", function()
    assert.same({}, missing(exported, function(item) return defined[item] end))
  end)

  it("is all that is defined", function()
    assert.same({}, missing(defined, function(item) return exported[item] end))
  end)

  it("is all in the manual", function()
    local quoted = {}
    for code in pages:gsub("```.-```", ""):gmatch("`([^`]+)`") do
      for name in code:gmatch("[%w_]+") do quoted[name] = true end
    end
    assert.same({}, missing(exported, function(item)
      -- One rule covers the nonblocking forms of the raw calls.
      return quoted[item:match("^mpilua.Raw i(.*)") or item:match(" (.*)")]
    end))
  end)

  it("is all that the manual calls", function()
    local prefixes = { ["mpi%."] = "mpilua", ["comm:"] = "mpilua.Comm", ["raw:"] = "mpilua.Raw",
      ["ops%."] = "mpilua.Ops", ["lab%."] = "mpilua.Lab", ["a:"] = "mpilua.Array" }
    for prefix, class in pairs(prefixes) do
      local named = matches(pages, "%f[%w]" .. prefix .. "([%l_]+)%(")
      assert.same({}, missing(named, function(name) return exported[class .. " " .. name] end))
    end
  end)
end)

it("the manual has every name of the C API", function()
  local page = launch.read("docs/embedding.md")
  local names = matches(launch.read("src/mpilua.h"), "([%w_]*[mM][pP][iI][lL][uU][aA][%w_]*)[(, ]")
  names.MPILUA_API = nil
  assert.same({}, missing(names, function(name) return page:find(name, 1, true) end))
end)

it("the man page has the options that --help shows", function()
  local function options(text, pattern)
    local heads = {}
    for head in text:gmatch(pattern) do heads[#heads + 1] = head end
    return matches(" " .. table.concat(heads, " "), " (%-[%a-]*)")
  end
  local help = launch.succeed { options = { "--help" } }.stdout
  local page = launch.read("docs/mpilua.1"):gsub("\\%-", "-")
  assert.same(options(help, "\n  (%-.-)  "), options(page, "%.TP\n%.B%a? (%-[^\n]*)"))
end)
