local launch = require "tests.support.launch"

local RANK = "local rank = require('mpilua').world.rank\n"

-- Every line must be `length` copies of one rank's digit, and each rank must have `count` of them.
local function check_whole(text, ranks, count, length)
  local seen, expected = {}, {}
  for _, line in ipairs(launch.lines(text)) do seen[line] = (seen[line] or 0) + 1 end
  for rank = 0, ranks - 1 do expected[tostring(rank):rep(length)] = count end
  for line in pairs(seen) do assert(expected[line], "a torn line: " .. line:sub(1, 200)) end
  assert.same(expected, seen)
end

describe("output", function()
  local function skip_under_open_mpi()
    if launch.is_open_mpi() then pending("its launcher cuts a backlog every 4096 bytes") end
  end

  it("keeps lines whole that are written in parts", function()
    skip_under_open_mpi()
    local job = launch.succeed { ranks = 5, script = RANK .. [[
      for _ = 1, 500 do
        print(rank .. rank .. rank)
        io.write(rank, rank)
        io.write(rank, "\n")
        io.stderr:write(rank, rank, "\n")
      end]] }
    check_whole(job.stdout, 5, 1000, 3)
    check_whole(job.stderr, 5, 500, 2)
  end)

  it("keeps the lines of one large write whole", function()
    skip_under_open_mpi()
    local job = launch.succeed { ranks = 3, script = RANK .. [[
      io.write((tostring(rank):rep(70) .. "\n"):rep(5000))]] }
    check_whole(job.stdout, 3, 5000, 70)
  end)

  it("keeps long lines whole", function()
    skip_under_open_mpi()
    local job = launch.succeed { ranks = 3, script = RANK .. [[
      for _ = 1, 30 do print(tostring(rank):rep(15000)) end]] }
    check_whole(job.stdout, 3, 30, 15000)
  end)

  it("loses nothing of a line that outgrows the buffers and has no end", function()
    for _, size in ipairs { 65536, 300001 } do
      local job = launch.succeed { ranks = 2, script = RANK .. [[
        if rank == 1 then io.write(("x"):rep(...)) end]], args = { size } }
      assert.equal(size, #job.stdout)
    end
  end)

  it("sends part of a line when it is flushed", function()
    local job = launch.succeed { options = { "--tag-output" }, script = [[
      io.write("flushed "):flush()
      io.write("held")
      os.execute("printf 'child '")]] }
    assert.equal("[0] flushed child held", job.stdout)
  end)

  it("puts the rank before each line with --tag-output", function()
    local job = launch.succeed { ranks = 2, options = { "--tag-output" }, script = RANK .. [[
      print("a\n\nb")
      io.stderr:write("e", rank, "\n")]] }
    assert.same({ "[0] ", "[0] a", "[0] b", "[1] ", "[1] a", "[1] b" },
      launch.sorted_lines(job.stdout))
    assert.same({ "[0] e0", "[1] e1" }, launch.sorted_lines(job.stderr))
  end)

  it("tells the script when its output cannot be written", function()
    local job = { options = { "--tag-output", "-e", "assert(io.write('x'):flush())" } }
    local result = launch.shell(launch.command(job) .. " >/dev/full")
    assert.equal(1, result.status)
    assert.matches("No space left", result.stderr)
  end)
end)
