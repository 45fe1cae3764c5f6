-- What the root of comm:map has learned of its items: the results, and the failures.
local failure = require "mpilua.workflow.failure"
local Packer = require "mpilua.workflow.packer"

---@class mpilua.MapResults
---@field values table by index
---@field failures table<integer, mpilua.Failure>
---@field keeps boolean
---@field on_result? fun(index: integer, result: any, err: string?)
---@field packer mpilua.Packer
local MapResults = {}
MapResults.__index = MapResults

---@param options mpilua.MapOptions
---@return mpilua.MapResults
function MapResults.new(options)
  return setmetatable({
    values = {},
    failures = {},
    keeps = options.keep ~= false,
    on_result = options.on_result,
    packer = Packer.new(false),
  }, MapResults)
end

local function error_text(index, failed)
  return ("item %d failed on rank %d: %s"):format(index, failed.rank, failed.cause)
end

---@param index integer
---@param value any
function MapResults:accept(index, value)
  if self.keeps then self.values[index] = value end
  if self.on_result then self.on_result(index, value, nil) end
end

---@param index integer
---@param outcome mpilua.TaskOutcome
---@param rank integer that ran the task
function MapResults:add(index, outcome, rank)
  if type(outcome) ~= "table" then return self:accept(index, outcome) end
  if not outcome.cause then
    local ok, value = pcall(self.packer.unpack, self.packer, outcome)
    if ok then return self:accept(index, value) end
    outcome = failure.of_result(value)
  end
  ---@cast outcome mpilua.Failure
  outcome.rank, self.failures[index] = rank, outcome
  if self.on_result then self.on_result(index, nil, error_text(index, outcome)) end
end

---The failure of the earliest item.
---@return integer? index
---@return mpilua.Failure?
function MapResults:first_failure()
  local first
  for index in next, self.failures do first = math.min(first or index, index) end
  return first, self.failures[first]
end

---@return table<integer, string> errors
---@return table<integer, mpilua.MapDetails> details
function MapResults:describe_failures()
  local errors, details = {}, {}
  for index, failed in next, self.failures do
    errors[index] = error_text(index, failed)
    details[index] = {
      error = failure.value(failed, self.packer),
      traceback = failed.traceback,
      rank = failed.rank,
      attempts = failed.attempts,
      signal = failed.signal,
      timed_out = failed.timed_out or false,
    }
  end
  return errors, details
end

return MapResults
