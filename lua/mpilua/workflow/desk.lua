-- Where the ranks of comm:map draw their tasks and hand in their results.
--
-- A rank inside a task may be inside C for hours, and answers no message. So on the root's host
-- nobody is asked: the desk is a few counters in shared memory, a file of items, and a checkpoint
-- that each rank appends to by itself; the results wait until the tasks have run out. Ranks
-- elsewhere have to ask (remote_desk.lua), and while there are any, the root only answers.
local Checkpoint = require "mpilua.workflow.checkpoint"
local garbage = require "mpilua.workflow.garbage"
local Items = require "mpilua.workflow.items"
local progress = require "mpilua.workflow.progress"
local Runner = require "mpilua.workflow.runner"

-- The counters before it are the progress bar's.
local DRAWN = progress.COUNTERS + 1

---What the root tells every rank.
---@class (exact) mpilua.MapPlan: mpilua.TaskSettings
---@field total integer the number of items
---@field tasks integer how many of them are to be done
---@field chunk integer
---@field keep_going boolean
---@field root_works boolean
---@field wants_results boolean false if only a checkpoint has a use for them
---@field is_urgent boolean whether the root must hear of a task before the next one starts
---@field items mpilua.ItemAddress
---@field counters? string their path, unless all ranks must ask the root
---@field header? string the checkpoint's

---What a rank holds of the system's during a call. None of them is open at first.
---@class (exact) mpilua.DeskResources
---@field counters any
---@field checkpoint any a journal
---@field items any another

---@class mpilua.Desk
---@field plan mpilua.MapPlan
---@field counters any
---@field items mpilua.Items
---@field checkpoint? mpilua.Checkpoint
---@field meter? mpilua.Meter
---@field results mpilua.MapResults|mpilua.Outbox where the outcomes go
local Desk = { COUNTERS = DRAWN }
Desk.__index = Desk

---@param plan mpilua.MapPlan
---@param counters any
---@param items mpilua.Items
---@param checkpoint mpilua.Checkpoint?
---@return mpilua.Desk
function Desk.new(plan, counters, items, checkpoint)
  local meter = plan.progress
    and progress.meter("map", counters, plan.total, plan.total - plan.tasks)
  return setmetatable({
    plan = plan, counters = counters, items = items, checkpoint = checkpoint, meter = meter,
  }, Desk)
end

---The root's desk as another rank sees it; nil if that rank cannot reach all of it.
---@param plan mpilua.MapPlan
---@param resources mpilua.DeskResources
---@return mpilua.Desk?
---@return mpilua.Items? items if it can reach those
function Desk.join(plan, resources)
  local is_near = plan.counters ~= nil and resources.counters:share(plan.counters)
  local items = Items.open(resources.items, plan.items, is_near)
  if not is_near or not items then return nil, items end
  if not plan.checkpoint then return Desk.new(plan, resources.counters, items), items end
  local checkpoint = Checkpoint.join(resources.checkpoint, plan.checkpoint, plan.header)
  return checkpoint and Desk.new(plan, resources.counters, items, checkpoint), items
end

---The first of the next `chunk` tasks; nil if none is left.
---@return integer?
function Desk:draw()
  local drawn = self.counters:add(DRAWN, self.plan.chunk)
  return drawn < self.plan.tasks and drawn + 1 or nil
end

---Lets nobody draw another task.
function Desk:stop()
  self.counters:add(DRAWN, self.plan.tasks)
end

---@param task integer
---@return string batch encoded
function Desk:fetch(task)
  return self.items:batch_of(task)
end

---@param outcome mpilua.TaskOutcome
---@param has_failed boolean
---@param rank integer that ran the task
---@param index integer the item's
---@param key string?
---@param digest integer?
function Desk:finish(outcome, has_failed, rank, index, key, digest)
  if self.checkpoint and not has_failed then
    self.checkpoint:record(outcome --[[@as mpilua.Packed]], index, key, digest)
  end
  if self.meter then self.meter:count(has_failed) end
  if has_failed or self.plan.wants_results then self.results:add(index, outcome, rank) end
end

---Another task of the same chunk is about to start.
function Desk.go_on() end

---@private
function Desk:take_in(request, rank, source)
  local outcomes = request.outcomes
  for position = 1, 2 * request.count, 2 do
    local index, outcome = outcomes[position], outcomes[position + 1]
    outcomes[position + 1] = nil
    if request.is_recorded then
      self.results:add(index, outcome, rank)
    else
      self:finish(outcome, Runner.has_failed(outcome), rank, index,
        source.keys and source.keys[index], source.digests and source.digests[index])
    end
  end
end

---On the root: takes the other ranks' results and answers their questions, until all have left.
---@param channel mpilua.Comm
---@param source mpilua.ItemSource
function Desk:serve(channel, source)
  local clients = channel.size - 1
  while clients > 0 do
    local request, client = channel:recv()
    if request.verb == "stop" then self:stop() end
    self:take_in(request, client, source)
    if request.verb == "draw" then
      channel:send(self:draw(), client)
    elseif request.verb == "fetch" then
      local batch = self:fetch(request.task)
      channel:send(batch, client)
      garbage.add(#batch)
    elseif request.verb == "leave" then
      clients = clients - 1
    end
  end
end

return Desk
