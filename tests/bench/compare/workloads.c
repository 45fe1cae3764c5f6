/* Plain C's side of the comparison; see workloads.lua. Its buffers are on huge pages, as NumPy's
 * and mpilua's are. */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { BATCHES = 3, SMALL = 1024, LARGE = 1 << 20, PERIOD = 2003, HUGE_PAGE = 2 << 20 };
static const double BATCH_SECONDS = 0.03;
static const struct timespec IDLE_TIME = {.tv_nsec = 500000000};

typedef struct {
  const char *name;
  int count;
  void (*call)(void);
  double (*wanted)(long index);
} Workload;

static int rank, size, count;
static int *counts, *offsets;
static double *mine, *out;
static MPI_Op larger_magnitude;

static _Noreturn void fail(const char *cause) {
  (void)fprintf(stderr, "%s\n", cause);
  MPI_Abort(MPI_COMM_WORLD, 1);
  abort();
}

static void *allocate(size_t bytes) {
  void *block = NULL;
  if (posix_memalign(&block, HUGE_PAGE, bytes) != 0) fail("out of memory");
  if (bytes >= HUGE_PAGE) madvise(block, bytes, MADV_HUGEPAGE);
  return memset(block, 0, bytes);
}

static double element(long owner, long index) {
  return (double)((index * 7919 + owner * 104729) % PERIOD - 1001) + (double)owner / 4;
}

static double larger_of(double a, double b) {
  return fabs(a) >= fabs(b) ? a : b;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's. */
static void combine_larger(void *left, void *right, int *length, MPI_Datatype *datatype) {
  const double *restrict a = left;
  double *restrict b = right;
  (void)datatype;
  for (int i = 0, n = *length; i < n; i++) b[i] = larger_of(a[i], b[i]);
}

static void call_sum(void) {
  MPI_Allreduce(mine, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void call_larger(void) {
  MPI_Allreduce(mine, out, count, MPI_DOUBLE, larger_magnitude, MPI_COMM_WORLD);
}

static void call_bcast(void) {
  MPI_Bcast(rank == 0 ? mine : out, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void call_allgatherv(void) {
  MPI_Allgatherv(mine, count, MPI_DOUBLE, out, counts, offsets, MPI_DOUBLE, MPI_COMM_WORLD);
}

static void call_pingpong(void) {
  if (rank == 0) MPI_Send(mine, count, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(out, count, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(out, count, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
}

static double wanted_sum(long index) {
  double result = 0;
  for (int owner = 0; owner < size; owner++) result += element(owner, index);
  return result;
}

static double wanted_larger(long index) {
  double result = element(0, index);
  for (int owner = 1; owner < size; owner++) result = larger_of(result, element(owner, index));
  return result;
}

static double wanted_joined(long index) {
  return element(index / count, index % count);
}

static const Workload WORKLOADS[] = {
    {"scalar", 1, call_sum, wanted_sum},
    {"raw", 1, call_sum, wanted_sum},
    {"allreduce_8k", SMALL, call_sum, wanted_sum},
    {"allreduce_8m", LARGE, call_sum, wanted_sum},
    {"elementwise_8m", LARGE, call_larger, wanted_larger},
    {"bcast_8m", LARGE, call_bcast, wanted_joined},
    {"allgatherv_8m", LARGE, call_allgatherv, wanted_joined},
    {"pingpong", 1, call_pingpong, wanted_joined},
    {"pingpong_8m", LARGE, call_pingpong, wanted_joined},
};

static void prepare(const Workload *workload) {
  count = workload->count;
  mine = allocate(sizeof *mine * count);
  out = allocate(sizeof *out * count * size);
  counts = allocate(sizeof *counts * size);
  offsets = allocate(sizeof *offsets * size);
  for (int i = 0; i < count; i++) mine[i] = element(rank, i);
  for (int i = 0; i < size; i++) counts[i] = count, offsets[i] = i * count;
  /* Declared commutative, which leaves MPI its fastest schedules. */
  MPI_Op_create(combine_larger, 1, &larger_magnitude);
}

static bool is_right(const Workload *workload) {
  const double *result = workload->call == call_bcast && rank == 0 ? mine : out;
  long length = workload->call == call_allgatherv ? (long)count * size : count;
  for (long i = 0; i < length; i++)
    if (result[i] != workload->wanted(i)) return false;
  return true;
}

static double timed(const Workload *workload, long calls) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (long i = 0; i < calls; i++) workload->call();
  double seconds = MPI_Wtime() - start, slowest = 0;
  MPI_Allreduce(&seconds, &slowest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return slowest;
}

static void report(double sample) {
  if (rank == 0) printf("%.9g\n", sample);
}

static void measure(const Workload *workload) {
  prepare(workload);
  workload->call();
  long calls = 1;
  while (timed(workload, calls) < BATCH_SECONDS) calls *= 2;
  for (int batch = 0; batch < BATCHES; batch++)
    report(timed(workload, calls) / (double)calls * 1e6);
  if (!is_right(workload)) fail("wrong result");
  MPI_Op_free(&larger_magnitude);
}

static void measure_idle(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  clock_t used = clock();
  if (rank == 1) nanosleep(&IDLE_TIME, NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  report(100.0 * (double)(clock() - used) / CLOCKS_PER_SEC / (MPI_Wtime() - start));
}

static void measure_memory(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) fail("cannot read /proc/self/status");
  for (char line[256]; fgets(line, sizeof line, status);)
    if (strncmp(line, "VmHWM:", 6) == 0) report(strtod(line + 6, NULL) / 1024);
  (void)fclose(status);
}

static void report_library(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(version, &length);
  if (rank == 0) printf("%.*s\n", (int)strcspn(version, "\n"), version);
}

static const Workload *find_workload(const char *name) {
  for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; i++)
    if (strcmp(name, WORKLOADS[i].name) == 0) return &WORKLOADS[i];
  fail("no such workload");
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char *name = argc > 1 ? argv[1] : "";
  if (strcmp(name, "idle") == 0)
    measure_idle();
  else if (strcmp(name, "memory") == 0)
    measure_memory();
  else if (strcmp(name, "library") == 0)
    report_library();
  else
    measure(find_workload(name));
  MPI_Finalize();
  return 0;
}
