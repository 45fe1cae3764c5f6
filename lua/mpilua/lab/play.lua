-- Runs a collective over pretend ranks, taking each step from the schedule of the real call.
local apply = require "mpilua.lab.apply"
local serial = require "mpilua.serial"

local SCHEDULES = { reduce = "reduce", allreduce = "reduce", scan = "scan", exscan = "exscan" }

---A value that a rank holds at some point: its input, the operator's result, or one handed on.
---@class (exact) mpilua.Node
---@field value any
---@field rank integer who holds it
---@field round integer 0 for an input
---@field first? integer the ranks it covers; nil if it covers none
---@field last? integer
---@field has_initial? boolean whether the initial value of an exscan went into it
---@field left? mpilua.Node
---@field right? mpilua.Node
---@field source? mpilua.Node where it was handed on from

---@class (exact) mpilua.Run
---@field name string
---@field size integer
---@field rounds integer
---@field nodes mpilua.Node[] in the order they came to be
---@field results mpilua.Node[] by rank list position; a reduction has only the first
---@field calls integer
---@field raised? {error: any, rank: integer, left: mpilua.Node, right: mpilua.Node} what ended it

local function add(run, node)
  run.nodes[#run.nodes + 1] = node
  return node
end

local function combine(run, op, left, right, rank, round)
  if run.raised then return left end
  local ok, result = apply.protected(op, left.value, right.value)
  if not ok then
    run.raised = { error = result, rank = rank, left = left, right = right }
    return left
  end
  run.calls = run.calls + 1
  return add(run, {
    value = result, rank = rank, round = round, left = left, right = right,
    first = left.first or right.first, last = right.last, has_initial = left.has_initial,
  })
end

local function hand_on(run, source, rank, round)
  source = source or {}
  return add(run, {
    value = source.value, rank = rank, round = round, source = source.rank and source,
    first = source.first, last = source.last, has_initial = source.has_initial,
  })
end

local function play_round(run, op, held, round, initial)
  local schedule, schedule_step, after = SCHEDULES[run.name], serial.internal.schedule_step, {}
  for rank = 0, run.size - 1 do
    local _, sender, placement = schedule_step(schedule, run.size, rank, round)
    local node, received = held[rank + 1], sender and held[sender + 1]
    if placement == "replace" then
      node = hand_on(run, received or initial, rank, round)
    elseif received and placement == "right" then
      node = combine(run, op, node, received, rank, round)
    elseif received then
      node = combine(run, op, received, node, rank, round)
    end
    after[rank + 1] = node
  end
  return after
end

---@param name "reduce"|"allreduce"|"scan"|"exscan"
---@param op mpilua.Reducer
---@param values any[] a rank list, which the run keeps
---@param size integer
---@param initial_value? any
---@return mpilua.Run
return function(name, op, values, size, initial_value)
  local rounds = serial.internal.schedule_rounds(SCHEDULES[name], size)
  local run = { name = name, size = size, rounds = rounds, nodes = {}, calls = 0, results = {} }
  local held, initial = {}, nil
  for rank = 0, run.size - 1 do
    held[rank + 1] =
      add(run, { value = values[rank + 1], rank = rank, round = 0, first = rank, last = rank })
  end
  if initial_value ~= nil then
    initial = { value = initial_value, has_initial = true }
    if run.size > 1 then held[1] = combine(run, op, initial, held[1], 0, 0) end
  end
  for round = 1, run.rounds do held = play_round(run, op, held, round, initial) end
  run.results = SCHEDULES[run.name] == "reduce" and { held[1] } or held
  return run
end
