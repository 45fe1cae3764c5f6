-- lab.simulate: plays one collective over pretend ranks, and hands back its result and its trace.
local apply = require "mpilua.lab.apply"
local arguments = require "mpilua.arguments"
local caption = require "mpilua.lab.caption"
local new_trace = require "mpilua.lab.trace"
local play = require "mpilua.lab.play"

local IS_SCAN = { reduce = false, allreduce = false, scan = true, exscan = true }

---@return string? cause
local function check_arguments(name, values, op, options)
  if IS_SCAN[name] == nil then
    return 'the collective must be "reduce", "allreduce", "scan" or "exscan", not '
      .. arguments.brief(name)
  end
  if (arguments.list_length(values) or 0) == 0 then
    return "the values must be a list with rank r's at r + 1 (and the field n, if one is nil), not "
      .. arguments.brief(values)
  end
  return arguments.check("the operator", op, "function")
    or arguments.check_options(options, name == "exscan" and { initial = "any" } or {})
end

---@param name "reduce"|"allreduce"|"scan"|"exscan"
---@param values any[]
---@param op mpilua.Reducer
---@param options? {initial: any}
---@return any result
---@return mpilua.Trace trace
return function(name, values, op, options)
  local size, copies = arguments.list_length(values), nil
  local cause = check_arguments(name, values, op, options)
  if size and not cause then
    copies, cause = apply.admit_each(op, values, size, function(i) return "rank " .. i - 1 end)
  end
  local initial = nil
  if options and not cause then
    initial, cause = apply.admit_option(op, options, "initial")
  end
  if cause then error("lab.simulate: " .. cause, 2) end

  local run = play(name, op, copies --[[@as any[] ]], size --[[@as integer]], initial)
  local raised = run.raised
  if raised then
    error(("lab.simulate: the operator raised on rank %d: %s\n  left:  %s\n  right: %s"):format(
      raised.rank, arguments.cause(raised.error), caption.line(raised.left, 70),
      caption.line(raised.right, 70)), 2)
  end

  -- The caller may change the result without changing what the trace shows.
  local results = {}
  for i, node in ipairs(run.results) do results[i] = apply.copy(node.value) end
  if IS_SCAN[name] then return results, new_trace(run) end
  return results[1], new_trace(run)
end
