-- The pages of the manual, and the code blocks in them.
local launch = require "tests.support.launch"

local manual = {}

function manual.pages()
  return launch.lines(launch.shell("ls README.md docs/*.md").stdout)
end

-- Each block has `language`, `text` and `line`. One that follows a line "<!-- run by PATH -->" has
-- `runner` too: it is too slow for the suite, or runs the suite.
function manual.blocks(page)
  local blocks, open, previous = {}, nil, ""
  for number, line in ipairs(launch.lines(launch.read(page))) do
    local language = line:match("^```(%w*)")
    if open and language then
      blocks[#blocks + 1], open = open, nil
    elseif open then
      open.text = open.text .. line .. "\n"
    elseif language then
      local runner = previous:match("^<!%-%- run by (%S+) %-%->$")
      open = { language = language, text = "", line = number, runner = runner }
    end
    previous = line
  end
  assert(not open, page .. " ends inside a code block")
  return blocks
end

return manual
