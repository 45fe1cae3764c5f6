-- Says what is wrong with a CSV file: where, why, and which option would help.
local arguments = require "mpilua.arguments"
local native = require("mpilua.serial").internal

local faults = {}

local ANY_DIALECT = { separator = "\n" }
local LOOK_AHEAD = 64 << 20
local NUMERAL_MARKS = 'give the options decimal and thousands, such as decimal = "," and '
  .. 'thousands = "."'

---Text from a file, fit for a message.
---@param text string
---@return string
function faults.quote(text)
  return arguments.brief(text:sub(1, 200))
end

---@param settings mpilua.CsvSettings
---@return string
function faults.encoding_advice(settings)
  return ("is not valid %s; give the file's encoding in the option encoding, such as %s")
    :format(settings.encoding or "UTF-8", settings.encoding and '"UTF-8"' or '"CP1252"')
end

local function malformed(fault)
  local text, kind = faults.quote(fault.text), fault.kind == "i" and "an integer" or "a number"
  if not utf8.len(fault.text) then return text .. " " .. faults.encoding_advice(fault.settings) end
  if fault.text:gsub("[eE][+-]?%d+", "", 1):find("^%s*[+-]?[.,]?%d[%d%s.,'\128-\255]*$") then
    return ("%s is not %s as it stands; %s"):format(text, kind, NUMERAL_MARKS)
  end
  return ('%s is not %s; if it stands for no value, list it in the option missing, or else read '
    .. 'the column as "string"'):format(text, kind)
end

local function length(fault)
  local layout = fault.layout
  local advice = fault.position > layout.width and "; a field that holds it needs quotes" or ""
  if layout.names and fault.position == layout.width + 1 and fault.offset <= layout.body + 1 then
    advice = advice .. "; if it starts with a row name, give R's write.table row.names = FALSE"
  end
  if not fault.settings.wanted then
    advice = advice .. "; if the file has title rows, give the option columns"
  end
  return ("the row has %d field%s, not %d, under the separator %s%s"):format(fault.position,
    fault.position == 1 and "" or "s", layout.width, faults.quote(layout.separator), advice)
end

local function about_text(words)
  return function(fault) return faults.quote(fault.text) .. " " .. words end
end

local CAUSES = {
  open_quote = "a quote opens here and is never closed",
  text_after_quote = "the quoted field that starts here has text after its closing quote; a quote "
    .. "inside one must be doubled. If the separator is another, give the option separator",
  too_long = "the row is longer than the limit of 64 MiB; a quote may have been left open",
  too_wide = "the row has more than the limit of 1,048,576 fields",
  no_memory = "the row does not fit in the memory that is left",
  length = length,
  malformed = malformed,
  ambiguous = about_text("may have a decimal mark or one for thousands; " .. NUMERAL_MARKS),
  out_of_range = about_text 'is out of range; read the column as "string"',
  not_whole = about_text('is not a whole number; read the column as "number", or '
    .. NUMERAL_MARKS),
  rounded = about_text('is how programs round a long integer, whose digits are lost; read '
    .. 'the column as "number" if that will do'),
  nameless = about_text("is in a column that has no name; if the file has title rows, give the "
    .. "option columns, and if it has no header, header = false"),
  separator = about_text("holds a separator, but the first row has none; give the option "
    .. "separator, or if the file has title rows, columns"),
  encoding = function(fault)
    return faults.quote(fault.text) .. " " .. faults.encoding_advice(fault.settings)
  end,
}

---"'PATH', line N". Damage to a compressed file shows as wrong text before its checksum is reached,
---so this reads on for a while, and raises the truer cause if it meets one.
---@param probe userdata open on the portion
---@param portion mpilua.CsvPortion
---@param offset integer
---@return string
function faults.place(probe, portion, offset)
  local lines = portion.lines_before
  lines = (lines or 0) + native.csv_scan(probe, lines and portion.start or 0, ANY_DIALECT, offset)
  if portion.is_whole then native.csv_scan(probe, offset, ANY_DIALECT, offset + LOOK_AHEAD) end
  return ("'%s', line %d"):format(portion.path, lines + 1)
end

---@class mpilua.CsvFault
---@field name string
---@field offset integer
---@field position integer Of the field, from 1; or the length of the row, if that is the fault.
---@field text? string The field's.

---@param probe userdata open on the portion
---@param portion mpilua.CsvPortion
---@param settings mpilua.CsvSettings
---@param fault mpilua.CsvFault
---@return string
function faults.describe(probe, portion, settings, fault)
  local place, cause = faults.place(probe, portion, fault.offset), CAUSES[fault.name]
  local layout, position = portion.layout, fault.position
  if fault.name ~= "length" then
    local name = layout and layout.names and layout.names[position]
    place = ("%s, column %s"):format(place, name and faults.quote(name) or position)
  end
  if type(cause) == "function" then
    cause = cause { text = fault.text, position = position, settings = settings, layout = layout,
      offset = fault.offset, kind = layout and layout.kinds:sub(position, position) }
  end
  return place .. ": " .. cause
end

return faults
