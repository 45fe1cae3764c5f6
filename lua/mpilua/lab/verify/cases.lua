-- The cases that lab.verify tries, from short lists to long ones, so that the first to fail is
-- already small. Items are left out, but never changed, repeated or put in another order: the
-- user's data may be sorted, or have unique keys.
local apply = require "mpilua.lab.apply"
local arguments = require "mpilua.arguments"
local random = require "mpilua.lab.random"

---A list of items, cut into a run for each rank.
---@class (exact) mpilua.Case
---@field items any[] never empty
---@field owners integer[] for each item, the position of its rank in a rank list; never falling
---@field ranks integer

---Lists of one kind.
---@class (exact) mpilua.Stage
---@field count integer how many to try
---@field draw fun(turn: integer): any[] raises a bare cause if the data is unfit

local CASES, MOST_RANKS = 1000, 16
local MOST_ALONE = 10000 -- items of a long list that are tried on their own
local WHOLE_ITEMS, FEWEST_WHOLE = 200000, 4 -- bound the work on the whole of a long list

local cases = {}

---A copy of a list of items.
---@param list any
---@param must string how the complaint about anything else begins
---@return any[]? copy
---@return string? cause
function cases.admit(list, must)
  local length = arguments.list_length(list)
  if not length then return nil, ("%s, not %s"):format(must, arguments.brief(list)) end
  local items = {}
  for i = 1, length do
    if list[i] == nil then return nil, ("item %d of the data is nil"):format(i) end
    items[i] = list[i]
  end
  local ok, copy = pcall(apply.copy, items)
  if not ok then return nil, "the data: " .. arguments.cause(copy) end
  return copy
end

-- Half the time neighbours, and otherwise from anywhere, by Floyd's sampling.
local function some_of(items, count)
  if count >= #items then return items end
  if math.random(2) == 1 then
    local first = math.random(#items - count + 1)
    return table.move(items, first, first + count - 1, 1, {})
  end
  local taken, chosen = {}, {}
  for last = #items - count + 1, #items do
    local index = math.random(last)
    if taken[index] then index = last end
    taken[index], chosen[#chosen + 1] = true, index
  end
  table.sort(chosen)
  for i, index in ipairs(chosen) do chosen[i] = items[index] end
  return chosen
end

-- Ties are where operators go wrong, and chance would seldom bring them together in a long list.
local function repeated(items)
  local counts, found = {}, {}
  for _, item in ipairs(items) do
    if item == item then
      counts[item] = (counts[item] or 0) + 1
      if counts[item] == 2 then found[#found + 1] = item end
    end
  end
  return found
end

local function list_draws(items)
  local ties = repeated(items)
  local function alone(turn) return { items[(turn - 1) % #items + 1] } end
  local function pair(turn)
    local tie = turn % 2 == 0 and ties[turn // 2]
    return tie and { tie, tie } or some_of(items, 2)
  end
  local draws = { alone, pair }
  for position = 3, #random.SIZES - 1 do
    local size = random.SIZES[position]
    -- A short list has no parts so long; its shorter ones get their turns.
    draws[position] =
      function() return some_of(items, size < #items and size or math.random(#items)) end
  end
  draws[#random.SIZES] = function() return items end
  return draws
end

local function generated_draws(generate)
  local draws = {}
  for position, size in ipairs(random.SIZES) do
    draws[position] = function(turn)
      local items, cause = cases.admit(generate(size), "data(size) must return a list of items")
      if not items then error(cause, 0) end
      -- A generator that ignores the size would never give a short list.
      return turn % 2 == 0 and some_of(items, size) or items
    end
  end
  return draws
end

---@param data any[]|fun(size: integer): any[] a list that was admitted, or a generator
---@param total? integer how many cases the user wants
---@return mpilua.Stage[]
function cases.stages(data, total)
  local is_list = not arguments.is_callable(data)
  local draws, stages = is_list and list_draws(data) or generated_draws(data), {}
  for position, draw in ipairs(draws) do
    stages[position] = { draw = draw, count = random.share(total or CASES, #draws, position) }
  end
  if is_list and not total then
    local alone, whole = stages[1], stages[#stages]
    alone.count = math.max(alone.count, math.min(#data, MOST_ALONE))
    whole.count = math.min(whole.count, math.max(WHOLE_ITEMS // #data, FEWEST_WHOLE))
  end
  return stages
end

---Cuts a list evenly, as a job would, or at random places, which leaves some ranks nothing.
---@param items any[]
---@return mpilua.Case
function cases.cut(items)
  local ranks = math.random(math.random(2) == 1 and MOST_RANKS or math.min(#items + 2, MOST_RANKS))
  local is_even, ends, owners = math.random(4) == 1, {}, {}
  for rank = 1, ranks - 1 do
    ends[rank] = is_even and #items * rank // ranks or math.random(0, #items)
  end
  ends[ranks] = #items
  table.sort(ends)
  for rank, last in ipairs(ends) do
    for i = #owners + 1, last do owners[i] = rank end
  end
  return { items = items, owners = owners, ranks = ranks }
end

---@param case mpilua.Case
---@return any[][] runs a rank list
function cases.runs(case)
  local runs = {}
  for rank = 1, case.ranks do runs[rank] = {} end
  for i, item in ipairs(case.items) do table.insert(runs[case.owners[i]], item) end
  return runs
end

return cases
