-- The part of csv_fuzzer.c that goes through the whole of comm:csv.
package.loaded["mpilua.internal"] = {} -- It would start MPI, which no pretend rank calls.
local csv = require "tests.support.csv"
local format = require "mpilua.csv.format"
local show = require "mpilua.show"

local TYPED = { a = "string", b = "number", c = "integer" }
local CHOICES = {
  {},
  { header = false },
  { header = false, separator = " " },
  { columns = TYPED },
  { columns = { a = "string" }, encoding = "CP1252" },
  { columns = TYPED, thousands = ".", missing = { "NA" } },
  { encoding = "UTF-16LE" },
  { columns = { b = "number" }, encoding = "UTF-8" },
}

local function text_of(row)
  local fields = {}
  for name, value in pairs(row) do fields[#fields + 1] = ("%q=%q"):format(name, value) end
  table.sort(fields)
  return table.concat(fields, ",")
end

local function outcome(ranks, path, options)
  local rows, texts, offsets = {}, {}, {}
  local ok, message = pcall(csv.each, ranks, path, options, function(row, _, offset)
    rows[#rows + 1], texts[#rows + 1], offsets[#rows + 1] = row, text_of(row), offset
  end)
  assert(ok or message:find("'" .. path .. "'", 1, true), message)
  return table.concat(texts, "\n"), table.concat(offsets, " ") .. (message or ""), ok and rows
end

local function check_round_trip(path, rows, expected)
  local options = { columns = { "a", "b", "c" }, separator = ";", verbatim = true }
  local file = assert(io.open(path, "wb"))
  assert(file:write(table.concat(format.pieces(rows, options, true))) and file:close())
  local again, ending = outcome(1, path, { columns = TYPED })
  assert(again == expected, "written rows read back otherwise: " .. show(again) .. ending)
end

return function(path, choice, ranks)
  local options = CHOICES[choice % #CHOICES + 1]
  local alone, ending, rows = outcome(1, path, options)
  local shared, shared_ending = outcome(ranks, path, options)
  assert(alone == shared and ending == shared_ending, "the number of ranks changes the outcome")
  if rows and options == CHOICES[4] then check_round_trip(path, rows, alone) end
end
