-- comm:csv. csv/read.lua says how the ranks find where their rows start.
local internal = require "mpilua.internal"
local read = require "mpilua.csv.read"
local step = require "mpilua.workflow.step"

local NAME = "csv"

local function make_plan(comm, paths, options)
  local plan = read.plan(comm.rank, comm.size, paths, options)
  return { detail = "paths, file sizes and options with the digest " .. plan.digest }, plan
end

---@param comm mpilua.Comm
---@param paths string|string[]
---@param options? mpilua.CsvOptions
return function(comm, paths, options)
  internal.check(comm, NAME)
  local plan = step.open(comm, NAME, make_plan, comm, paths, options)
  return read.rows(plan, comm:exscan(plan.effect, read.compose))
end
