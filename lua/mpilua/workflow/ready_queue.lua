-- A priority queue of tasks, the lowest number first. Most of them come in rising order, and
-- wait in a plain queue; the others go into a binary heap.

---@class mpilua.ReadyQueue
---@field count integer
---@field rising table<integer, mpilua.TaskNode> from `first` to `last`
---@field first integer
---@field last integer
---@field heap mpilua.TaskNode[]
local ReadyQueue = {}
ReadyQueue.__index = ReadyQueue

---@return mpilua.ReadyQueue
function ReadyQueue.new()
  return setmetatable({ count = 0, rising = {}, first = 1, last = 0, heap = {} }, ReadyQueue)
end

local function heap_push(heap, node)
  local hole = #heap + 1
  while hole > 1 and node.number < heap[hole // 2].number do
    heap[hole], hole = heap[hole // 2], hole // 2
  end
  heap[hole] = node
end

local function heap_pop(heap)
  local count, least = #heap - 1, heap[1]
  local moved = table.remove(heap)
  if count == 0 then return least end
  local hole, child = 1, 2
  while child <= count do
    if child < count and heap[child + 1].number < heap[child].number then child = child + 1 end
    if moved.number <= heap[child].number then break end
    heap[hole], hole, child = heap[child], child, 2 * child
  end
  heap[hole] = moved
  return least
end

---@param node mpilua.TaskNode
function ReadyQueue:push(node)
  local rising, last = self.rising, self.last
  self.count = self.count + 1
  if node.number < (rising[last] or node).number then return heap_push(self.heap, node) end
  rising[last + 1], self.last = node, last + 1
end

---@return mpilua.TaskNode?
function ReadyQueue:pop()
  local rising, first = self.rising, self.first
  local oldest, top = rising[first], self.heap[1]
  if not (oldest or top) then return nil end
  self.count = self.count - 1
  if not oldest or top and top.number < oldest.number then return heap_pop(self.heap) end
  rising[first], self.first = nil, first + 1
  return oldest
end

return ReadyQueue
