-- Shows the outcomes of a statement on all ranks, saying each thing once.
local ranks = require "mpilua.prompt.ranks"

---Lines such as "[0,2] text", one for each distinct text and key, in the order of the first rank.
---@param outcomes mpilua.PromptOutcome[]
---@param describe fun(outcome: mpilua.PromptOutcome): string?, any
---@return string
local function fold(outcomes, describe)
  local groups, group_of = {}, {}
  for i, outcome in ipairs(outcomes) do
    local text, key = describe(outcome)
    if text then
      key = tostring(key) .. " " .. text
      if not group_of[key] then
        group_of[key] = { text = text }
        groups[#groups + 1] = group_of[key]
      end
      table.insert(group_of[key], i - 1)
    end
  end
  local lines = {}
  for i, group in ipairs(groups) do
    local label = "[" .. ranks.format(group) .. "] "
    local indent = (" "):rep(math.min(#label, #"[0-99] "))
    lines[i] = label .. group.text:gsub("\n$", ""):gsub("\n", "\n" .. indent) .. "\n"
  end
  return table.concat(lines)
end

local function duration(seconds)
  if seconds >= 0.9995 then return ("%.2f s"):format(seconds) end
  if seconds >= 0.9995e-3 then return ("%.3g ms"):format(seconds * 1e3) end
  return ("%.3g us"):format(seconds * 1e6)
end

local function timing(outcomes)
  local slowest, fastest
  for i, outcome in ipairs(outcomes) do
    if outcome.seconds then
      if not slowest or outcome.seconds > outcomes[slowest].seconds then slowest = i end
      if not fastest or outcome.seconds <= outcomes[fastest].seconds then fastest = i end
    end
  end
  local longest = duration(outcomes[slowest].seconds)
  if slowest == fastest then return ("time: %s\n"):format(longest) end
  return ("time: %s on rank %d, the slowest; %s on rank %d, the fastest\n")
    :format(longest, slowest - 1, duration(outcomes[fastest].seconds), fastest - 1)
end

-- A place in a file is given even if the message has none.
local function error_text(message, frames)
  local place = frames and frames[1]
  local says_more = place
    and (frames[2] or not (place:find("^stdin:") or message:find(place, 1, true)))
  local callers = says_more and "\nin " .. table.concat(frames, ", called from ")
  return "error: " .. message .. (callers or "")
end

local function failure_text(outcomes, culprit)
  local text = error_text(culprit.failure, culprit.frames)
  return fold(outcomes, function(outcome)
    return (outcome == culprit or outcome.error == culprit.failure) and text or nil
  end)
end

-- With a second argument, `op {...}` may be a call that is meant to make the operator.
local function advice_text(statement, outcomes, culprit)
  local is_one_argument = load("return (" .. statement.code .. "\n)")
  if is_one_argument then return "error: " .. statement.advice .. "\n" end
  return failure_text(outcomes, culprit) .. "hint: perhaps " .. statement.advice .. "\n"
end

-- An error from before Ctrl-C may well be why the statement never ended.
local function interruption_text(outcomes)
  return fold(outcomes, function(outcome)
    return outcome.follows == false and error_text(outcome.error, outcome.frames) or nil
  end) .. fold(outcomes, function(outcome)
    if not outcome.follows then return nil end
    return outcome.frames[1] and "interrupted at " .. outcome.frames[1] or "interrupted"
  end)
end

local function write_outcomes(write, statement, outcomes)
  for _, outcome in ipairs(outcomes) do
    if outcome.failure then
      local interrupted = outcomes[1].interrupted and outcome.error
      if statement.advice and not interrupted then
        return write(advice_text(statement, outcomes, outcome), true)
      end
      local text = interrupted and interruption_text(outcomes) or failure_text(outcomes, outcome)
      return write(text, true)
    end
  end
  if statement.lab then
    write(outcomes[1].text:gsub("\n$", "") .. "\n")
  else
    write(fold(outcomes, function(outcome) return outcome.text, outcome.fingerprint end))
  end
  if statement.timed then write(timing(outcomes)) end
end

---@param write fun(text: string, is_error?: boolean)
---@param statement mpilua.PromptStatement
---@param outcomes mpilua.PromptOutcome[] a rank list
return function(write, statement, outcomes)
  write_outcomes(write, statement, outcomes)
  for _, outcome in ipairs(outcomes) do
    if outcome.hint then
      return write("hint: " .. outcome.hint:gsub("^stdin:%d+: ", "") .. "\n", true)
    end
  end
end
