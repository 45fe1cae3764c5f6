-- The root's side of a pool: hands the tasks that are ready to the ranks that are free, and takes
-- in their outcomes. It does so whenever the driver calls the pool or a future.
local mpi = require "mpilua"
local arguments = require "mpilua.arguments"
local Graph = require "mpilua.workflow.graph"
local Lane = require "mpilua.workflow.lane"
local Packer = require "mpilua.workflow.packer"
local worker = require "mpilua.workflow.worker"

-- Past this much in tasks that have not ended, submitting waits for some to end.
local MOST_WAITING_BYTES = 64 << 20
-- A loop that does nothing but submit looks for outcomes only this often, and so hands out batches.
local SECONDS_BETWEEN_LOOKS = 0.005
-- A receive naps for up to a millisecond, which would show between tasks of a few. So the root
-- first waits this long in shorter naps.
local ALERT_SECONDS, ALERT_NAP = 0.05, 50e-6

---@class mpilua.Scheduler
---@field channel mpilua.Comm
---@field graph mpilua.Graph
---@field runner? mpilua.Runner if the root is alone
---@field checkpoint mpilua.Checkpoint|false
---@field lanes table<integer, mpilua.Lane> by rank
---@field idle mpilua.Lane[]
---@field batched table<mpilua.Lane, true> those that may have tasks to take back
---@field busy integer how many are not idle
---@field next_look number
---@field pace? integer of the task that ended last
---@field unstarted? integer how many tasks `close` has cancelled
---@field classes? string those of the last result that had any
---@field obstacle? string|false why the pool cannot be used now
local Scheduler = {}
Scheduler.__index = Scheduler

---@param job mpilua.PoolJob
---@param checkpoint mpilua.Checkpoint?
---@param on_end fun(node: mpilua.TaskNode, is_restored: boolean?) sees each task end
---@return mpilua.Scheduler
function Scheduler.new(job, checkpoint, on_end)
  local channel, lanes, idle = job.channel, {}, {}
  for rank = channel.size - 1, 0, -1 do
    if rank ~= job.root then
      lanes[rank] = Lane.new(rank, job.are_near[rank + 1] and job.tickets or nil)
      idle[#idle + 1] = lanes[rank]
    end
  end
  return setmetatable({
    channel = channel, checkpoint = checkpoint or false, lanes = lanes, idle = idle,
    batched = {}, busy = 0, next_look = 0,
    graph = Graph.new(Packer.new(false), checkpoint, on_end),
    runner = channel.size == 1 and worker.new_runner(job) or nil,
  }, Scheduler)
end

---@private
function Scheduler:release(lane)
  self.idle[#self.idle + 1], self.batched[lane], self.busy = lane, nil, self.busy - 1
end

---@private
function Scheduler:take_back(only_from_stalled)
  for lane in next, self.batched do
    if not only_from_stalled or lane:is_stalled() then
      self.batched[lane] = nil
      if lane:take_back(self.graph) then self:release(lane) end
    end
  end
end

---No rank stays idle while a task that is ready has not started.
---@private
function Scheduler:hand_out()
  local idle, graph = self.idle, self.graph
  if not idle[1] then return end
  -- Behind one long task there may be more, so what comes back is spread out.
  local ready = graph.ready.count
  self:take_back(true)
  if graph.ready.count > ready then
    for _, lane in next, self.lanes do lane.size = 1 end
  end
  while idle[1] do
    local lane = idle[#idle]
    local batch = lane:fill(graph, graph.ready.count // #idle)
    if batch then
      idle[#idle], self.batched[lane], self.busy = nil, batch.numbers[2] and true, self.busy + 1
      self.channel:send(batch, lane.rank)
    elseif next(self.batched) then
      self:take_back(false)
    else
      return
    end
  end
end

---@private
function Scheduler:settle(node, outcome, rank)
  local is_table = type(outcome) == "table"
  if is_table and outcome.cause then
    node.failure, outcome.rank = outcome, rank
    return self.graph:finish(node)
  end
  if self.checkpoint and node.key then
    self.checkpoint:record(outcome, node.number, node.key, node.digest)
  end
  if is_table and outcome.classes then
    -- Each message brings its own copy of the classes; equal strings become one.
    if outcome.classes ~= self.classes then self.classes = outcome.classes end
    outcome.classes, outcome.whole = self.classes, nil
  end
  node.outcome = outcome
  self.graph:finish(node)
end

---@private
function Scheduler:take_in(outcome, rank, pace)
  local lane = self.lanes[rank]
  local node, is_last = lane:pop(pace == worker.QUICK)
  self.pace = pace
  if is_last then self:release(lane) end
  self:settle(node, outcome, rank)
end

---Waits for an outcome. It names the ranks that owe one, so that the wait fails if they have ended.
---@private
function Scheduler:receive()
  local channel, requests = self.channel, {}
  if not self.idle[1] or channel:iprobe() then return self:take_in(channel:recv()) end
  for rank, lane in next, self.lanes do
    if lane.first <= lane.last then requests[#requests + 1] = channel:irecv(rank) end
  end
  mpi.waitany(requests)
  for _, request in ipairs(requests) do
    if not request:cancel() then self:take_in(request:wait()) end
  end
end

---Keeps the ranks busy, and does not wait.
function Scheduler:poll()
  local channel = self.channel
  while self.busy > 0 and channel:iprobe() do self:take_in(channel:recv()) end
  self:hand_out()
end

---The same, but cheap in a tight loop.
function Scheduler:glance()
  if mpi.wtime() >= self.next_look then
    self:poll()
    self.next_look = mpi.wtime() + SECONDS_BETWEEN_LOOKS
  elseif self.idle[1] then
    self:hand_out()
  end
end

---Waits until a task ends. There must be one that has not.
function Scheduler:advance()
  if self.runner then
    local node = self.graph:take()
    return node and self:settle(node, worker.run(self.runner, node), self.channel.rank)
  end
  if self.pace == worker.SLOW then
    local deadline = mpi.wtime() + ALERT_SECONDS
    while not self.channel:iprobe() and mpi.wtime() < deadline do mpi.sleep(ALERT_NAP) end
  end
  self:receive()
  self:poll()
end

---@param node mpilua.TaskNode
---@param needs table[]? as for the graph
function Scheduler:submit(node, needs)
  local graph = self.graph
  graph:add(node, needs)
  self:glance()
  while graph.bytes > MOST_WAITING_BYTES and graph.ready.count > 0 do self:advance() end
end

---@private
function Scheduler:drop(node)
  node.failure = { cause = "it was cancelled", is_cancelled = true }
  self.graph:finish(node)
end

---Does nothing to a task that has started.
---@param node mpilua.TaskNode
function Scheduler:cancel(node)
  if node.state == "running" then self:take_back(false) end
  if node.state == "waiting" then self:drop(node) end
  self:hand_out()
end

---Cancels the tasks that have not started, waits for the others, and sends the ranks home.
function Scheduler:close()
  local graph = self.graph
  self:take_back(false)
  self.unstarted = 0
  while graph.unfinished > 0 do
    local node, before = graph:take(), graph.unfinished
    if node then
      self:drop(node)
      self.unstarted = self.unstarted + before - graph.unfinished
    else
      self:receive()
    end
  end
  for rank in next, self.lanes do self.channel:send(nil, rank) end
end

---Calls one of the methods above. If that fails halfway, a task may be lost, and waiting for it
---would never end; so all later calls fail too, even if the driver catches the error.
---@param method function
---@param node? mpilua.TaskNode
---@param needs? table[]
function Scheduler:guard(method, node, needs)
  if self.obstacle then error(self.obstacle, 0) end
  self.obstacle = "a task cannot use its pool"
  local ok, err = pcall(method, self, node, needs)
  self.obstacle = not ok and arguments.cause(err)
  if not ok then error(err, 0) end
end

return Scheduler
