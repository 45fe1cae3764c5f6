-- For the specs of comm:map and comm:pool.
local farm = {}

function farm.numbers(count, make)
  local list = {}
  for index = 1, count do list[index] = make and make(index) or index end
  return list
end

-- While the result is open, this rank cannot reach the root's memory, as on another host.
function farm.elsewhere(is_elsewhere)
  local Counters = debug.getregistry()["mpilua.Counters"]
  local share = Counters.share
  function Counters.share(counters, address, create)
    return share(counters, is_elsewhere and not create and address .. "-not" or address, create)
  end
  return setmetatable({}, { __close = function() Counters.share = share end })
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
