-- Makes a failing case smaller for as long as it fails. Items are dropped in ever shorter stretches
-- (delta debugging), ranks are dropped, and neighbours joined. Such steps can get stuck, since a
-- fault may hang on where the cuts fall; so a short case is then searched for a few items that fail
-- under any cut. Each step leaves fewer items, or as many on fewer ranks.

local MOST_WORK = 10000000 -- items, summed over all the cases that are tried
local SEARCHED_ITEMS, FEW_ITEMS, FEW_RANKS = 10, 4, 3

-- Goes on from a smaller case if that fails too.
local function adopt(state, case)
  if case.items[1] == nil or state.work > MOST_WORK then return false end
  state.work = state.work + #case.items
  local failure = state.try(case)
  state.failure = failure or state.failure
  return failure ~= nil
end

local function without_items(case, first, last)
  local function rest(list)
    return table.move(list, last + 1, #list, first, table.move(list, 1, first - 1, 1, {}))
  end
  return { items = rest(case.items), owners = rest(case.owners), ranks = case.ranks }
end

-- The rank's items are dropped with it, or else go to the rank before it.
local function without_rank(case, rank, keeps_items)
  local items, owners = {}, {}
  for i, owner in ipairs(case.owners) do
    if keeps_items or owner ~= rank then
      items[#items + 1], owners[#owners + 1] = case.items[i], owner - (owner >= rank and 1 or 0)
    end
  end
  return { items = items, owners = owners, ranks = case.ranks - 1 }
end

local function drop_items(state)
  local before, length = state.failure, #state.failure.case.items
  while length > 1 do
    length = (length + 1) // 2
    local first = 1
    while first <= #state.failure.case.items and state.work <= MOST_WORK do
      local smaller = without_items(state.failure.case, first, first + length - 1)
      if not adopt(state, smaller) then first = first + length end
    end
  end
  return state.failure ~= before
end

local function drop_ranks(state)
  local before = state.failure
  for rank = before.case.ranks, 1, -1 do
    local case = state.failure.case
    if not adopt(state, without_rank(case, rank, false)) and rank > 1 then
      adopt(state, without_rank(case, rank, true))
    end
  end
  return state.failure ~= before
end

-- Calls `visit` with each list of `count` numbers up to `most` that rise by at least `step`, until
-- it returns true.
local function find_rising(count, most, step, visit, list)
  list = list or {}
  if #list == count then return visit(table.move(list, 1, count, 1, {})) end
  local position = #list + 1
  for number = position == 1 and 1 or list[position - 1] + step, most do
    list[position] = number
    if find_rising(count, most, step, visit, list) then return true end
    list[position] = nil
  end
  return false
end

local function adopt_any(state, all, count, ranks)
  return find_rising(count, #all, 1, function(items)
    for i, index in ipairs(items) do items[i] = all[index] end
    return find_rising(count, ranks, 0, function(owners)
      return adopt(state, { items = items, owners = owners, ranks = ranks })
    end)
  end)
end

local function cut_anew(state)
  local case = state.failure.case
  if #case.items > SEARCHED_ITEMS then return false end
  for count = 1, math.min(#case.items, FEW_ITEMS) do
    for ranks = 1, count < #case.items and FEW_RANKS or math.min(case.ranks - 1, FEW_RANKS) do
      if adopt_any(state, case.items, count, ranks) then return true end
    end
  end
  return false
end

---@param failure mpilua.Trial
---@param try fun(case: mpilua.Case): mpilua.Trial? gives the trial of a case that fails
---@return mpilua.Trial smallest
---@return boolean is_finished false if the work ran out first
return function(failure, try)
  local state = { failure = failure, try = try, work = 0 }
  repeat
    local has_shrunk = drop_items(state)
    has_shrunk = drop_ranks(state) or has_shrunk or cut_anew(state)
  until not has_shrunk
  return state.failure, state.work <= MOST_WORK
end
