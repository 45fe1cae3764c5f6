# Runs a program, and writes its seconds to standard error.
import runpy, sys
import numpy
from mpi4py import MPI

del sys.argv[0]
MPI.COMM_WORLD.Barrier()
start = MPI.Wtime()
runpy.run_path(sys.argv[0])
MPI.COMM_WORLD.Barrier()
if MPI.COMM_WORLD.rank == 0: print(MPI.Wtime() - start, file=sys.stderr)
