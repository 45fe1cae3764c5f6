-- comm:write: one file of every rank's text, in rank order.
local arguments = require "mpilua.arguments"
local shared_file = require "mpilua.shared_file"
local warn_dropped = require("mpilua.serial").internal.warn_dropped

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
---@param extra any
return function(comm, path, text, extra)
  if extra ~= nil then
    warn_dropped(extra, "write", "it replaces the file, and takes several pieces as one list")
  end
  local pieces = type(text) == "string" and { text } or text --[[@as string[] ]]
  shared_file.agree(comm, "write", path, check_pieces(pieces))
  shared_file.write_list(comm, "write", path, pieces)
end
