-- The trace that lab.simulate returns. What it records stays private, behind its two renderings.
local arguments = require "mpilua.arguments"
local svg = require "mpilua.lab.svg"
local tree = require "mpilua.lab.tree"

local TEXT_OPTIONS = { width = "positive", height = "positive" }
local SVG_OPTIONS = { ranks = "positive" }
local WIDTH, HEIGHT, RANKS = 80, 60, 16

local function checked(method, options, kinds)
  local cause = arguments.check_options(options, kinds)
  if cause then error(("trace:%s: %s"):format(method, cause), 3) end
  return options or {}
end

---@param run mpilua.Run
---@return mpilua.Trace
return function(run)
  local methods = {}

  function methods.text(_, options)
    options = checked("text", options, TEXT_OPTIONS)
    return tree(run, options.width or WIDTH, options.height or HEIGHT)
  end

  function methods.svg(_, options)
    options = checked("svg", options, SVG_OPTIONS)
    return svg(run, math.min(run.size, math.tointeger(options.ranks or RANKS)))
  end

  local trace = { calls = run.calls, rounds = run.rounds }
  return setmetatable(trace, { __index = methods, __tostring = methods.text })
end
