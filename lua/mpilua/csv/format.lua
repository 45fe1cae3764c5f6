-- Turns rows into the text of a CSV file, for comm:write_csv.
local arguments = require "mpilua.arguments"
local step = require "mpilua.workflow.step"

local format = {}

local ROWS_A_PIECE = 1000
local FLOAT_FORMATS = { "%.15g", "%.16g", "%.17g" }

local find, math_type = string.find, math.type

-- The fewest of 15 to 17 digits that give the float back, with a point whatever the locale.
local function float_text(number)
  if number ~= number then return "nan" end
  if number == math.huge or number == -math.huge then return number > 0 and "inf" or "-inf" end
  local text
  for _, form in ipairs(FLOAT_FORMATS) do
    text = form:format(number)
    if find(text, "[^%d.e+-]") then text = text:gsub("[^%de+-]+", ".") end
    if tonumber(text) == number then break end
  end
  return find(text, "[.e]") and text or text .. ".0"
end

-- A signed numeral starts like a formula, but is none.
local function is_formula(text)
  if not find(text, "^%s*[=+@-]") then return find(text, "^[\t\r]") end
  return not (find(text, "^[+-][%d.,]*$") or find(text, "^[+-][%d.,]+[eE][+-]?%d+$"))
end

-- Any of the usual separators gets quotes: a spreadsheet in another locale splits at its own, and
-- could so find a formula inside a field.
local function field_formatter(options)
  local separator = options.separator
  local special = '[,;\t|"\r\n' .. separator:gsub("%p", "%%%0") .. "]"
  local may_split_numbers = find(separator, "[%w.+-]")

  local function quoted_if_need_be(text)
    if find(text, special) or text:byte() == 32 or text:byte(-1) == 32 then
      return '"' .. text:gsub('"', '""') .. '"'
    end
    return text
  end

  return function(value)
    local kind = math_type(value) or type(value)
    local text
    if kind == "string" then
      return quoted_if_need_be(not options.verbatim and is_formula(value) and "'" .. value or value)
    elseif kind == "float" then
      text = float_text(value)
      -- Under semicolons, 1.234 might be taken for 1234.
      if separator == ";" and find(text, "^%-?[1-9]%d?%d?%.%d%d%d$") then text = text .. "0" end
    elseif kind == "integer" or kind == "boolean" then
      text = tostring(value)
    else
      return value == nil and "" or nil
    end
    return may_split_numbers and quoted_if_need_be(text) or text
  end
end

local function line_formatter(options)
  local columns, separator = options.columns, options.separator
  local field_text, fields, blank = field_formatter(options), {}, separator:rep(#columns - 1)
  return function(row, index)
    if type(row) ~= "table" then step.reject(("row %d must be a table"):format(index), row) end
    for position = 1, #columns do
      local value = row[columns[position]]
      fields[position] = field_text(value) or step.reject(
        ("row %d, column %s: a field must be a string, a number, a boolean or nil")
          :format(index, arguments.brief(columns[position])), value)
    end
    local line = table.concat(fields, separator)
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
