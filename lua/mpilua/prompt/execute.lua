-- Runs one statement on this rank, in step with the others, and describes how that went.
local lab = require "mpilua.lab"
local mpi = require "mpilua"
local show = require "mpilua.show"

---Plain data, so that it can always be sent to rank 0.
---@class (exact) mpilua.PromptOutcome
---@field text? string the results, if there are any
---@field fingerprint? integer of the results in full
---@field seconds? number
---@field error? string what this rank raised
---@field follows? boolean it did so after another rank's failure or Ctrl-C, and maybe because of it
---@field frames? string[] where the user's code was then, innermost first
---@field interrupted? boolean Ctrl-C came; only rank 0 is sure to know
---@field failure? string why the statement failed; only on the rank that is to blame

local MOST_FRAMES, MOST_LEVELS = 8, 200
local WIDTH = 72 -- leaves room for the ranks

local function error_text(value)
  if type(value) ~= "string" then return show(value, { width = WIDTH }) end
  return (value:gsub("^%[mpilua%.prompt%.execute%]:%d+: ", "")) -- the lab blames its caller
end

local function user_frames()
  local frames = {}
  for level = 1, MOST_LEVELS do
    local info = debug.getinfo(level, "Sl")
    if not info or #frames == MOST_FRAMES then break end
    if info.currentline > 0 and not info.source:find("^=%[mpilua") then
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

function lab_commands.tree(op, values, call, options)
  return (select(2, lab.simulate(call or "reduce", values, op, options)))
end

local function run(native, world, statement, outcome)
  local chunk = assert(load(statement.source, statement.chunk_name, "t"))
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
end

---Collective.
---@param native mpilua.PromptNative
---@param world mpilua.Comm
---@param statement mpilua.PromptStatement
---@return mpilua.PromptOutcome
return function(native, world, statement)
  local outcome = {}
  local function note(raised)
    if not outcome.frames then outcome.frames, outcome.follows = user_frames(), native.doomed() end
    outcome.error = error_text(raised)
    return outcome.error
  end
  local interrupted, succeeded, failure, culprit = native.watch(world.try, world, function()
    local returned, raised = native.stoppable(note, run, native, world, statement, outcome)
    if not returned then error(raised, 0) end
  end)
  outcome.interrupted = interrupted
  if not succeeded and culprit == world.rank then outcome.failure = error_text(failure) end
  return outcome
end
