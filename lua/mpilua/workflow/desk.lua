-- Where the ranks of comm:map draw their tasks and hand in their results.
--
-- A rank inside a task may be inside C for hours, and answers no message. So on the root's host
-- nobody is asked: the desk is a few counters in shared memory and a file that each rank appends to
-- by itself. Ranks elsewhere have to ask, and while there are any, the root only answers.
local mpi = require "mpilua"
local helpers = require("mpilua.serial").internal
local Checkpoint = require "mpilua.workflow.checkpoint"
local progress = require "mpilua.workflow.progress"

local DRAWN, FINISHED, FAILED, REPORT_DUE = 1, 2, 3, 4

---What the root tells every rank.
---@class (exact) mpilua.MapPlan
---@field total integer the number of items
---@field tasks integer how many of them are to be done
---@field indices integer[] the item of each task
---@field chunk integer
---@field keep_going boolean
---@field root_works boolean
---@field progress boolean
---@field checkpoint? string its path
---@field header? string the checkpoint's

---@class mpilua.Desk
---@field plan mpilua.MapPlan
---@field counters any
---@field checkpoint? mpilua.Checkpoint
---@field start number
local Desk = {}
Desk.__index = Desk

---Makes the root's counters reachable on its host.
---@param counters any
---@return string? address nil if there is no shared memory
function Desk.publish(counters)
  local address = ("/dev/shm/mpilua-%016x"):format(string.unpack("i8", helpers.random_bytes()))
  return counters:share(address, true) and address or nil
end

---@param plan mpilua.MapPlan
---@param counters any
---@param checkpoint mpilua.Checkpoint?
---@return mpilua.Desk
function Desk.new(plan, counters, checkpoint)
  local self = { plan = plan, counters = counters, checkpoint = checkpoint, start = mpi.wtime() }
  return setmetatable(self, Desk)
end

---The root's desk as another rank sees it; nil if that rank cannot reach it.
---@param plan mpilua.MapPlan
---@param counters any not yet shared
---@param journal any not yet open
---@param address string?
---@return mpilua.Desk?
function Desk.join(plan, counters, journal, address)
  if not address or not counters:share(address) then return nil end
  if not plan.checkpoint then return Desk.new(plan, counters) end
  local checkpoint = Checkpoint.join(journal, plan.checkpoint, plan.header)
  return checkpoint and Desk.new(plan, counters, checkpoint)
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

---@param is_last boolean
function Desk:report(is_last)
  local plan, counters = self.plan, self.counters
  local state = {
    total = plan.total,
    restored = plan.total - plan.tasks,
    failed = counters:add(FAILED, 0),
    finished = counters:add(FINISHED, 0),
    seconds = mpi.wtime() - self.start,
  }
  io.stderr:write(progress.line(state, is_last))
end

-- Whoever finishes a task when a report is due makes it, since the root may be busy.
---@private
function Desk:count(failed)
  local finished = self.counters:add(FINISHED, 1) + 1
  if failed then self.counters:add(FAILED, 1) end
  local seconds = mpi.wtime() - self.start
  local due = self.counters:add(REPORT_DUE, 0)
  local is_due = seconds >= math.max(due / 1000, progress.pause(0))
  if not is_due or finished == self.plan.tasks then return end
  local next_due = math.ceil((seconds + progress.pause(seconds)) * 1000)
  if self.counters:replace(REPORT_DUE, due, next_due) then self:report(false) end
end

---@param index integer the item's
---@param failed boolean
---@param encoded string? the result, if there is a checkpoint
function Desk:finish(index, failed, encoded)
  if encoded then self.checkpoint:record(index, encoded) end
  if self.plan.progress then self:count(failed) end
end

---This rank will draw no more.
function Desk.leave() end

---Acts for the ranks that cannot reach the desk, until all of them have left.
---@param channel mpilua.Comm
---@param clients integer
function Desk:serve(channel, clients)
  local failure
  while clients > 0 do
    local request, client = channel:recv()
    if request == "draw" then
      channel:send(self:draw(), client)
    elseif request == "stop" then
      self:stop()
    elseif request == "leave" then
      clients = clients - 1
    else
      -- The clients must be seen out even if the disk is full.
      local ok, err = pcall(self.finish, self, table.unpack(request, 1, 3))
      if not ok then self:stop() end
      failure = failure or err
    end
  end
  if failure then error(failure, 0) end
end

---The desk of a rank that has to ask the root.
---@class mpilua.RemoteDesk
---@field plan mpilua.MapPlan
---@field channel mpilua.Comm
---@field root integer
local RemoteDesk = {}
RemoteDesk.__index = RemoteDesk

---@param plan mpilua.MapPlan
---@param channel mpilua.Comm
---@param root integer
---@return mpilua.RemoteDesk
function Desk.remote(plan, channel, root)
  return setmetatable({ plan = plan, channel = channel, root = root }, RemoteDesk)
end

function RemoteDesk:draw()
  self.channel:send("draw", self.root)
  return (self.channel:recv(self.root))
end

function RemoteDesk:stop()
  self.channel:send("stop", self.root)
end

function RemoteDesk:finish(index, failed, encoded)
  if encoded or self.plan.progress then self.channel:send({ index, failed, encoded }, self.root) end
end

function RemoteDesk:leave()
  self.channel:send("leave", self.root)
end

return Desk
