import time

from mpi4py.futures import MPIPoolExecutor


def square(x):
    return x * x


if __name__ == "__main__":
    items = list(range(1, 100001))
    with MPIPoolExecutor() as executor:
        executor.bootup()
        start = time.perf_counter()
        results = list(executor.map(square, items))
        print(time.perf_counter() - start)
    assert results[-1] == len(items) ** 2
