-- :edit. It opens a file, or a typed statement by way of a temporary file, in the user's editor,
-- and gives back what to run as if it had been typed.
local sources = require "mpilua.prompt.sources"

local function exists(path)
  local file <close> = io.open(path)
  return file ~= nil
end

local function module_in(path)
  for name in pairs(package.loaded) do
    if type(name) == "string" and package.searchpath(name, package.path) == path then
      return name
    end
  end
end

local function edit_file(native, path)
  local complaint = native.edit(path)
  if complaint then return nil, complaint end
  local module = module_in(path) or module_in("./" .. path)
  return module and ":reload " .. module or (':load "%s"'):format(path)
end

local function edit_text(native, text)
  local path, obstacle = native.temporary_file()
  if not path then return nil, "cannot create " .. obstacle end
  local _ <close> = setmetatable({}, { __close = function() os.remove(path) end })
  local complaint = sources.write(path, text .. "\n") or native.edit(path)
  if complaint then return nil, complaint end
  local edited, cause = sources.read(path)
  return edited and edited:gsub("\r\n", "\n"):gsub("\n+$", ""), cause
end

-- After :load or :reload, whether or not that went well, it is the file that is to be edited.
local function last_edited(session)
  local command, rest = session.last_text:match("^%s*:(%a+)%s*(.-)%s*$")
  local path = command == "load" and session.last_file
    or command == "reload" and package.searchpath(rest, package.path)
  return { path = path, typed = session.last_text }
end

---@param session mpilua.PromptSession
---@param target string a name, a file, or "" for the last statement
---@return string? text
---@return string? complaint
return function(session, target)
  local native, value = session.native, sources.look_up(target)
  local found = target == "" and last_edited(session) or sources.definition(value, session.log)
  if found and found.path then return edit_file(native, found.path) end
  if found and found.typed then return edit_text(native, found.typed) end
  if exists(target) then return edit_file(native, target) end
  if value ~= nil then return nil, ("the %s %s has no source"):format(type(value), target) end
  if not target:find("^[%a_][%w_]*$") then return edit_file(native, target) end
  return edit_text(native, ("function %s()\nend"):format(target))
end
