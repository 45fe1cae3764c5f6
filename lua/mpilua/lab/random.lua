-- The lab draws from math.random, as the generators of its users do, so one seed decides a report.
local random = {}

local DEFAULT_SEED = 1

---What a generator is asked for, in this order.
random.SIZES = { 1, 2, 3, 4, 6, 8, 12, 16, 32, 64 }

---Seeds math.random until the result is closed. Lua cannot save its state; going on from a number
---drawn beforehand keeps the caller's stream as repeatable, or as unpredictable, as it was.
---@param seed? integer
---@return table
function random.borrow(seed)
  local resume = math.random(0)
  math.randomseed(seed or DEFAULT_SEED)
  return setmetatable({}, { __close = function() math.randomseed(resume) end })
end

---How many of `total` cases fall to one of several parts. The last part always gets one.
---@param total integer
---@param parts integer
---@param position integer
---@return integer
function random.share(total, parts, position)
  return total // parts + (position > parts - total % parts and 1 or 0)
end

return random
