-- Wraps a method written in Lua, so that the profile can tell where one call of it begins. The tail
-- call keeps the levels of its errors.
---@param method function
---@param name string
---@param announce fun(name: string)
---@return function
return function(method, name, announce)
  return function(...)
    announce(name)
    return method(...)
  end
end
