-- Runs a program, and writes its seconds to standard error.
local mpi = require "mpilua"

local program = table.remove(arg, 1)
mpi.world:barrier()
local start = mpi.wtime()
dofile(program)
mpi.world:barrier()
if mpi.world.rank == 0 then io.stderr:write(mpi.wtime() - start, "\n") end
