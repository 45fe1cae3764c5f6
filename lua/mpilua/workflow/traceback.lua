-- The traceback of the user's function that a workflow calls: down to that call, and without
-- mpilua's own frames. debug.traceback would go on below it, and leave out the middle instead.
local arguments = require "mpilua.arguments"
local watch = require("mpilua.serial").internal.watch

local MOST_FRAMES, MOST_LEVELS = 20, 200

local function describe(frame)
  local place = frame.currentline > 0 and frame.short_src .. ":" .. frame.currentline
    or frame.short_src
  local name = frame.name and ("function '%s'"):format(frame.name)
    or frame.what == "main" and "main chunk"
    or ("function <%s:%d>"):format(frame.short_src, frame.linedefined)
  return ("\t%s: in %s"):format(place, name)
end

local function is_ours(frame)
  return frame ~= nil and arguments.is_own_code(frame)
end

---To be called by the message handler of an `xpcall` or a `watch`.
---@return string
return function()
  local lines = { "stack traceback:" }
  for level = 3, MOST_LEVELS do
    local frame = debug.getinfo(level, "Slnf")
    if not frame or frame.func == watch or frame.func == xpcall then break end
    if #lines > MOST_FRAMES then return table.concat(lines, "\n") .. "\n\t..." end
    local is_helper = frame.what == "C"
      and (not frame.name or is_ours(debug.getinfo(level + 1, "S")))
    if not is_ours(frame) and not is_helper then lines[#lines + 1] = describe(frame) end
  end
  return table.concat(lines, "\n")
end
