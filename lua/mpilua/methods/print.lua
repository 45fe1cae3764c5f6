local step = require "mpilua.workflow.step"

local function line_of(...)
  local texts = table.pack(...)
  for i = 1, texts.n do texts[i] = tostring(texts[i]) end
  return table.concat(texts, "\t") .. "\n"
end

-- A write for each line: a launcher may tear a long one, and an unbuffered stream joins nothing.
local function write_out(lines)
  for _, line in ipairs(lines) do assert(io.stdout:write(line)) end
  assert(io.stdout:flush())
end

-- A launcher merges the ranks' output in any order, even if they take turns. So one rank writes.
---@param comm mpilua.Comm
return function(comm, ...)
  local line = step.run(comm, "print", line_of, ...)
  step.run(comm, "print", write_out, comm:gather(line) or {})
end
