local mpi = require "mpilua"
local expect = require "tests.support.expect"

local world = mpi.world

describe("a collective inside a workflow's function", function()
  local function all_refuse(f)
    expect.all_raise(world, f, "a collective is not allowed inside")
  end

  it("fails the task of a map", function()
    for _, task in ipairs {
      function() world:barrier() end,
      function() world:sort {} end,
      function() world:try(print) end,
    } do
      all_refuse(function() world:map(task, { 1 }) end)
    end
  end)

  it("fails sort and print", function()
    local function meet() world:barrier() end
    all_refuse(function() world:sort(world.rank == 0 and { 2, 1 } or {}, meet) end)
    local loud = setmetatable({}, { __tostring = meet })
    all_refuse(function() world:print(world.rank == 0 and loud) end)
  end)

  if world.size > 1 then
    it("fails reduce_by_key", function()
      local function op(a) return world:allreduce(a, mpi.SUM) end
      all_refuse(function() world:reduce_by_key({ a = 1 }, op) end)
    end)
  end

  it("works on mpi.self", function()
    local function task(x) return mpi.self:allreduce(x, mpi.SUM) end
    expect.same({ 7 }, world:bcast(world:map(task, { 7 })))
    expect.same({ 7 }, mpi.self:map(task, { 7 }))
  end)
end)

describe("a value that cannot be sent", function()
  local bad = { job = coroutine.create(print) }

  it("is named by its path in the input of sort", function()
    local values = world.rank == world.size - 1 and { {}, {}, bad } or {}
    local function less(a, b) return a.job and not b.job end
    expect.all_raise(world, function() world:sort(values, less) end, "sort failed", "[3].job")
  end)

  it("is named by its key in reduce_by_key", function()
    expect.all_raise(world, function() world:reduce_by_key({ north = bad }, next) end, "north.job")
  end)
end)
