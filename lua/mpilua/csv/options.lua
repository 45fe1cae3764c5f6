-- Checks the options of comm:csv and comm:write_csv.
local arguments = require "mpilua.arguments"
local hash = require("mpilua.serial").internal.hash
local share = require "mpilua.share"
local step = require "mpilua.workflow.step"

local options = {}

local KIND_OF_TYPE = { string = "s", number = "n", integer = "i" }
local OTHER_MARK = { ["."] = ",", [","] = "." }

---The options of comm:csv, checked and copied.
---@class mpilua.CsvSettings
---@field kinds? table<string, string> For each wanted column, the first letter of its type.
---@field wanted? string[] Their names, sorted.
---@field has_header boolean
---@field separator? string
---@field decimal? string
---@field thousands? string
---@field missing string[]
---@field encoding? string

local function refuse(cause)
  if cause then error(cause, 0) end
end

local function check_text(given, name, pattern, demand)
  local value = given[name]
  if value ~= nil and not (type(value) == "string" and value:find(pattern)) then
    step.reject(("the option %s must be %s"):format(name, demand), value)
  end
  return value
end

local function check_separator(given)
  return check_text(given, "separator", '^[^\0\r\n"\128-\255]$',
    "one ASCII character, and no quote or line end")
end

local function check_strings(list, name)
  local demand, copy = ("the option %s must be a list of strings"):format(name), {}
  for index = 1, arguments.list_length(list) or step.reject(demand, list) do
    copy[index] = type(list[index]) == "string" and list[index] or step.reject(demand, list)
  end
  return copy
end

local function check_columns(columns)
  local demand = 'the option columns must map names to "string", "number" or "integer"'
  if type(columns) ~= "table" or next(columns) == nil then step.reject(demand, columns) end
  local kinds, names = {}, {}
  for name, type_name in pairs(columns) do
    kinds[name] = type(name) == "string" and KIND_OF_TYPE[type_name] or step.reject(demand, columns)
    names[#names + 1] = name
  end
  table.sort(names)
  return kinds, names
end

---@param given any
---@return mpilua.CsvSettings
function options.for_reading(given)
  refuse(arguments.check_options(given, { columns = "any", header = "boolean", separator = "any",
    decimal = "any", thousands = "any", missing = "any", encoding = "any" }))
  given = given or {}
  refuse(share.check_encoding(given.encoding))
  local settings = {
    has_header = given.header ~= false,
    separator = check_separator(given),
    decimal = check_text(given, "decimal", "^[.,]$", '"." or ","'),
    thousands = check_text(given, "thousands", "^[^%w+-]+$", 'a mark such as ",", "." or " "'),
    missing = given.missing == nil and {} or check_strings(given.missing, "missing"),
    encoding = given.encoding,
  }
  if settings.decimal and settings.decimal == settings.thousands then
    refuse("the options decimal and thousands must differ")
  end
  settings.decimal = settings.decimal or OTHER_MARK[settings.thousands]
  if given.columns ~= nil then
    if not settings.has_header then refuse("the option columns needs a header to find them in") end
    settings.kinds, settings.wanted = check_columns(given.columns)
  end
  return settings
end

---@param given any
---@return mpilua.WriteCsvOptions
function options.for_writing(given)
  refuse(arguments.check_options(given,
    { columns = "any", separator = "any", verbatim = "boolean" }))
  given = given or {}
  local columns, seen = check_strings(given.columns, "columns"), {}
  if #columns == 0 then refuse("the option columns must name at least one column") end
  for _, name in ipairs(columns) do
    if seen[name] then refuse(("the option columns has %s twice"):format(arguments.brief(name))) end
    seen[name] = true
  end
  return {
    columns = columns,
    separator = check_separator(given) or ",",
    verbatim = given.verbatim or false,
  }
end

---A short text that differs between ranks if their strings do.
---@param texts string[]
---@return string
function options.digest(texts)
  return ("%08x"):format(hash(table.concat(texts, "\0")) & 0xFFFFFFFF)
end

return options
