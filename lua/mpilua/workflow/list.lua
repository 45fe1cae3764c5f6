-- Operations on Lua lists.
local list = {}

local SHORT_RUN = 8

---@param values table|mpilua.Array
---@param first integer
---@param last integer
---@return table
function list.slice(values, first, last)
  return table.move(values --[[@as table]], first, last, 1, {})
end

---A new list of the entries of all `parts`, which is emptied so that each can be collected.
---@param parts table[]
---@return table
function list.join(parts)
  local joined = {}
  for index = 1, #parts do
    table.move(parts[index], 1, #parts[index], #joined + 1, joined)
    parts[index] = nil
  end
  return joined
end

local function insertion_sort(values, first, last, less)
  for next_index = first + 1, last do
    local value, hole = values[next_index], next_index
    while hole > first and less(value, values[hole - 1]) do
      values[hole] = values[hole - 1]
      hole = hole - 1
    end
    values[hole] = value
  end
end

local function merge(values, first, middle, last, less, spare)
  local left_count = middle - first + 1
  table.move(values, first, middle, 1, spare)
  local left_index, right_index = 1, middle + 1
  local left, right = spare[1], values[right_index]
  for target = first, last do
    if less(right, left) then
      values[target] = right
      if right_index == last then
        table.move(spare, left_index, left_count, target + 1, values)
        return
      end
      right_index = right_index + 1
      right = values[right_index]
    else
      values[target] = left
      if left_index == left_count then return end
      left_index = left_index + 1
      left = spare[left_index]
    end
  end
end

local function merge_sort(values, first, last, less, spare)
  if last - first < SHORT_RUN then return insertion_sort(values, first, last, less) end
  local middle = (first + last) // 2
  merge_sort(values, first, middle, less, spare)
  merge_sort(values, middle + 1, last, less, spare)
  local overlap = less(values[middle + 1], values[middle])
  if overlap then merge(values, first, middle, last, less, spare) end
end

---Sorts in place. Unlike `table.sort` it is stable, keeps every entry whatever `less` answers, and
---needs little more than a merge for sorted runs that were joined.
---@param values table
---@param less fun(a: any, b: any): any
---@return table values
function list.sort(values, less)
  merge_sort(values, 1, #values, less, {})
  return values
end

return list
