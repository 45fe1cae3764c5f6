-- Text to count, and what the standard tools make of it.
local launch = require "tests.support.launch"

local words = {}

local GAPS = { " ", " ", " ", " ", "  ", "\t", "\n", "\r\n", " \n\n", "\f" }

-- `count` words from a vocabulary in which a few are frequent and most are rare.
function words.text(count, vocabulary)
  local parts = {}
  for i = 1, count do
    local stem = ({ "w", "W", "é" })[math.random(3)]
    parts[i] = stem .. math.floor(vocabulary ^ math.random()) .. GAPS[math.random(#GAPS)]
  end
  return table.concat(parts)
end

-- Runs `filter` on the sorted words of the files, one on each line.
function words.through(filter, paths, folder)
  -- awk ends a last line that has no newline, which would else run into the next file's first.
  local command = ("awk 1 %s | tr -s '[:space:]' '\\n' | grep -a . | sort -S 256M | %s")
    :format(table.concat(paths, " "), filter)
  local result = launch.shell(command, { cwd = folder, env = { LC_ALL = "C" }, timeout = 600 })
  assert(result.stderr == "", result.stderr)
  return result.stdout
end

function words.top_ten(paths, folder)
  local filter = "uniq -c | sort -k1,1nr -k2 | awk 'NR <= 10 { print $1, $2 }'"
  return words.through(filter, paths, folder)
end

return words
