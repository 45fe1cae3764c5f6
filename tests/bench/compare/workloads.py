"""mpi4py's side of the comparison; see workloads.lua.

Objects go through the lower-case methods and arrays through the upper-case ones, with every buffer
made beforehand. NumPy is imported only for arrays, so that it does not count toward start-up.
"""

import sys
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
BATCHES, BATCH_SECONDS, IDLE_SECONDS = 3, 0.03, 0.5
SMALL, LARGE, PERIOD = 1024, 1 << 20, 2003


def numbers(owner, count):
    import numpy

    return (numpy.arange(count) * 7919 + owner * 104729) % PERIOD - 1001 + owner / 4


def record(owner):
    return {"count": 1, "total": owner + 0.5, "name": f"rank{owner}"}


def merge_records(a, b):
    return {"count": a["count"] + b["count"], "total": a["total"] + b["total"], "name": b["name"]}


def merged_up_to(last):
    return {"count": last + 1, "total": (last + 1) ** 2 / 2, "name": f"rank{last}"}


def repeated(method, *arguments):
    def run(n):
        for _ in range(n):
            result = method(*arguments)
        return result

    return run


def scalar():
    return repeated(world.allreduce, rank + 0.5, MPI.SUM), lambda result: result == size**2 / 2


def raw():
    mine, out = numbers(rank, 1), numbers(rank, 1)
    wanted = sum(numbers(owner, 1) for owner in range(size))
    return repeated(world.Allreduce, mine, out, MPI.SUM), lambda _: out[0] == wanted[0]


def record_allreduce():
    run = repeated(world.allreduce, record(rank), merge_records)
    return run, lambda result: result == merged_up_to(size - 1)


def record_scan():
    run = repeated(world.scan, record(rank), merge_records)
    return run, lambda result: result == merged_up_to(rank)


def record_allgather():
    wanted = [record(owner) for owner in range(size)]
    return repeated(world.allgather, record(rank)), lambda result: result == wanted


def bcast_list(make):
    return repeated(world.bcast, make() if rank == 0 else None), lambda result: result == make()


def float_list():
    return bcast_list(lambda: [i / 7 for i in range(100000)])


def record_list():
    return bcast_list(
        lambda: [
            {"id": i, "name": f"item{i}", "weight": i / 7, "active": i % 2 == 0}
            for i in range(10000)
        ]
    )


def mixed_list():
    def mixed(i):
        fields = {
            f"field{field + i % 7}": [i / 7, f"text{i % 100}", [i, field]][field % 3]
            for field in range(6)
            if i * 37 >> field & 1
        }
        return {"id": i, **{sys.intern(name): value for name, value in fields.items()}}

    return bcast_list(lambda: [mixed(i) for i in range(10000)])


def tree_list():
    def tree(depth, value):
        if depth == 0:
            return {"value": value}
        left, right = tree(depth - 1, 2 * value), tree(depth - 1, 2 * value + 1)
        return {"value": value, "left": left, "right": right}

    return bcast_list(lambda: [tree(9, i) for i in range(10)])


def string_list():
    return bcast_list(lambda: [f"line {i} " * (1 + i % 8) for i in range(20000)])


class Point:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __eq__(self, other):
        return (self.x, self.y) == (other.x, other.y)


def object_list():
    return bcast_list(lambda: [Point(i / 7, i) for i in range(10000)])


def array_list():
    wanted = [numbers(i, 2125) for i in range(200)]
    run = repeated(world.bcast, wanted if rank == 0 else None)
    return run, lambda result: all((a == b).all() for a, b in zip(result, wanted, strict=True))


def word_counts():
    def merge(a, b):
        for word, count in b.items():
            a[word] = a.get(word, 0) + count
        return a

    def is_right(result):
        total = size * (5000 * 5001 // 2 + 5000)
        return len(result) == 5000 * (size + 1) and sum(result.values()) == total

    counts = {}
    for i in range(5000):
        counts[f"word{i}"], counts[f"rank{rank}word{i}"] = i + 1, 1
    return repeated(world.allreduce, counts, merge), is_right


def allreduce_array(count, op, combine):
    def is_right(_):
        wanted = numbers(0, count)
        for owner in range(1, size):
            wanted = combine(wanted, numbers(owner, count))
        return (out == wanted).all()

    out = numbers(rank, count)
    return repeated(world.Allreduce, numbers(rank, count), out, op), is_right


def allreduce_8k():
    return allreduce_array(SMALL, MPI.SUM, lambda a, b: a + b)


def allreduce_8m():
    return allreduce_array(LARGE, MPI.SUM, lambda a, b: a + b)


def elementwise_8m():
    import numpy

    def larger_magnitude(a, b):
        return numpy.where(abs(a) >= abs(b), a, b)

    def in_place(left, right, _datatype):
        a, b = numpy.frombuffer(left), numpy.frombuffer(right)
        b[:] = larger_magnitude(a, b)

    return allreduce_array(LARGE, MPI.Op.Create(in_place, commute=True), larger_magnitude)


def bcast_8m():
    data = numbers(rank, LARGE)
    return repeated(world.Bcast, data), lambda _: (data == numbers(0, LARGE)).all()


def allgatherv_8m():
    def is_right(_):
        rows = out.reshape(size, LARGE)
        return all((rows[owner] == numbers(owner, LARGE)).all() for owner in range(size))

    out = numbers(rank, size * LARGE)
    return repeated(world.Allgatherv, numbers(rank, LARGE), [out, [LARGE] * size]), is_right


def pingpong():
    def run(n):
        send, recv = world.send, world.recv
        for _ in range(n):
            if rank == 0:
                send(0.5, 1)
            result = recv(None, 1 - rank)
            if rank == 1:
                send(result, 0)
        return result

    return run, lambda result: result == 0.5


def pingpong_8m():
    def run(n):
        for _ in range(n):
            if rank == 0:
                world.Send(mine, 1)
            world.Recv(out, 1 - rank)
            if rank == 1:
                world.Send(out, 0)

    mine, out = numbers(rank, LARGE), numbers(size, LARGE)
    return run, lambda _: (out == numbers(0, LARGE)).all()


def timed(run, n):
    world.Barrier()
    start = MPI.Wtime()
    result = run(n)
    return world.allreduce(MPI.Wtime() - start, MPI.MAX), result


def report(sample):
    if rank == 0:
        print(sample)


def measure(run, is_right):
    run(1)
    n = 1
    while timed(run, n)[0] < BATCH_SECONDS:
        n *= 2
    for batch in range(1, BATCHES + 1):
        seconds, result = timed(run, n)
        if batch == BATCHES and not is_right(result):
            print("wrong result", file=sys.stderr)
            world.Abort(1)
        report(seconds / n * 1e6)


def measure_idle():
    world.Barrier()
    start, used = MPI.Wtime(), time.process_time()
    if rank == 1:
        time.sleep(IDLE_SECONDS)
    world.Barrier()
    report(100 * (time.process_time() - used) / (MPI.Wtime() - start))


def measure_memory():
    world.Barrier()
    with open("/proc/self/status", encoding="ascii") as status:
        report(int(status.read().split("VmHWM:")[1].split()[0]) / 1024)


OTHERS = {
    "idle": measure_idle,
    "memory": measure_memory,
    "library": lambda: report(MPI.Get_library_version().splitlines()[0]),
}

if sys.argv[1] in OTHERS:
    OTHERS[sys.argv[1]]()
else:
    measure(*globals()[sys.argv[1]]())
