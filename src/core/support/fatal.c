#include "core/support/fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pipe.h"

static void (*current_reporter)(const char *message);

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

void fatal_set_reporter(void (*reporter)(const char *message)) {
  current_reporter = reporter;
}

_Noreturn void fatal_report(const char *message) {
  if (current_reporter) current_reporter(message);
  fprintf(stderr, "mpilua: %s\n", message);
  fatal_abort(1);
}

_Noreturn void fatal_mpi_error(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  fatal_error("MPI failed: %s", text);
}

void *allocate_or_abort(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  fatal_check_memory(memory);
  return memory;
}
