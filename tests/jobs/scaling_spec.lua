local scripted = require "tests.support.scripted"

describe("by mpi.stats", function()
  it("a small collective costs each of 2 to 32 ranks what the cost model says", function()
    scripted.succeed { ranks = 32, timeout = 180, script = [[
      local function left(a) return a end
      local array = mpi.zeros("float64", 4)
      local calls = {
        barrier = function(comm) comm:barrier() end,
        bcast = function(comm) comm:bcast({ 1 }, comm.size - 1) end,
        reduce = function(comm) comm:reduce(1, mpi.SUM, comm.size - 1) end,
        allreduce = function(comm) comm:allreduce({ 1 }, left) end,
        typed = function(comm) comm:allreduce(array, mpi.SUM) end,
        scan = function(comm) comm:scan(1, left) end,
        exscan = function(comm) comm:exscan(array, mpi.SUM) end,
        exchange = function(comm)
          local below, above = require("tests.support.ranks").neighbors(comm)
          comm:exchange { [below + 1] = 1, [above + 1] = 2 }
        end,
      }
      local names = "barrier bcast reduce allreduce typed scan exscan exchange"
      for _, size in ipairs { 2, 3, 8, 13, 17, 32 } do
        local comm = world:split(world.rank < size and 0 or nil)
        local rounds = math.ceil(math.log(size, 2))
        local pass = size == 1 << rounds and rounds or 2 * rounds - 2
        local most = { allreduce = pass + rounds, scan = 2 * pass + rounds,
          exscan = pass + rounds + 1, exchange = 2 * pass + 2 }
        for name in (comm and names or ""):gmatch("%a+") do
          local before = mpi.stats()
          calls[name](comm)
          local after = mpi.stats()
          local messages, bytes = after.messages - before.messages, after.bytes - before.bytes
          local report = ("%s at %d: %d messages, %d bytes"):format(name, size, messages, bytes)
          assert(messages >= 1 and messages <= (most[name] or pass), report)
          assert(bytes <= 72 * messages, report)
        end
      end
    ]] }
  end)
end)

describe("typed bulk collectives", function()
  for _, bulk in ipairs { "mpi", false } do
    it("are right over many pieces with MPILUA_BULK " .. (bulk or "unset"), function()
      scripted.succeed { ranks = 3, env = { MPILUA_BULK = bulk }, script = [[
        local reductions = require "tests.support.reductions"
        local samples = require "tests.support.samples"
        local count = 7 * samples.piece_bytes // 8 + 3
        local function check(op, dtype, lists)
          local function tiled(list) return samples.tiled(dtype, list, count) end
          reductions.check(world, op, function(rank) return tiled(lists[rank + 1]) end,
                           function(last) return tiled(lists.upto[last + 1]) end)
          local mine = tiled(lists[world.rank + 1])
          expect.same(tiled(lists.upto[3]), world:allreduce(mine, op, { out = mine }))
          mine = tiled(lists[world.rank + 1])
          local in_place_on_one = { out = world.rank == 1 and mine or nil }
          expect.same(tiled(lists.upto[3]), world:allreduce(mine, op, in_place_on_one))
        end
        check(mpi.SUM, "float64", { { 1, 2, 3 }, { 10, 20, 30 }, { 0.5, 0, -3 },
                                    upto = { { 1, 2, 3 }, { 11, 22, 33 }, { 11.5, 22, 30 } } })
        -- MPI's own MIN and MAX get these wrong, and know nothing of operand order.
        check(mpi.MAX, "uint8", { { 1, 200, 3 }, { 255, 2, 4 }, { 7, 8, 128 },
                                  upto = { { 1, 200, 3 }, { 255, 200, 4 }, { 255, 200, 128 } } })
        local nan = 0 / 0
        check(mpi.MIN, "float64",
              { { 0.0, 1, nan }, { -0.0, nan, 2 }, { 0.0, 0, 3 },
                upto = { { 0.0, 1, nan }, { -0.0, nan, nan }, { -0.0, nan, nan } } })
        check(mpi.elementwise(function(a, b) return a ~= 0 and a or b end), "int32",
              { { 1, 0, 0 }, { 2, 2, 0 }, { 3, 3, 3 },
                upto = { { 1, 0, 0 }, { 1, 2, 0 }, { 1, 2, 3 } } })
      ]] }
    end)
  end
end)
