-- comm:write: one file of every rank's text, in rank order.
local arguments = require "mpilua.arguments"
local shared_file = require "mpilua.shared_file"

---@return string? cause
local function check_pieces(pieces)
  local length = arguments.list_length(pieces)
  if not length then
    return "expected a string or a list of strings to write, got " .. type(pieces)
  end
  for index = 1, length do
    local kind = type(pieces[index])
    if kind ~= "string" then return ("entry %d must be a string, got %s"):format(index, kind) end
  end
end

---@param comm mpilua.Comm
---@param path string
---@param text string|string[]
return function(comm, path, text)
  local pieces = type(text) == "string" and { text } or text --[[@as string[] ]]
  shared_file.agree(comm, "write", path, check_pieces(pieces))
  shared_file.write_list(comm, "write", path, pieces)
end
