#include "core/runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool owns_mpi;

static bool mpi_is_running(void) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized && !finalized;
}

static void at_exit(int status, void *unused) {
  (void)unused;
  if (!mpi_is_running()) return;
  if (status != 0) runtime_abort(status);
  runtime_finish();
}

void runtime_start(int thread_level) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized) return;
  int provided = 0;
  MPI_Init_thread(NULL, NULL, thread_level, &provided);
  owns_mpi = true;
  on_exit(at_exit, NULL);
}

void runtime_finish(void) {
  if (owns_mpi && mpi_is_running()) MPI_Finalize();
}

/* Hydra drops what it has not yet read from a rank's pipe when that rank aborts. */
static void wait_until_read(int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0 || !S_ISFIFO(file.st_mode)) return;
  for (int attempt = 0; attempt < 1000; attempt++) {
    int unread = 0;
    if (ioctl(descriptor, FIONREAD, &unread) != 0 || unread == 0) return;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
}

_Noreturn void runtime_abort(int status) {
  status &= 0xFF;
  if (status == 0) status = 1;
  fflush(NULL);
  if (mpi_is_running()) {
    wait_until_read(STDOUT_FILENO);
    wait_until_read(STDERR_FILENO);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  _exit(status);
}

_Noreturn void runtime_fail(const char *format, ...) {
  char cause[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  int rank = 0;
  if (mpi_is_running()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fprintf(stderr, "mpilua: rank %d ends the job: %s\n", rank, cause);
  runtime_abort(1);
}

void *runtime_allocate(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  if (!memory) runtime_fail("not enough memory");
  return memory;
}
