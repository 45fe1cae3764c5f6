-- Sets of ranks as people write them: "0,2-3".
local ranks = {}

---@param list integer[] ascending
---@return string
function ranks.format(list)
  local runs, first = {}, 1
  for i, rank in ipairs(list) do
    if list[i + 1] ~= rank + 1 then
      runs[#runs + 1] = i == first and rank or list[first] .. "-" .. rank
      first = i + 1
    end
  end
  return table.concat(runs, ",")
end

---@param text string
---@param size integer
---@return table<integer, true>? set
---@return string? complaint
function ranks.parse(text, size)
  local set = {}
  for run in (text .. ","):gmatch("(.-),") do
    local first = tonumber(run:match("^%d+") or "")
    local last = tonumber(run:match("^%d+$") or run:match("^%d+%-(%d+)$") or "")
    if not last or last < first then
      return nil, ("'%s' is no set of ranks, such as 0 or 1,3-5"):format(text)
    elseif last >= size then
      return nil, ("there is no rank %s; the last is %d"):format(run:match("%d+$"), size - 1)
    end
    for rank = first, last do set[rank] = true end
  end
  return set
end

return ranks
