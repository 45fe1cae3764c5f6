-- The text and the pace of the progress bar of tasks. Launchers give no rank a terminal, and nobody
-- can tell where their output ends up; so every report is a line of its own, and they thin out.
local mpi = require "mpilua"

local progress = {}

local BAR_WIDTH = 20

---@class (exact) mpilua.ProgressState
---@field name? string of the call; "map" by default
---@field total integer
---@field restored integer found in the checkpoint; they count as done, but not toward the rate
---@field finished integer in this run, the failed ones included
---@field failed integer
---@field seconds number since this run began

local function duration(seconds)
  local whole = math.floor(seconds + 0.5)
  if whole < 3600 then return ("%d:%02d"):format(whole // 60, whole % 60) end
  return ("%d:%02d:%02d"):format(whole // 3600, whole // 60 % 60, whole % 60)
end

local function rate(per_second)
  local amount, unit = per_second, "s"
  if amount < 1 then amount, unit = amount * 60, "min" end
  if amount < 1 then amount, unit = amount * 60, "h" end
  return (amount < 100 and "%.1f/%s" or "%.0f/%s"):format(amount, unit)
end

---@param state mpilua.ProgressState
---@param is_last boolean
---@return string
function progress.line(state, is_last)
  local done = state.restored + state.finished
  local percent = state.total == 0 and 100 or done * 100 // state.total
  local filled = percent * BAR_WIDTH // 100
  local bar = ("#"):rep(filled) .. ("-"):rep(BAR_WIDTH - filled)
  local name = state.name or "map"
  local fields = { ("%s [%s] %d/%d (%d%%)"):format(name, bar, done, state.total, percent) }
  if state.finished > 0 and state.seconds > 0 then
    local per_second = state.finished / state.seconds
    fields[2] = rate(per_second)
    if not is_last then fields[3] = duration((state.total - done) / per_second) .. " left" end
  end
  if is_last then fields[#fields + 1] = "took " .. duration(state.seconds) end
  if state.failed > 0 then fields[#fields + 1] = state.failed .. " failed" end
  if state.restored > 0 then fields[#fields + 1] = state.restored .. " from the checkpoint" end
  return table.concat(fields, ", ") .. "\n"
end

---The seconds from a report to the next: about 60 lines in the first hour, then 12 an hour.
---@param seconds number since the run began
---@return number
function progress.pause(seconds)
  return math.max(0.5, math.min(seconds / 8, 300))
end

local FINISHED, FAILED, REPORT_DUE = 1, 2, 3

---How many counters a meter uses, from the first on.
progress.COUNTERS = 3

---Counts the tasks that end. Whoever ends one when a report is due makes it, since the root may be
---busy; so ranks that share the counters share the meter.
---@class mpilua.Meter
---@field name string
---@field counters any
---@field total integer
---@field restored integer
---@field may_grow? boolean whether more tasks can join the total
---@field start number
local Meter = {}
Meter.__index = Meter

---@param name string
---@param counters any
---@param total integer
---@param restored integer
---@return mpilua.Meter
function progress.meter(name, counters, total, restored)
  return setmetatable({
    name = name, counters = counters, total = total, restored = restored, start = mpi.wtime(),
  }, Meter)
end

---@param is_last boolean
function Meter:report(is_last)
  io.stderr:write(progress.line({
    name = self.name,
    total = self.total,
    restored = self.restored,
    failed = self.counters:add(FAILED, 0),
    finished = self.counters:add(FINISHED, 0),
    seconds = mpi.wtime() - self.start,
  }, is_last))
end

---@param has_failed boolean
function Meter:count(has_failed)
  local done = self.restored + self.counters:add(FINISHED, 1) + 1
  if has_failed then self.counters:add(FAILED, 1) end
  local seconds = mpi.wtime() - self.start
  local due = self.counters:add(REPORT_DUE, 0)
  local is_due = seconds >= math.max(due / 1000, progress.pause(0))
  if not is_due or done == self.total and not self.may_grow then return end
  local next_due = math.ceil((seconds + progress.pause(seconds)) * 1000)
  if self.counters:replace(REPORT_DUE, due, next_due) then self:report(false) end
end

return progress
