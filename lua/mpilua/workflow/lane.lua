-- The tasks that the root of a pool has handed to one rank.
--
-- A round trip costs more than a tiny task, so a rank whose tasks are quick gets several at a time.
-- If one of them turns out long, the rest must not wait behind it, and the rank answers no message.
-- So each task has a ticket, and the two share a counter of the tickets that are used up: the rank
-- takes one to start a task, and the root takes all that are left to have those tasks back. A rank
-- on another host has no such counter, and gets one task at a time.
local mpi = require "mpilua"
local Packer = require "mpilua.workflow.packer"

local MOST_TASKS, MOST_BYTES = 512, 1 << 16
local SECONDS_TO_STALL = 0.005

---@class mpilua.Lane
---@field rank integer
---@field tickets? any the counters, if that rank shares them
---@field issued integer how many tickets there have been
---@field nodes mpilua.TaskNode[] the batch
---@field first integer the position of the task whose outcome comes next
---@field last integer
---@field size integer of the next batch
---@field heard number when the rank was last given a batch, or gave an outcome
local Lane = {}
Lane.__index = Lane

---@param rank integer
---@param tickets any
---@return mpilua.Lane
function Lane.new(rank, tickets)
  return setmetatable({
    rank = rank, tickets = tickets, issued = 0,
    nodes = {}, first = 1, last = 0, size = 1, heard = 0,
  }, Lane)
end

local function size_of_inputs(node)
  local bytes = 0
  for _, packed in next, node.inputs or {} do bytes = bytes + Packer.size(packed) end
  return bytes
end

---Takes the next tasks of the graph, for a rank that has none. Nil if none is ready.
---@param graph mpilua.Graph
---@param most integer
---@return mpilua.TaskBatch?
function Lane:fill(graph, most)
  local node = graph:take()
  if not node then return nil end
  local nodes, numbers, calls, extras, count, bytes = self.nodes, {}, {}, {}, 0, 0
  self.size = math.min(self.size, self.tickets and MOST_TASKS or 1)
  most = math.min(most, self.size)
  while node do
    count, bytes = count + 1, bytes + #node.call
    nodes[count], numbers[count], calls[count] = node, node.number, node.call
    if not node.is_plain then
      extras[count] = {
        key = node.key, inputs = node.inputs, timeout = node.timeout, retries = node.retries,
      }
      bytes = bytes + size_of_inputs(node)
    end
    node = count < most and bytes < MOST_BYTES and graph:take() or nil
  end
  local ticket = self.issued + 1
  self.issued, self.first, self.last, self.heard = self.issued + count, 1, count, mpi.wtime()
  if self.tickets then self.tickets:add(self.rank + 1, 1) end
  return { ticket = ticket, numbers = numbers, calls = calls, extras = extras }
end

---Whether the rank has been silent for longer than a quick task would take.
---@return boolean
function Lane:is_stalled()
  return mpi.wtime() - self.heard > SECONDS_TO_STALL
end

---The task that an outcome from the rank belongs to.
---@param was_quick boolean
---@return mpilua.TaskNode
---@return boolean is_last
function Lane:pop(was_quick)
  local first = self.first
  local node = self.nodes[first]
  self.nodes[first], self.first, self.heard = nil, first + 1, mpi.wtime()
  self.size = was_quick and self.size + 1 or (self.size + 1) // 2
  return node, first == self.last
end

---Gives the graph back the tasks that have not started. Returns true if that leaves the rank none.
---@param graph mpilua.Graph
---@return boolean
function Lane:take_back(graph)
  local slot = self.rank + 1
  local used
  repeat used = self.tickets:add(slot, 0) until self.tickets:replace(slot, used, self.issued)
  local last = self.last - (self.issued - used)
  for position = last + 1, self.last do
    graph:put_back(self.nodes[position])
    self.nodes[position] = nil
  end
  self.last = last
  return self.first > last
end

return Lane
