-- Types the transcripts in the docs at a terminal, and expects what they show.
local launch = require "tests.support.launch"
local terminal = require "tests.support.terminal"

local function replay(page, sitting)
  local typed = 0
  for block in page:gmatch("```text\n(> .-)```") do
    local seen = {}
    for prompt, line in block:gmatch("%f[^\n\0](>>? )([^\n]*)") do
      seen[#seen + 1] = prompt .. line .. "\n" .. sitting:ask(line)
      typed = typed + 1
    end
    assert.equal(block, table.concat(seen))
  end
  assert.is_true(typed > 0)
end

describe("the transcript", function()
  it("of the tutorial is what happens, draws its picture, and ends with a job", function()
    local page = launch.read("docs/tutorial.md")
    local sitting <close> = terminal.open {
      options = { "-n", 5 }, files = { ["mean.lua"] = page:match("```lua\n(.-)```") } }
    replay(page, sitting)
    assert.equal(launch.read("docs/tutorial.svg"), launch.read(sitting.folder .. "/tutorial.svg"))
    local ranks, output = page:match("%$ mpirun %-n (%d+) mpilua job.lua\n(.-)```")
    local job = { ranks = tonumber(ranks), args = { "job.lua" }, cwd = sitting.folder }
    assert.equal(output, launch.succeed(job).stdout)
  end)

  it("of the prompt's page is what happens", function()
    local sitting <close> = terminal.open { options = { "-n", 4 } }
    replay(launch.read("docs/prompt.md"), sitting)
  end)
end)
