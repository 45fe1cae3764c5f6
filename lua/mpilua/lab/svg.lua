-- A trace as a picture: a column for each rank, a row for each round, and a box for each value.
local caption = require "mpilua.lab.caption"
local show = require "mpilua.show"

-- In pixels. A monospaced character is about 0.6 of the font size wide.
local CHARACTER, LINE, PADDING = 7.3, 15, 7
local MARGIN, GUTTER, COLUMN_GAP, ROW_GAP, HEADER = 16, 64, 18, 46, 84
local BOX_COLUMNS, BOX_LINES, TOOLTIP_COLUMNS = 28, 8, 72

local STYLE = [[
<style>
text { font: 12px "DejaVu Sans Mono", Menlo, Consolas, monospace; fill: #1f2933 }
.title { font-weight: bold }
.note { fill: #5f6b7a }
.box { fill: #f4f6f8; stroke: #9aa5b1 }
.result { fill: #e3f5e1; stroke: #2f8132; stroke-width: 1.5 }
path { fill: none; stroke-width: 1.5 }
.left { stroke: #1f6fc5 }
.right { stroke: #d9730d; stroke-dasharray: 6 3 }
.source { stroke: #9aa5b1; stroke-dasharray: 2 3 }
</style>]]

local EDGES = {
  { "left", "left operand" }, { "right", "right operand" }, { "source", "handed on" },
}
local LEGEND_WIDTH = 140
-- How far along a box each kind of edge leaves and arrives.
local INSETS = { left = 0.3, right = 0.7, source = 0.5 }
local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }

-- A __tostring may give any bytes, and XML has no way to write some of them.
local function escape(text)
  if not utf8.len(text) then text = text:gsub("[\128-\255]", "?") end
  return (text:gsub("\xEF\xBF[\xBE\xBF]", "?"):gsub("[\0-\8\11-\31]", "?"):gsub("[&<>]", ENTITIES))
end

local function columns(text)
  return utf8.len(text) or #text
end

local function box_lines(value)
  local lines = {}
  for line in show(value, { width = BOX_COLUMNS }):gmatch("[^\n]+") do
    if #lines == BOX_LINES or columns(line) > BOX_COLUMNS + 6 then
      return { show(value, { oneline = true, width = BOX_COLUMNS }) }
    end
    lines[#lines + 1] = line
  end
  return lines
end

local function make_boxes(run, ranks)
  local boxes = {}
  for _, node in ipairs(run.nodes) do
    if node.rank < ranks and (node.last or 0) < ranks then
      local box = { node = node, lines = box_lines(node.value), class = "box" }
      boxes[#boxes + 1], boxes[node] = box, box
    end
  end
  for _, node in ipairs(run.results) do
    if boxes[node] then boxes[node].class = "result" end
  end
  return boxes
end

local function row_name(node)
  if node.round > 0 then return "round " .. node.round end
  return node.left and "initial" or "values"
end

-- Rows exist only for rounds that have a box, and are as tall as their tallest one.
local function place(boxes)
  local rows, widest, bottom = {}, #"rank 00", HEADER - ROW_GAP
  for _, box in ipairs(boxes) do
    local name = row_name(box.node)
    if #rows == 0 or rows[#rows].name ~= name then rows[#rows + 1] = { name = name, lines = 0 } end
    box.row = rows[#rows]
    box.row.lines = math.max(box.row.lines, #box.lines)
    widest = math.max(widest, #caption.label(box.node))
    for _, line in ipairs(box.lines) do widest = math.max(widest, columns(line)) end
  end
  for _, row in ipairs(rows) do
    row.top, row.height = bottom + ROW_GAP, (row.lines + 1) * LINE + 2 * PADDING
    bottom = row.top + row.height
  end
  return { rows = rows, box_width = math.ceil(widest * CHARACTER) + 2 * PADDING, bottom = bottom }
end

local function column_x(layout, rank)
  return MARGIN + GUTTER + rank * (layout.box_width + COLUMN_GAP)
end

local function add(out, format, ...)
  out[#out + 1] = format:format(...)
end

local function add_text(out, x, y, text, class)
  add(out, '<text x="%d" y="%d"%s xml:space="preserve">%s</text>', x, y,
    class and (' class="%s"'):format(class) or "", escape(text))
end

-- An edge stays in its own column, where no box is in its way, until the gap above its end.
local function add_edge(out, layout, from, to, kind)
  local inset = math.floor(layout.box_width * INSETS[kind])
  local from_x = column_x(layout, from.node.rank) + inset
  local to_x = column_x(layout, to.node.rank) + inset
  local top = to.row.top
  local middle = top - ROW_GAP // 2
  add(out, '<path class="%s" d="M%d %d V%d C%d %d %d %d %d %d"/>', kind, from_x,
    from.row.top + from.row.height, top - ROW_GAP, from_x, middle, to_x, middle, to_x, top)
end

local function add_box(out, layout, box)
  local x, y = column_x(layout, box.node.rank), box.row.top
  add(out, "<g><title>%s</title>", escape(show(box.node.value, { width = TOOLTIP_COLUMNS })))
  add(out, '<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="4"/>', box.class, x, y,
    layout.box_width, box.row.height)
  local baseline = y + PADDING + LINE - 4
  add_text(out, x + PADDING, baseline, caption.label(box.node), "note")
  for i, line in ipairs(box.lines) do add_text(out, x + PADDING, baseline + i * LINE, line) end
  add(out, "</g>")
end

local function add_frame(out, layout, title, ranks, legend)
  add_text(out, MARGIN, MARGIN + 10, title, "title")
  add(out, '<rect class="result" x="%d" y="%d" width="24" height="12"/>', MARGIN, MARGIN + 20)
  add_text(out, MARGIN + 30, MARGIN + 30, "result", "note")
  for i, entry in ipairs(legend) do
    local x = MARGIN + i * LEGEND_WIDTH
    add(out, '<path class="%s" d="M%d %d h24"/>', entry[1], x, MARGIN + 26)
    add_text(out, x + 30, MARGIN + 30, entry[2], "note")
  end
  for rank = 0, ranks - 1 do
    add_text(out, column_x(layout, rank) + PADDING, HEADER - 8, "rank " .. rank, "note")
  end
  for _, row in ipairs(layout.rows) do
    add_text(out, MARGIN, row.top + row.height // 2 + 4, row.name, "note")
  end
end

---@param run mpilua.Run
---@param ranks integer how many to draw, from rank 0
---@return string
return function(run, ranks)
  local boxes = make_boxes(run, ranks)
  local layout, title = place(boxes), caption.title(run)
  if ranks < run.size then title = ("%s (the first %d drawn)"):format(title, ranks) end
  local legend = table.move(EDGES, 1, run.name == "exscan" and 3 or 2, 1, {})
  local width = MARGIN + math.max(column_x(layout, ranks) - COLUMN_GAP,
    MARGIN + math.ceil(#title * CHARACTER), MARGIN + (#legend + 1) * LEGEND_WIDTH)
  local height, out = layout.bottom + MARGIN, {}
  add(out, '<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d">',
    width, height, width, height)
  add(out, '%s\n<rect width="100%%" height="100%%" fill="white"/>', STYLE)
  add_frame(out, layout, title, ranks, legend)
  for _, box in ipairs(boxes) do
    for _, entry in ipairs(legend) do
      local from = boxes[box.node[entry[1]]]
      if from then add_edge(out, layout, from, box, entry[1]) end
    end
  end
  for _, box in ipairs(boxes) do add_box(out, layout, box) end
  add(out, "</svg>\n")
  return table.concat(out, "\n")
end
