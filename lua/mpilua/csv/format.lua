-- Turns rows into the text of a CSV file, for comm:write_csv.
local arguments = require "mpilua.arguments"
local format_row = require("mpilua.serial").internal.csv_format
local step = require "mpilua.workflow.step"

local format = {}

local ROWS_A_PIECE = 1000

local function line_formatter(options)
  local blank = options.separator:rep(#options.columns - 1)
  return function(row, index)
    if type(row) ~= "table" then step.reject(("row %d must be a table"):format(index), row) end
    local line, misfit = format_row(row, options.columns, options.separator, options.verbatim)
    if not line then
      step.reject(("row %d, column %s: a field must be a string, a number, a boolean or nil")
        :format(index, arguments.brief(misfit)), row[misfit])
    end
    if line ~= blank then return line end
    if row[1] ~= nil then step.reject(("row %d must be keyed by column"):format(index), row) end
    -- Without the quotes, a reader would skip the row.
    return '""' .. line
  end
end

---The text of the rows, in pieces.
---@param rows any
---@param options mpilua.WriteCsvOptions checked
---@param with_header boolean
---@return string[]
function format.pieces(rows, options, with_header)
  local count = arguments.list_length(rows) or step.reject("the rows must be a list", rows)
  local line_of, pieces = line_formatter(options), {}
  if with_header then
    local names = {}
    for _, name in ipairs(options.columns) do names[name] = name end
    pieces[1] = line_of(names, 0) .. "\n"
  end
  for first = 1, count, ROWS_A_PIECE do
    local lines = {}
    for index = first, math.min(first + ROWS_A_PIECE - 1, count) do
      lines[#lines + 1] = line_of(rows[index], index)
    end
    lines[#lines + 1] = ""
    pieces[#pieces + 1] = table.concat(lines, "\n")
  end
  return pieces
end

return format
