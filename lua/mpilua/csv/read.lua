-- A rank's part in comm:csv, without the communication.
--
-- The files are cut by bytes, and a row goes to the rank that holds its first byte. Whether a byte
-- starts a row depends on all the quotes before it. So a rank whose share ends inside a file first
-- works out the share's effect: the parser's state at its end, for each state at its start. Effects
-- compose, so one exscan tells every rank the state that its share starts in.
local arguments = require "mpilua.arguments"
local faults = require "mpilua.csv.faults"
local find_layout = require "mpilua.csv.layout"
local native = require("mpilua.serial").internal
local options = require "mpilua.csv.options"
local share = require "mpilua.share"

local read = {}

local ROW_START = 0

---@class mpilua.CsvPortion: mpilua.Portion
---@field layout mpilua.CsvLayout
---@field is_whole boolean The file cannot be cut.
---@field start integer Where to look for the first row.
---@field state? integer The parser's, at `start`; by default, the start of a row.
---@field lines_before? integer Before `start`, if that is after the first row.

---What a stretch of bytes does to the parser. An empty table is the effect of no bytes.
---@class mpilua.CsvEffect
---@field states? table<integer, integer> The state after it, by the state before.
---@field lines? integer How many end in it.
---@field layout? mpilua.CsvLayout If a file's rows start in it; then what came before is void.

---@class mpilua.CsvPlan
---@field settings mpilua.CsvSettings
---@field portions mpilua.CsvPortion[]
---@field effect mpilua.CsvEffect
---@field digest string Of what all ranks must have in common.

---@param left mpilua.CsvEffect
---@param right mpilua.CsvEffect
---@return mpilua.CsvEffect
function read.compose(left, right)
  if right.layout or not left.states then return right end
  if not right.states then return left end
  local states = {}
  for before, between in pairs(left.states) do states[before] = right.states[between] end
  return { states = states, lines = left.lines + right.lines, layout = left.layout }
end

local function effect_of(probe, portion)
  local layout, starts_file = portion.layout, portion.start == portion.layout.body
  local header_lines = starts_file and native.csv_scan(probe, 0, layout, portion.start) or 0
  local lines, states = native.csv_scan(probe, portion.start, layout, portion.to)
  return { states = states, lines = header_lines + lines, layout = starts_file and layout or nil }
end

-- False if no row can start in the portion.
local function prepare(probe, portion, settings)
  local offset, is_whole = native.csv_open(probe, portion)
  portion.is_whole = is_whole
  portion.layout = offset and find_layout(probe, portion, settings, offset)
  if not portion.layout then return false end
  portion.start = math.max(portion.layout.body, is_whole and 0 or portion.from)
  return is_whole or portion.start < portion.to
end

local function digest_of(paths, sizes, settings)
  local texts = { table.concat(sizes, " "), table.concat(settings.missing, "\0") }
  for _, name in ipairs { "has_header", "separator", "decimal", "thousands", "encoding" } do
    texts[#texts + 1] = tostring(settings[name])
  end
  for _, name in ipairs(settings.wanted or {}) do
    texts[#texts + 1] = settings.kinds[name] .. name
  end
  for index = 1, #sizes do texts[#texts + 1] = type(paths) == "table" and paths[index] or paths end
  return options.digest(texts)
end

---Finds the header of each file that this rank has a part of, and the effect of its share.
---@param rank integer
---@param ranks integer
---@param paths any
---@param given any the options
---@return mpilua.CsvPlan
function read.plan(rank, ranks, paths, given)
  local settings = options.for_reading(given)
  local portions, sizes = share.portions(rank, ranks, paths)
  if not portions then error(sizes, 0) end
  local plan = { settings = settings, portions = {}, effect = {} }
  plan.digest = digest_of(paths, sizes, settings)
  local probe <close> = native.csv_probe(settings.encoding)
  for _, portion in ipairs(portions --[[@as mpilua.CsvPortion[] ]]) do
    if prepare(probe, portion, settings) then
      table.insert(plan.portions, portion)
      if portion.to < portion.size and not portion.is_whole then
        plan.effect = effect_of(probe, portion)
      end
    end
  end
  return plan
end

local function explain(settings, portion, fault)
  local probe <close> = native.csv_probe(settings.encoding)
  native.csv_open(probe, portion)
  return faults.describe(probe, portion, settings, fault)
end

---What a generic `for` takes.
---@param plan mpilua.CsvPlan
---@param before? mpilua.CsvEffect of all the lower ranks' shares
function read.rows(plan, before)
  local first = plan.portions[1]
  if first and first.start > first.layout.body then
    if not (before and before.layout) then
      error(("csv failed: '%s' changed while it was being read"):format(first.path), 0)
    end
    first.state, first.lines_before = before.states[ROW_START], before.lines
    first.layout = before.layout
  end
  return native.iterate_csv(plan.portions, plan.settings.encoding,
    function(portion, name, offset, position, text)
      local fault = { name = name, offset = offset, position = position, text = text }
      return arguments.cause(select(2, pcall(explain, plan.settings, portion, fault)))
    end)
end

return read
