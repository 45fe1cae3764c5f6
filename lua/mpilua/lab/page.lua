-- The text of a report: its verdicts, a line for each, and then paragraphs that explain them.
local caption = require "mpilua.lab.caption"
local show = require "mpilua.show"

local WIDTH = 80
local CLOSE = 1e-5 -- a relative difference that may be a loss of digits, and no fault

---@class mpilua.Page
---@field lines string[]
local Page = {}
Page.__index = Page

---@param format string
---@param ... any
function Page:add(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

---Starts a paragraph with this line.
---@param format string
---@param ... any
function Page:open(format, ...)
  self:add("\n" .. format, ...)
end

---@param name string
---@param cases integer
---@param rounded any whether a case held only up to rounding
function Page:yes(name, cases, rounded)
  self:add("%s: yes%s (%s)", name, rounded and ", up to float rounding" or "",
    caption.counted(cases, "case"))
end

---@param name string
---@param value any
function Page:binding(name, value)
  local prefix = ("  %s = "):format(name)
  local text = show(value, { width = WIDTH - #prefix, entries = 12, total = 40 })
  self:add("%s%s", prefix, (text:gsub("\n", "\n  ")))
end

local function brief(value)
  return show(value, { oneline = true, width = 24 })
end

local function is_close(left, right)
  return math.type(left) and math.type(right) and math.type(left - right) == "float"
    and math.abs(left - right) < CLOSE * math.abs(left)
end

---Says where two values that were just shown differ, unless it is all of them.
---@param difference? mpilua.Difference
function Page:difference(difference)
  if not difference then return end
  local left, right = difference.left, difference.right
  if difference.path ~= "" then
    self:add("  They differ at %s: %s against %s.", difference.path, brief(left), brief(right))
  end
  if is_close(left, right) then
    self:add("  That is a relative difference of %.1e. If it will do, raise the option tolerance.",
      math.abs((left - right) / left))
  end
end

---Makes a table print as this page.
---@param report table
---@return any report
function Page:attach_to(report)
  local text = table.concat(self.lines, "\n")
  return setmetatable(report, { __tostring = function() return text end })
end

---@return mpilua.Page
return function()
  return setmetatable({ lines = {} }, Page)
end
