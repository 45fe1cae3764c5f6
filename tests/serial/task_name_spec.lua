local mpi = require "mpilua"
local task_name = require("mpilua.serial").internal.task_name

describe("the name of a task", function()
  it("shows the item", function()
    for wanted, item in pairs {
      ["-42"] = -42, ["0.25"] = 0.25, ['"a?b"'] = "a\nb", ["false"] = false,
      ["array"] = mpi.zeros("int8", 1), ["-9223372036854775808"] = math.mininteger,
      ['1, {2, {...}}, file = "x"'] = { 1, { 2, { 3 } }, file = "x" },
      ["function at job.lua:1"] = load("return function() end", "@job.lua")(),
    } do
      assert.equal("item 7 (" .. wanted .. ")", task_name("item", 7, item))
    end
  end)

  it("stays short, and keeps the end of a path", function()
    local long = ("folder/"):rep(1000) .. "last.txt"
    assert.matches('^item 1 %("folder/.*%.%.%..*/last%.txt"%)$', task_name("item", 1, long))
    local name = task_name("item", 1, { long, long, long })
    assert.same({ 127, "...)" }, { #name, name:sub(-4) })
  end)
end)
