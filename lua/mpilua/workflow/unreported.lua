-- The futures that have ended and that pool:completed has yet to give, in the order of ending.
--
-- A driver that never calls `completed` must not hold every result for it. So a future whose result
-- has been used is let go: it stays in the queue only as long as the driver holds it.

---@class mpilua.Unreported
---@field first integer the place of the next to give
---@field last integer
---@field all table<integer, mpilua.TaskNode> by place, weakly
---@field kept table<mpilua.TaskNode, true>
---@field passed_on table<mpilua.TaskNode, true> those of `kept` that other tasks have waited for
local Unreported = {}
Unreported.__index = Unreported

---@return mpilua.Unreported
function Unreported.new()
  local all = setmetatable({}, { __mode = "v" })
  return setmetatable({ first = 1, last = 0, all = all, kept = {}, passed_on = {} }, Unreported)
end

---@param node mpilua.TaskNode
function Unreported:add(node)
  self.last = self.last + 1
  self.all[self.last], self.kept[node] = node, true
  if node.dependents then self.passed_on[node] = true end
end

---@param node mpilua.TaskNode that has ended
function Unreported:note_passed_on(node)
  self.passed_on[node] = self.kept[node]
end

---@param node mpilua.TaskNode
function Unreported:let_go(node)
  self.kept[node], self.passed_on[node] = nil, nil
end

---Only a driver that waits for one result asks for this. One that submits a graph and then loops
---over `completed` gets every future of it.
function Unreported:let_go_passed_on()
  if not next(self.passed_on) then return end
  for node in next, self.passed_on do self.kept[node] = nil end
  self.passed_on = {}
end

---@return mpilua.TaskNode?
function Unreported:take()
  while self.first <= self.last do
    local node = self.all[self.first]
    self.all[self.first], self.first = nil, self.first + 1
    if node then
      self:let_go(node)
      return node
    end
  end
  return nil
end

return Unreported
