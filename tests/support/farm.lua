-- For the specs of comm:map.
local helpers = require("mpilua.serial").internal

local farm = {}

function farm.numbers(count, make)
  local list = {}
  for index = 1, count do list[index] = make and make(index) or index end
  return list
end

-- While the result is open, this rank cannot reach the root's memory, as on another host.
function farm.elsewhere(is_elsewhere)
  local counters = helpers.counters
  if is_elsewhere then
    helpers.counters = function(address, create)
      return counters(address and not create and address .. "-elsewhere" or address, create)
    end
  end
  return setmetatable({}, { __close = function() helpers.counters = counters end })
end

-- A path at which there is no file, the same on all ranks, that is removed when closed.
function farm.scratch(comm)
  local path = comm:bcast(comm.rank == 0 and os.tmpname() or nil)
  if comm.rank == 0 then os.remove(path) end
  comm:barrier()
  return setmetatable({ path = path }, {
    __close = function()
      if comm.rank == 0 then os.remove(path) end
    end,
  })
end

return farm
