-- Results share a copy of their class where that cannot change what they do.
local mpi = require "mpilua"
local expect = require "tests.support.expect"
local farm = require "tests.support.farm"

local function new_class()
  local Class = { padding = ("x"):rep(300) }
  Class.__index = Class
  function Class:double() return 2 * self.value end
  return Class
end

local function count_classes(objects)
  local seen, count = {}, 0
  for _, object in ipairs(objects) do
    count, seen[getmetatable(object)] = count + (seen[getmetatable(object)] and 0 or 1), true
  end
  return count
end

describe("results with one class", function()
  it("share it, also from a child process or a checkpoint", function()
    local file <close> = farm.scratch(mpi.self)
    local Class = new_class()
    local function make(x) return { setmetatable({ value = x, class = Class }, Class) } end
    for _, options in ipairs {
      {}, { isolate = true, checkpoint = file.path }, { checkpoint = file.path },
    } do
      local objects = farm.numbers(3, function(i) return i end)
      for index, result in ipairs(mpi.self:map(make, objects, options)) do
        objects[index] = result[1]
        expect.same(2 * index, result[1]:double())
        assert.equal(getmetatable(result[1]), result[1].class)
      end
      expect.same(1, count_classes(objects))
    end
  end)

  it("share it when they are the items, or it has its methods apart", function()
    local metatable = { __index = { double = new_class().double, padding = ("x"):rep(300) } }
    local function make(x) return setmetatable({ value = x }, metatable) end
    local returned = mpi.self:map(function(item) return item end, farm.numbers(9, make))
    expect.same(1, count_classes(returned))
    assert.is_true(count_classes(mpi.self:map(make, farm.numbers(9))) <= 2)
  end)

  it("each see it as it was on their return", function()
    local Class = new_class()
    local results = mpi.self:map(function(x)
      Class.latest = x
      return setmetatable({}, Class)
    end, { 1, 2, 3 })
    expect.same({ 1, 2, 3 }, farm.numbers(3, function(i) return results[i].latest end))
  end)

  it("stay the objects that it refers to", function()
    local Color = new_class()
    Color.RED = setmetatable({}, Color)
    for _, color in ipairs(mpi.self:map(function() return Color.RED end, { 1, 2, 3 })) do
      assert.equal(color, color.RED)
    end
  end)

  it("still name a module that a task has loaded, and the globals", function()
    local Class, environment = new_class(), { __index = _G }
    local results = mpi.self:map(function(x)
      if x == 2 then package.loaded.result_classes_spec = Class end
      return setmetatable({ ("x"):rep(300) }, ({ new_class(), Class })[x] or environment)
    end, { 1, 2, 3, 4 })
    package.loaded.result_classes_spec = nil
    assert.equal(Class, getmetatable(results[2]))
    assert.equal(_G, getmetatable(results[4]).__index)
  end)

  it("leave it without a name", function()
    local Class = new_class()
    mpi.self:map(function() return setmetatable({}, Class) end, { 1 })
    assert.are_not.equal(Class, mpi.copy(Class))
  end)
end)

it("results with equal metatables of their own keep their own state", function()
  local counters = mpi.self:map(function()
    local count = 0
    local function step() count = count + 1 return count end
    return setmetatable({ ("x"):rep(300) }, { __call = step })
  end, { 1, 2, 3 })
  expect.same({ 1, 1, 1 }, { counters[1](), counters[2](), counters[3]() })
end)
