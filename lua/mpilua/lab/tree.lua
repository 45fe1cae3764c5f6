-- A trace as text: each result, with its left and right operands as branches below it.
local caption = require "mpilua.lab.caption"

local BRANCHES = { { "├─ ", "│  " }, { "└─ ", "   " } }
local BRANCH_WIDTH = 3

-- A step is opened only once: in a scan the ranks share most of their steps.
local function add_node(page, node, prefix, indent, levels)
  node = node.source or node
  page[#page + 1] = prefix .. caption.line(node, page.width - utf8.len(prefix))
  if not node.left or page.opened[node] then return end
  if levels == 0 then
    page.is_cut = true
    return
  end
  page.opened[node] = true
  for side, operand in ipairs { node.left, node.right } do
    local branch, rail = table.unpack(BRANCHES[side])
    add_node(page, operand, indent .. branch, indent .. rail, levels - 1)
  end
end

local function new_page(run, width)
  local page = { caption.title(run), width = width, opened = {} }
  if #page[1] > width then page[1], page[2] = page[1]:match("^(.-:) (.*)") end
  return page
end

-- As many levels from the top as fit.
local function reduction_page(run, width, height)
  local best
  for levels = 0, run.rounds do
    local page = new_page(run, width)
    add_node(page, run.results[1], "", "", levels)
    if page.is_cut then page[#page + 1] = "... the steps below these are left out" end
    if best and (#page > height or levels * BRANCH_WIDTH > width // 2) then break end
    best = page
  end
  return best
end

-- As many ranks from the first as fit.
local function scan_page(run, width, height)
  local page = new_page(run, width)
  for rank = 0, run.size - 1 do
    local before, prefix = #page, ("rank %d: "):format(rank)
    add_node(page, run.results[rank + 1], prefix, (" "):rep(#prefix), math.huge)
    if rank > 0 and #page > (rank == run.size - 1 and height or height - 1) then
      local note = ("... left out: rank%s %s"):format(rank < run.size - 1 and "s" or "",
        caption.span(rank, run.size - 1))
      page = table.move(page, 1, before, 1, {})
      page[before + 1] = note
      break
    end
  end
  return page
end

---@param run mpilua.Run
---@param width integer
---@param height integer
---@return string
return function(run, width, height)
  local lay_out = run.name:find("scan") and scan_page or reduction_page
  return table.concat(lay_out(run, width, height), "\n")
end
