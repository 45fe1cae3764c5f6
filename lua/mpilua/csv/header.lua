-- Finds a CSV file's header, and with it the separator. Every rank that has a part of the file does
-- so for itself, and comes to the same answer.
local faults = require "mpilua.csv.faults"
local native = require("mpilua.serial").internal

local header = {}

local SEPARATORS = { ",", ";", "\t", "|" }
local NO_SEPARATOR = "\n"
local MOST_LINES, MOST_BYTES = 1000, 4 << 20

---The fields of a row, none if it has a fault.
---@class mpilua.CsvRow
---@field [integer] string
---@field is_quoted boolean[]
---@field is_blank boolean
---@field is_spaced boolean A space follows each separator.
---@field offset integer
---@field after integer Where the next row starts, or the field that has the fault.
---@field fault? string
---@field position integer Of that field.
---@field separator string
---@field found? table<string, integer[]> Where each wanted name is in it.
---@field matches? integer How many of them are.

---A search for the header of one file.
---@class mpilua.CsvSearch
---@field probe userdata
---@field portion mpilua.CsvPortion
---@field settings mpilua.CsvSettings
---@field separators string[] Those that the file may have.

---@param name string
---@return string
function header.trim(name)
  local first = name:find("[^ \t]")
  return first and name:match(".*[^ \t]", first) or ""
end

local function fold_letter(letter)
  return letter == "ß" and "ss" or utf8.char(native.fold_case(utf8.codepoint(letter)))
end

local function fold(name)
  name = header.trim(name):gsub("[A-Z]", function(letter)
    return string.char(letter:byte() + 32)
  end)
  return utf8.len(name) and name:gsub("[\194-\244][\128-\191]*", fold_letter) or name
end

---Raises for the line at `offset`.
---@param search mpilua.CsvSearch
---@param offset integer
---@param cause string
function header.refuse(search, offset, cause, ...)
  error(faults.place(search.probe, search.portion, offset) .. ": " .. cause:format(...), 0)
end

local function row_at(search, offset, separator)
  local dialect = { separator = separator, is_padded = search.settings.has_header }
  local row = native.csv_row(search.probe, offset, dialect)
  if row then row.separator = separator end
  return row
end

-- The line at `offset` under each separator; nil if it is blank under one.
local function readings_at(search, offset)
  local rows = {}
  for index, separator in ipairs(search.separators) do
    rows[index] = row_at(search, offset, separator)
    if not rows[index] or rows[index].is_blank then return nil end
  end
  return rows
end

-- A title may leave a quote open, and so run to the limit of a row, but only a few may.
local function cost_of(row)
  return row.fault == "too_long" and MOST_BYTES // 4 or row.after - row.offset
end

-- Iterates over the readings of the first lines that are not blank. It goes by lines, not by rows,
-- since a title need not be sound CSV.
local function first_lines(search, offset)
  local lines, bytes = 0, 0
  return function()
    while offset do
      if lines >= MOST_LINES or bytes >= MOST_BYTES then return nil end
      if lines > 0 then offset = native.csv_next_line(search.probe, offset) end
      local rows, longest = offset and readings_at(search, offset), 0
      for _, row in ipairs(rows or {}) do longest = math.max(longest, cost_of(row)) end
      lines, bytes = lines + 1, bytes + longest
      if rows then return rows end
    end
  end, function() return offset ~= nil end
end

-- Excel reads a first line `sep=;` as naming the separator.
local function pass_separator_line(search, offset)
  local row = row_at(search, offset, NO_SEPARATOR)
  local named, rest = (row and row[1] or ""):match('^[sS][eE][pP]=([^\0\r\n"\128-\255])(.*)')
  if not named or rest:find("[^,;\t| ]") then return offset end
  search.separators = { search.settings.separator or named }
  return row.after
end

local function match_names(row, wanted)
  local positions = {}
  for position, field in ipairs(row) do
    local name = fold(field)
    positions[name] = positions[name] or {}
    table.insert(positions[name], position)
  end
  row.found, row.matches = {}, 0
  for name, folded in pairs(wanted) do
    row.found[name] = positions[folded]
    row.matches = row.matches + (row.found[name] and 1 or 0)
  end
end

local function is_closer(row, best)
  return row.matches > best.matches or row.matches == best.matches and #row > #best
end

local function list_of(names, most)
  local quoted = {}
  for index = 1, math.min(#names, most) do quoted[index] = faults.quote(names[index]) end
  return table.concat(quoted, ", ") .. (#names > most and ", ..." or "")
end

local function refuse_missing(search, closest)
  local missing, advice = {}, "check the option columns"
  for _, name in ipairs(search.settings.wanted) do
    if not closest.found[name] then missing[#missing + 1] = name end
  end
  if not utf8.len(table.concat(closest, " ")) then
    advice = "it " .. faults.encoding_advice(search.settings)
  elseif #closest == 1 then
    advice = advice .. ", or give separator"
  end
  header.refuse(search, closest.offset, "no header has the column %s. This line comes closest, "
    .. "with %s; %s", list_of(missing, 10), list_of(closest, 20), advice)
end

local function refuse_fault(search, row)
  error(faults.describe(search.probe, search.portion, search.settings,
    { name = row.fault, offset = row.after, position = row.position }), 0)
end

-- If no separator splits the line soundly, the reading that got furthest before its fault.
local function broken_reading(rows)
  local furthest
  for _, row in ipairs(rows) do
    if #row > 1 then return nil end
    if row.fault and (not furthest or row.position > furthest.position) then furthest = row end
  end
  return furthest
end

local function find_by_names(search, lines)
  local wanted, best, faulty = {}, { matches = -1 }, nil
  for _, name in ipairs(search.settings.wanted) do wanted[name] = fold(name) end
  for rows in lines do
    for _, row in ipairs(rows) do
      match_names(row, wanted)
      if is_closer(row, best) then best = row end
    end
    faulty = faulty or broken_reading(rows)
    if best.matches == #search.settings.wanted then return best end
  end
  -- With no name in sight, a line that could not be split may well be the header.
  if faulty and best.matches == 0 then refuse_fault(search, faulty) end
  if best.found then refuse_missing(search, best) end
end

-- Whether no other separator stands outside the row's quotes.
local function is_clear(row, others)
  for position, field in ipairs(row) do
    for _, other in ipairs(row.is_quoted[position] and {} or others) do
      if field:find(other.separator, 1, true) then return false end
    end
  end
  return true
end

local function find_first_row(search, lines)
  local rows, split = lines(), {}
  if not rows then return nil end
  local faulty = broken_reading(rows)
  if faulty then refuse_fault(search, faulty) end
  for _, row in ipairs(rows) do
    if #row > 1 then split[#split + 1] = row end
  end
  if #split == 0 then return rows[1] end
  local clear, names = {}, {}
  for index, row in ipairs(split) do
    if is_clear(row, split) then clear[#clear + 1] = row end
    names[index] = row.separator
  end
  if #clear == 1 then return clear[1] end
  header.refuse(search, rows[1].offset, "the first row has several separators, %s; give the "
    .. "option separator", list_of(names, #names))
end

---The header, or without one the first row; nil for a file that has only blank rows. If nothing
---tells the separator, as in a file of one column, it is "\n".
---@param search mpilua.CsvSearch
---@param offset integer where the text starts
---@return mpilua.CsvRow?
function header.find(search, offset)
  search.separators = search.settings.separator and { search.settings.separator } or SEPARATORS
  offset = pass_separator_line(search, offset)
  local lines, stopped_early = first_lines(search, offset)
  local row = (search.settings.wanted and find_by_names or find_first_row)(search, lines)
  if not row and stopped_early() then
    header.refuse(search, offset, "the first %d lines are blank", MOST_LINES)
  end
  if row and #row == 1 and #search.separators > 1 then row.separator = NO_SEPARATOR end
  return row
end

return header
