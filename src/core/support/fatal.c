#include "core/support/fatal.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pipe.h"

bool mpi_is_running(void) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized && !finalized;
}

_Noreturn void fatal_abort(int status) {
  status &= 0xFF;
  if (status == 0) status = 1;
  fflush(NULL);
  if (mpi_is_running()) {
    /* Hydra drops what it has not yet read from a rank's pipe when that rank aborts. */
    pipe_wait_until_read(STDOUT_FILENO);
    pipe_wait_until_read(STDERR_FILENO);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  _exit(status);
}

_Noreturn void fatal_error(const char *format, ...) {
  char cause[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  int rank = 0;
  if (mpi_is_running()) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  fprintf(stderr, "mpilua: rank %d ends the job: %s\n", rank, cause);
  fatal_abort(1);
}

void fatal_check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  fatal_error("MPI failed: %s", text);
}

void fatal_check_memory(bool got_memory) {
  if (!got_memory) fatal_error("not enough memory");
}

void *allocate_or_abort(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  fatal_check_memory(memory);
  return memory;
}
