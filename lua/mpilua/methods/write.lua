local shared_file = require "mpilua.shared_file"

---@param comm mpilua.Comm
---@param path string
---@param text string
return function(comm, path, text)
  local failure = type(text) ~= "string" and "expected a string to write, got " .. type(text) or nil
  shared_file.agree(comm, "write", path, failure)
  shared_file.write(comm, "write", path, text)
end
