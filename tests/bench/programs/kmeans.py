# The twin of examples/kmeans.lua.
import sys
import numpy as np
from mpi4py import MPI
world = MPI.COMM_WORLD

MOST_ITERATIONS = 300

def quit(message):
    if world.rank == 0: print(message, file=sys.stderr)
    world.Barrier()
    sys.exit(2)

if len(sys.argv) < 3 or not sys.argv[2].isdigit() or int(sys.argv[2]) < 1:
    quit("usage: kmeans.py POINTS.npy K [LABELS.npy]")
path, k, output = sys.argv[1], int(sys.argv[2]), sys.argv[3:]

rows = np.load(path, mmap_mode="r")
if rows.ndim != 2: quit(f"{path} must hold a matrix, a point in each row")
if len(rows) < k: quit(f"{path} has fewer than {k} points")
rows = np.array(np.array_split(rows, world.size)[world.rank], "float64")
if not np.isfinite(world.allreduce(rows.sum())): quit(f"{path} holds NaN or an infinity")
columns = rows.T.copy()

centers, to_nearest = np.zeros((k, len(columns))), np.full(len(rows), np.inf)
for label in range(k):
    index = to_nearest.argmax() if len(rows) else None
    _, owner = world.allreduce((-1 if index is None else to_nearest[index], world.rank), MPI.MAXLOC)
    centers[label] = world.bcast(rows[index] if world.rank == owner else None, owner)
    to_nearest = np.minimum(to_nearest, ((columns - centers[label, :, None]) ** 2).sum(axis=0))

origin = centers[0].copy()
moved, labels = rows - origin, None
for _ in range(MOST_ITERATIONS):
    c = centers - origin
    scores = moved @ (-2 * c.T)
    scores += (c ** 2).sum(axis=1)
    old, labels = labels, scores.argmin(axis=1)
    sizes = world.allreduce(np.bincount(labels, minlength=k))
    if world.allreduce(np.array_equal(labels, old), MPI.LAND): break
    sums = world.allreduce(np.transpose([np.bincount(labels, column, k) for column in columns]))
    centers[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]

labels = world.gather(labels.astype("int32")) if output else None
if world.rank == 0:
    if output: np.save(output[0], np.concatenate(labels))
    for size, center in zip(sizes, centers):
        print(size, "points around", *(f"{x:.6g}" for x in center))
