-- Checks the arguments of comm:map.
local mpi = require "mpilua"
local list = require "mpilua.workflow.list"
local step = require "mpilua.workflow.step"

local function is_boolean(value)
  return type(value) == "boolean"
end

local function whole(value)
  return type(value) == "number" and math.tointeger(value) or nil
end

local function is_rank(value, comm)
  return whole(value) and value >= 0 and value < comm.size
end

local function is_count(value)
  return whole(value) and value >= 1
end

local function is_path(value)
  return type(value) == "string" and value ~= "" and not value:find("\0", 1, true)
end

local OPTIONS = {
  { name = "root", accepts = is_rank, expected = "a rank of the communicator", default = 0 },
  { name = "chunk", accepts = is_count, expected = "a positive integer", default = 1 },
  { name = "progress", accepts = is_boolean, expected = "a boolean", default = false },
  { name = "root_works", accepts = is_boolean, expected = "a boolean", default = true },
  { name = "keep_going", accepts = is_boolean, expected = "a boolean", default = false },
  { name = "checkpoint", accepts = is_path, expected = "a path" },
}

local function check_options(comm, given)
  if given == nil or type(given) == "number" then given = { root = given } end
  if type(given) ~= "table" then step.reject("the options must be a table or a root", given) end
  local options = {}
  for _, option in ipairs(OPTIONS) do
    local value = given[option.name]
    if value == nil then
      value = option.default
    elseif not option.accepts(value, comm) then
      step.reject(("%s must be %s"):format(option.name, option.expected), value)
    end
    options[option.name] = whole(value) or value
  end
  for name in pairs(given) do
    if options[name] == nil then error("unknown option " .. step.show(name), 0) end
  end
  return options
end

local function count_items(items)
  if mpi.isarray(items) then return #items end
  if type(items) ~= "table" then step.reject("the items must be a list or an array", items) end
  return list.length(items, "items")
end

---@param comm mpilua.Comm
---@param f any
---@param items any
---@param given any the options
---@return { root: integer } terms what the ranks must agree on
---@return mpilua.MapOptions options with their defaults
---@return integer? count the number of items, on the root
return function(comm, f, items, given)
  if not step.is_callable(f) then step.reject("the task must be a function", f) end
  local options = check_options(comm, given)
  return { root = options.root }, options, comm.rank == options.root and count_items(items) or nil
end
