-- Runs one statement on this rank, in step with the others, and describes how that went.
local arguments = require "mpilua.arguments"
local lab = require "mpilua.lab"
local mpi = require "mpilua"
local reload = require "mpilua.prompt.reload"
local show = require "mpilua.show"
local try_parent = require("mpilua.internal").try_parent
local sources = require "mpilua.prompt.sources"

---Plain data, so that it can always be sent to rank 0.
---@class (exact) mpilua.PromptOutcome
---@field text? string the results, if there are any
---@field fingerprint? integer of the results in full
---@field sets_result? boolean the first of them went into `_`
---@field seconds? number
---@field error? string what this rank raised
---@field follows? boolean it did so after another rank's failure or Ctrl-C, and maybe because of it
---@field frames? string[] where the user's code was then, innermost first
---@field interrupted? boolean Ctrl-C came; only rank 0 is sure to know
---@field failure? string why the statement failed; only on the rank that is to blame
---@field hint? string what was probably meant by a name that gave nil

local MOST_FRAMES, MOST_LEVELS = 8, 200
local WIDTH = 72 -- leaves room for the ranks

local function error_text(value)
  if type(value) ~= "string" then return show(value, { width = WIDTH }) end
  return (value:gsub("^%[mpilua%.prompt%.%a+%]:%d+: ", "")) -- a callee blames its caller
end

local function user_frames()
  local frames = {}
  for level = 1, MOST_LEVELS do
    local info = debug.getinfo(level, "Sl")
    if not info or #frames == MOST_FRAMES then break end
    if info.currentline > 0 and not arguments.is_own_code(info) then
      local frame = info.short_src .. ":" .. info.currentline
      if frame ~= frames[#frames] then frames[#frames + 1] = frame end
    end
  end
  return frames
end

local lab_commands = {}

function lab_commands.check(op, samples, options)
  return lab.check(op, samples, options)
end

function lab_commands.verify(op, options)
  return lab.verify(op, options)
end

function lab_commands.tree(op, values, call, options)
  return (select(2, lab.simulate(call or "reduce", values, op, options)))
end

local function run(native, world, statement, outcome)
  local chunk = statement.reload and function() reload(statement.reload) end
    or sources.compile(statement)
  if statement.timed then world:barrier() end
  if statement.ranks and not statement.ranks[world.rank] then return end
  local start = mpi.wtime()
  local results = table.pack(chunk())
  if statement.lab then
    if world.rank ~= 0 then return end
    outcome.text = tostring(lab_commands[statement.lab](table.unpack(results, 1, results.n)))
  end
  outcome.seconds = mpi.wtime() - start
  if statement.lab or results.n == 0 then return end
  local texts = {}
  for i = 1, results.n do texts[i] = show(results[i], { width = WIDTH }) end
  outcome.text, outcome.fingerprint = table.concat(texts, "\t"), native.fingerprint(results)
  return results
end

local last_result -- what the prompt last put into `_`
local is_users -- the user has assigned to `_`, perhaps that very value

-- Only a statement that assigns to `_` does not compile where that is a constant.
local function assigns_to_result(source)
  return source:find("%f[%w_]_%f[^%w_]") and not source:find("%f[%w_]function%f[^%w_]")
    and not load("local _ <const> = nil " .. source)
end

local function is_last_result(value)
  local both_are_nan = type(value) == "number" and type(last_result) == "number"
    and value ~= value and last_result ~= last_result
  return both_are_nan or rawequal(value, last_result)
end

local function keep_result(statement, results)
  local now = rawget(_G, "_")
  is_users = now ~= nil
    and (is_users or not is_last_result(now) or assigns_to_result(statement.source))
  if is_users or not results then return false end
  last_result = results[1]
  rawset(_G, "_", last_result)
  return true
end

---Collective.
---@param native mpilua.PromptNative
---@param world mpilua.Comm
---@param private mpilua.Comm for the scope, so that a statement may leave a collective half started
---@param statement mpilua.PromptStatement
---@return mpilua.PromptOutcome
return function(native, world, private, statement)
  native.take_hint("") -- the names that Tab has tried are no near misses of the user's
  local outcome, results = {}, nil
  local function note(raised)
    if not outcome.frames then outcome.frames, outcome.follows = user_frames(), native.doomed() end
    outcome.error = error_text(raised)
    return outcome.error
  end
  local interrupted, succeeded, failure, culprit = native.watch(try_parent, private, function()
    local returned, value = native.stoppable(note, run, native, world, statement, outcome)
    if not returned then error(value, 0) end
    results = value
  end)
  outcome.interrupted = interrupted
  outcome.hint = native.take_hint(outcome.error or "nil")
  outcome.sets_result = keep_result(statement, succeeded and results)
  if not succeeded and culprit == world.rank then outcome.failure = error_text(failure) end
  return outcome
end
