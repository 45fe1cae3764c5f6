-- The words that the reports, the text tree and the picture of a trace share.
local show = require "mpilua.show"

local caption = {}

---@param count integer
---@param noun string
---@return string
function caption.counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param run mpilua.Run
---@return string
function caption.title(run)
  local counted = caption.counted
  return ("%s over %s: %s in %s"):format(run.name, counted(run.size, "rank"),
    counted(run.calls, "operator call"), counted(run.rounds, "round"))
end

---@param first integer
---@param last integer
---@return string
function caption.span(first, last)
  return first == last and tostring(first) or first .. "-" .. last
end

---The ranks whose values went into a node.
---@param node mpilua.Node
---@return string
function caption.label(node)
  local parts = { node.has_initial and "initial" or nil }
  if node.first then parts[#parts + 1] = caption.span(node.first, node.last) end
  return "[" .. (parts[1] and table.concat(parts, ", ") or "none") .. "]"
end

---@param node mpilua.Node
---@param width integer
---@return string
function caption.line(node, width)
  local label = caption.label(node) .. " "
  return label .. show(node.value, { oneline = true, width = math.max(width - #label, 3) })
end

return caption
