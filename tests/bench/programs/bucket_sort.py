# The twin of bucket_sort.lua.
import sys
import numpy as np
from mpi4py import MPI
world = MPI.COMM_WORLD

keys = np.array_split(np.load(sys.argv[1], mmap_mode="r"), world.size)[world.rank]
buckets = (keys * world.size >> 30).astype("u1")
counts = np.bincount(buckets, minlength=world.size)
incoming = world.alltoall(counts)
mine = np.empty(sum(incoming), keys.dtype)
world.Alltoallv([keys[buckets.argsort(kind="stable")], counts], [mine, incoming])
mine.sort()
middles = world.gather(mine[len(mine) // 2])
if middles: print(*middles)
