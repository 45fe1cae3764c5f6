local arguments = require "mpilua.arguments"
local group = require "mpilua.group"
local internal = require "mpilua.internal"

---@param comm mpilua.Comm
---@param chosen any
---@return string? cause
local function check(comm, chosen)
  local members = group.members(chosen)
  if not members then return "it needs a group, not " .. arguments.brief(chosen) end
  local present = {}
  for _, member in ipairs(internal.members(comm, "create")) do present[member] = true end
  for index, member in ipairs(members) do
    if not present[member] then
      return ("rank %d of the group is not in the communicator"):format(index - 1)
    end
  end
end

-- As in MPI, ranks may give different groups if those have no rank in common.
---@param comm mpilua.Comm
---@param chosen mpilua.Group
---@return mpilua.Comm?
return function(comm, chosen)
  internal.agree(comm, "create", check(comm, chosen))
  local members = assert(group.members(chosen))
  local made = comm:split(chosen.rank and members[1], chosen.rank)
  local is_right = not made
    or table.concat(internal.members(made, "create"), " ") == table.concat(members, " ")
  internal.agree(comm, "create", not is_right and "the ranks disagree on the group" or nil)
  return made
end
