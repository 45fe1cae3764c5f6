-- Groups: ordered sets of ranks, each known by its rank in the world.
local arguments = require "mpilua.arguments"
local mpi = require "mpilua"

local group = {}

local methods = {}
local metatable = { __name = "mpilua.Group", __index = methods }

---@type table<mpilua.Group, integer[]>
local members_of = setmetatable({}, { __mode = "k" })

---@param members integer[] ranks in the world
---@return mpilua.Group
function group.new(members)
  local self = setmetatable({ size = #members }, metatable)
  for index, member in ipairs(members) do
    if member == mpi.world.rank then self.rank = index - 1 end
  end
  members_of[self] = members
  return self
end

---@param value any
---@return integer[]? members nil if the value is not a group
function group.members(value)
  return members_of[value]
end

---@param name string
---@param cause string
local function fail(name, cause)
  error(("%s failed on rank %d: %s"):format(name, mpi.world.rank, cause), 4)
end

---@param self any
---@param name string
---@param ranks any
---@return table<integer, true> chosen
local function check_ranks(self, name, ranks)
  if not members_of[self] then fail(name, "it needs a group; write a colon before it") end
  if not arguments.list_length(ranks) then
    fail(name, "the ranks must be a list, not " .. arguments.brief(ranks))
  end
  local chosen, size = {}, #members_of[self]
  for _, rank in ipairs(ranks) do
    if not math.type(rank) or not members_of[self][rank + 1] then
      fail(name, ("%s is not a rank of a group of %d"):format(arguments.brief(rank), size))
    end
    if chosen[rank] then fail(name, ("rank %d is listed twice"):format(rank)) end
    chosen[rank] = true
  end
  return chosen
end

---@param ranks integer[]
---@return mpilua.Group
function methods:incl(ranks)
  check_ranks(self, "incl", ranks)
  local members = {}
  for index, rank in ipairs(ranks) do members[index] = members_of[self][rank + 1] end
  return group.new(members)
end

---@param ranks integer[]
---@return mpilua.Group
function methods:excl(ranks)
  local chosen = check_ranks(self, "excl", ranks)
  local members = {}
  for index, member in ipairs(members_of[self]) do
    if not chosen[index - 1] then members[#members + 1] = member end
  end
  return group.new(members)
end

return group
