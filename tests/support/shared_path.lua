-- A path that all ranks of `comm` know, and a value that removes its file when it is closed.
return function(comm)
  local path = comm:bcast(comm.rank == 0 and os.tmpname())
  return path, setmetatable({}, {
    __close = function()
      comm:barrier()
      if comm.rank == 0 then os.remove(path) end
    end,
  })
end
