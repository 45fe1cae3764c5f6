-- The desk of a rank that has to ask the root of comm:map. It has the methods of desk.lua that a
-- working rank calls. Outcomes ride with the next question.

---@class mpilua.RemoteDesk
---@field plan mpilua.MapPlan
---@field results mpilua.Outbox
---@field items? mpilua.Items
local RemoteDesk = {}
RemoteDesk.__index = RemoteDesk

---@param plan mpilua.MapPlan
---@param items mpilua.Items? if this rank can read them by itself
---@return mpilua.RemoteDesk
function RemoteDesk.new(plan, items)
  return setmetatable({ plan = plan, items = items }, RemoteDesk)
end

---@private
function RemoteDesk:ask(verb, task)
  local outbox = self.results
  outbox:send(verb, task)
  return (outbox.channel:recv(outbox.root))
end

function RemoteDesk:draw()
  return self:ask("draw")
end

function RemoteDesk:stop()
  self.results:send("stop")
end

function RemoteDesk:fetch(task)
  return self.items and self.items:batch_of(task) or self:ask("fetch", task)
end

function RemoteDesk:finish(outcome, has_failed, _, index)
  if not (has_failed or self.plan.wants_results or self.plan.checkpoint) then outcome = nil end
  self.results:add(index, outcome)
end

function RemoteDesk:go_on()
  if self.plan.is_urgent or self.results:is_full() then self.results:send() end
end

return RemoteDesk
