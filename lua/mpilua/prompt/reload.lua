-- :reload. It runs a module's file again and moves the new contents into the old table, so that all
-- who hold that table see them, objects that have it as their metatable too.
local loaded = package.loaded

---Makes whatever the new module's functions and tables hold of `new` refer to `old`.
local function redirect(old, new)
  local pending, seen = { new }, { [new] = true, [old] = true, [_G] = true }
  for _, module in pairs(loaded) do seen[module] = true end
  local function visit(value)
    if (type(value) == "table" or type(value) == "function") and not seen[value] then
      pending[#pending + 1], seen[value] = value, true
    end
    return rawequal(value, new)
  end
  for _, holder in ipairs(pending) do
    if type(holder) == "table" then
      for key, value in next, holder do
        if visit(value) then rawset(holder, key, old) end
      end
      if visit(debug.getmetatable(holder)) then debug.setmetatable(holder, old) end
    else
      for i = 1, debug.getinfo(holder, "u").nups do
        if visit((select(2, debug.getupvalue(holder, i)))) then debug.setupvalue(holder, i, old) end
      end
    end
  end
end

local function move_contents(old, new)
  redirect(old, new)
  for key in next, old do rawset(old, key, nil) end
  for key, value in next, new do rawset(old, key, value) end
  debug.setmetatable(old, debug.getmetatable(new))
end

---If the module fails to load, the old one stays.
---@param name string
return function(name)
  local old = loaded[name]
  local _ <close> = setmetatable({}, { __close = function(_, raised)
    if raised ~= nil then loaded[name] = old end
  end })
  loaded[name] = nil
  local new = require(name)
  if rawequal(old, new) or type(old) ~= "table" and type(old) ~= "function" then return end
  local is_in_place = type(old) == "table" and type(new) == "table"
  if is_in_place then move_contents(old, new) end
  local stale, fresh = is_in_place and new or old, is_in_place and old or new
  loaded[name] = fresh
  for key, value in next, _G do
    if rawequal(value, stale) then rawset(_G, key, fresh) end
  end
end
