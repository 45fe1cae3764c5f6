-- The tasks of a pool that have not ended, and what each waits for. It says which task is next, and
-- passes an outcome on to the tasks that wait for it. It never communicates: scheduler.lua does.
--
-- A task refers only to those that wait for it, and to none once it has ended. So a result lives
-- no longer than its future and the tasks that still need it.
local fingerprint = require "mpilua.workflow.fingerprint"
local garbage = require "mpilua.workflow.garbage"
local ReadyQueue = require "mpilua.workflow.ready_queue"

-- A smaller call takes about as much as its future, and is not counted.
local LARGE_CALL = 1024

---A task, which is also its future.
---@class mpilua.TaskNode: mpilua.Task
---@field state "waiting"|"running"|"ended"
---@field is_plain boolean whether it has neither options nor futures to wait for
---@field call? string the encoded function and arguments, until the task ends
---@field inputs? table<integer, mpilua.Packed> the results that stand for futures, by position
---@field missing? integer how many of the futures it waits for have not ended
---@field dependents { node: mpilua.TaskNode, position: integer? }[]|false
---@field digest? integer with a checkpoint: of all that its result depends on, but for functions
---@field outcome? mpilua.Packed its result, until `value` takes its place
---@field value? any a result that had to be rebuilt
---@field failure mpilua.Failure|false
---@field origin? mpilua.TaskNode the task whose failure kept this one from running
---@field is_shared? boolean whether another task takes its result
---@field was_polled? boolean

---@class mpilua.Graph
---@field ready mpilua.ReadyQueue the tasks that wait for no other; cancelled ones stay in it
---@field unfinished integer
---@field bytes integer in their large calls
---@field packer mpilua.Packer
---@field checkpoint mpilua.Checkpoint|false
---@field on_end fun(node: mpilua.TaskNode, is_restored: boolean?)
local Graph = {}
Graph.__index = Graph

---@param packer mpilua.Packer
---@param checkpoint mpilua.Checkpoint?
---@param on_end fun(node: mpilua.TaskNode, is_restored: boolean?) sees each task end
---@return mpilua.Graph
function Graph.new(packer, checkpoint, on_end)
  return setmetatable({
    ready = ReadyQueue.new(), bytes = 0, unfinished = 0,
    packer = packer, checkpoint = checkpoint or false, on_end = on_end,
  }, Graph)
end

---A result that no later run could recognize is known by the task that made it.
---@private
function Graph:digest_of_result(packed)
  if type(packed) == "table" and packed.digest then return packed.digest end
  local ok, digest = pcall(self.packer.unpack, self.packer, packed)
  if ok then ok, digest = pcall(fingerprint.of_argument, 0, digest) end
  if type(packed) == "table" then packed.digest = ok and digest or 0 end
  return ok and digest or 0
end

---Gives a task what it wanted of one that has succeeded. Digests are added, so that the order in
---which tasks end does not count.
---@private
function Graph:supply(node, position, source, packed)
  if position then node.inputs[position] = packed end
  if not node.digest then return end
  node.digest = node.digest + source.digest
  if position and node.key then
    node.digest = node.digest + fingerprint.join(position, self:digest_of_result(packed))
  end
end

---For a task that waits for no other. Returns true if the checkpoint has ended it.
---@private
function Graph:make_ready(node)
  if self.checkpoint and node.key then
    node.digest = fingerprint.join(node.digest, 0)
    local is_done, value = self.checkpoint:restore(self.packer, node.number, node.key, node.digest)
    if is_done then is_done, value = pcall(self.packer.pack, self.packer, value) end
    if is_done then
      node.outcome = value
      return true
    end
  end
  self.ready:push(node)
  return false
end

local function inherit_failure(node, source)
  node.failure, node.origin = source.failure, source.origin or source
end

---@private
function Graph:mark_ended(node, is_restored)
  local bytes = #node.call
  node.state, node.call = "ended", nil
  if not node.is_plain then node.inputs = nil end
  self.unfinished = self.unfinished - 1
  if bytes >= LARGE_CALL then
    self.bytes = self.bytes - bytes
    garbage.add(bytes)
  end
  self.on_end(node, is_restored)
end

---Ends a task that has its outcome or its failure, and all that this settles in turn. Chains are
---long, so it keeps a queue and does not recurse.
---@param node mpilua.TaskNode
---@param is_restored? boolean
function Graph:finish(node, is_restored)
  self:mark_ended(node, is_restored)
  if not node.dependents then return end
  local settled = { node }
  for _, source in ipairs(settled) do
    for _, edge in ipairs(source.dependents or {}) do
      local dependent = edge.node
      if dependent.state == "waiting" then
        dependent.missing = dependent.missing - 1
        if source.failure then
          inherit_failure(dependent, source)
        else
          self:supply(dependent, edge.position, source, source.outcome)
        end
        if source.failure or dependent.missing == 0 and self:make_ready(dependent) then
          self:mark_ended(dependent, not source.failure)
          settled[#settled + 1] = dependent
        end
      end
    end
    source.dependents = false
  end
end

---@private
function Graph:connect(node, needs)
  node.missing, node.inputs = 0, {}
  for _, need in ipairs(needs) do
    local source = need.node
    if source.failure then
      return inherit_failure(node, source)
    elseif source.state == "ended" then
      self:supply(node, need.position, source, need.packed)
    else
      source.dependents = source.dependents or {}
      table.insert(source.dependents, { node = node, position = need.position })
      node.missing = node.missing + 1
    end
  end
end

---@param node mpilua.TaskNode
---@param needs { node: mpilua.TaskNode, position: integer?, packed: mpilua.Packed }[]? the
---futures it waits for, with the result of each that has one
function Graph:add(node, needs)
  self.unfinished = self.unfinished + 1
  if #node.call >= LARGE_CALL then self.bytes = self.bytes + #node.call end
  if needs then
    self:connect(node, needs)
    if node.failure then return self:finish(node) end
    if node.missing > 0 then return end
  end
  if self:make_ready(node) then self:finish(node, true) end
end

---Of the tasks that can start, the one that was submitted first. It counts as running from now on.
---@return mpilua.TaskNode?
function Graph:take()
  local node = self.ready:pop()
  while node and node.state ~= "waiting" do node = self.ready:pop() end
  if node then node.state = "running" end
  return node
end

---@param node mpilua.TaskNode that was taken, but has not started
function Graph:put_back(node)
  node.state = "waiting"
  self.ready:push(node)
end

return Graph
