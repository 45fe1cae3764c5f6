-- Works out from a file's header what src/text/csv_rows.c is to make of each of its rows.
local faults = require "mpilua.csv.faults"
local header = require "mpilua.csv.header"
local native = require("mpilua.serial").internal

---@class mpilua.CsvLayout
---@field separator string
---@field is_padded boolean Spaces around a field are no part of it.
---@field body integer Where the rows start.
---@field width integer How many fields a row has.
---@field kinds string A letter for each field: a type's first, "-" unwanted, "0" must be empty.
---@field names? table<integer, string> By position. Without them, rows are lists.
---@field decimal? string Without it, either mark, where it cannot be one for thousands.
---@field integer_decimal? string The same for integers.
---@field thousands? string
---@field missing string[]

local function filled_width(row)
  local width = #row
  while width > 0 and header.trim(row[width]) == "" do width = width - 1 end
  return width
end

-- Of several names that differ only in letter case, the one that is spelled as wanted.
local function position_of(search, row, name)
  local positions, exact = row.found[name], {}
  for _, position in ipairs(positions) do
    if header.trim(row[position]) == name then exact[#exact + 1] = position end
  end
  if #positions > 1 and #exact ~= 1 then
    header.refuse(search, row.offset, "columns %d and %d are both called %s; rename one, or give "
      .. "header = false", positions[1], positions[2], faults.quote(name))
  end
  return exact[1] or positions[1]
end

local function wanted_columns(search, row)
  local names, kinds = {}, {}
  for position = 1, #row do kinds[position] = "-" end
  for _, name in ipairs(search.settings.wanted) do
    local position = position_of(search, row, name)
    if names[position] then
      header.refuse(search, row.offset, "%s and %s in the option columns are the same column",
        faults.quote(names[position]), faults.quote(name))
    end
    names[position], kinds[position] = name, search.settings.kinds[name]
  end
  return names, kinds
end

-- R and pandas give no name to a first column of row names. Any other such column must be empty, or
-- the row is no header but a title.
local function all_columns(search, row)
  local names, kinds, position_named = {}, {}, {}
  for position, field in ipairs(row) do
    local name = header.trim(field)
    if not utf8.len(name) then
      header.refuse(search, row.offset, "%s %s", faults.quote(name),
        faults.encoding_advice(search.settings))
    end
    kinds[position] = (name ~= "" or position == 1) and "s" or "0"
    if kinds[position] == "s" then
      if position_named[name] then
        header.refuse(search, row.offset, "columns %d and %d are both called %s; give the option "
          .. "columns, or header = false", position_named[name], position, faults.quote(name))
      end
      names[position], position_named[name] = name, position
    end
  end
  return names, kinds
end

-- Some programs end the header with a separator, or the rows, and not both. The first row settles
-- that for all: if only some have a field more, it is more likely an unquoted separator.
-- That row may be long, so only the rank that has it looks, and read.lua passes its layout on.
local function allow_trailing_separators(search, row, layout, kinds)
  local first, named = native.csv_row(search.probe, layout.body, layout, true), filled_width(row)
  for position in pairs(layout.names) do named = math.max(named, position) end
  if not first or #first == #row or #first < named or filled_width(first) > named then return end
  layout.width = #first
  for position = named + 1, #first do kinds[position] = "0" end
end

---Raises if the file has no header that fits the settings.
---@param probe userdata open on the portion
---@param portion mpilua.CsvPortion
---@param settings mpilua.CsvSettings
---@param offset integer where the text starts
---@return mpilua.CsvLayout? layout nil for a file that has only blank rows
return function(probe, portion, settings, offset)
  local search = { probe = probe, portion = portion, settings = settings }
  local row = header.find(search, offset)
  if not row then return nil end
  local layout = {
    separator = row.separator,
    is_padded = settings.has_header and row.is_spaced,
    body = settings.has_header and row.after or row.offset,
    width = #row,
    kinds = ("s"):rep(#row),
    decimal = settings.decimal or row.separator ~= ";" and "." or nil,
    integer_decimal = settings.decimal or row.separator == "," and "." or nil,
    thousands = settings.thousands,
    missing = settings.missing,
  }
  if not settings.has_header then return layout end
  local names, kinds = (settings.wanted and wanted_columns or all_columns)(search, row)
  layout.names = names
  if portion.is_whole or portion.from <= layout.body and layout.body < portion.to then
    allow_trailing_separators(search, row, layout, kinds)
  end
  layout.kinds = table.concat(kinds)
  return layout
end
