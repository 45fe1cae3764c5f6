#include "core/runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pipe.h"
#include "core/closing.h"
#include "core/comm.h"
#include "core/hydra.h"

static bool owns_mpi;
static bool has_started;
static bool has_ended;
static pid_t process;
static Comm *world;
static Comm *self;

static bool mpi_is_running(void) {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized && !finalized;
}

static void at_exit(int status, void *unused) {
  (void)unused;
  if (getpid() != process || !mpi_is_running()) return;
  if (status != 0) runtime_abort(status);
  runtime_finish();
}

static void end_once(void) {
  if (has_ended) return;
  has_ended = true;
  closing_finish();
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while all of MPI still works. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  end_once();
  closing_let_others_catch_up();
  return MPI_SUCCESS;
}

void runtime_take_world(void) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  runtime_world();
}

/* MPICH's MPI_Init leaves stdout unbuffered, so that the pieces of one `print` mix with others. */
static void buffer_lines(void) {
  static char buffer[BUFSIZ];
  fflush(stdout);
  setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
}

static void start_mpi(int thread_level) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, thread_level, &provided);
  hydra_tidy_up();
  owns_mpi = true;
  buffer_lines();
  process = getpid();
  on_exit(at_exit, NULL);
  runtime_take_world();
}

void runtime_start(int thread_level) {
  if (has_started) return;
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (!initialized) start_mpi(thread_level);
  if (!mpi_is_running()) return;
  has_started = true;
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_free_keyval(&key);
}

Comm *runtime_world(void) {
  return world ? world : (world = comm_attach(MPI_COMM_WORLD));
}

Comm *runtime_self(void) {
  return self ? self : (self = comm_attach(MPI_COMM_SELF));
}

bool runtime_is_running(void) {
  return has_started && !has_ended;
}

void runtime_finish(void) {
  if (!has_started || !mpi_is_running()) return;
  end_once();
  if (owns_mpi) MPI_Finalize();
}

_Noreturn void runtime_abort(int status) {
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

void runtime_check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  runtime_fail("MPI failed: %s", text);
}

void runtime_need(bool got_memory) {
  if (!got_memory) runtime_fail("not enough memory");
}

void *runtime_allocate(size_t size) {
  void *memory = calloc(1, size ? size : 1);
  runtime_need(memory);
  return memory;
}
