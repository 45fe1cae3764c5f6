# The twin of examples/pagerank.lua. Every rank holds all scores: that does not scale as a route
# does, but is the shortest way and, on few ranks, the fastest.
import sys
import numpy as np
from mpi4py import MPI
world = MPI.COMM_WORLD

DAMPING = 0.85

def quit(message):
    if world.rank == 0: print(message, file=sys.stderr)
    world.Barrier()
    sys.exit(2)

path, steps, output = sys.argv[1:] + [None, "20", None][len(sys.argv) - 1:]
if not path or not steps.isdigit(): quit("usage: pagerank.py EDGES.npy [STEPS [SCORES.npy]]")

edges = np.load(path, mmap_mode="r")
if edges.ndim != 2 or edges.shape[1] != 2 or len(edges) == 0 or edges.dtype.kind not in "iu":
    quit(f"{path} must hold two integers in each row")
ends = np.array_split(edges, world.size)[world.rank].T.astype("int64", order="C")
if world.allreduce(ends.min(initial=0) < 0, MPI.LOR): quit("a vertex is below 0")

n = world.allreduce(ends.max(initial=0) + 1, MPI.MAX)
scores = np.full(n, 1 / n)
degrees = np.bincount(ends[0], minlength=n)
world.Allreduce(MPI.IN_PLACE, degrees)
weights = DAMPING / np.maximum(degrees, 1)

for _ in range(int(steps)):
    scores = np.bincount(ends[1], (scores * weights).take(ends[0]), n)
    world.Allreduce(MPI.IN_PLACE, scores)
    scores += (1 - scores.sum()) / n

if world.rank == 0:
    if output: np.save(output, scores)
    print(f"vertex {scores.argmax()} of {n} leads with {scores.max():.6g}")
