#include "core/comm/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/comm/deadlock.h"
#include "core/comm/presence.h"
#include "core/comm/queue.h"
#include "core/comm/shutdown.h"
#include "core/comm/transfer.h"
#include "core/support/environment.h"
#include "core/support/fatal.h"
#include "core/support/quirks.h"

static void ignore(Peer *sender, const Envelope *envelope, size_t size) {
  (void)sender, (void)envelope, (void)size;
}

static const EnvelopeHandler handlers[ENVELOPE_KINDS] = {
    [ENVELOPE_MESSAGE] = transfer_handle_message,
    [ENVELOPE_COLLECTIVE] = queue_handle_message,
    [ENVELOPE_FAILURE] = scope_handle_failure,
    [ENVELOPE_FLUSH] = ignore,
    [ENVELOPE_ACCEPT] = send_handle_answer,
    [ENVELOPE_REFUSE] = send_handle_answer,
    [ENVELOPE_WITHDRAW] = transfer_handle_withdrawal,
    [ENVELOPE_HURRY] = message_handle_hurry,
    [ENVELOPE_DISCARD] = message_handle_discard,
    [ENVELOPE_CREDIT] = outbox_handle_credit,
    [ENVELOPE_PRESENCE_QUERY] = presence_handle_query,
    [ENVELOPE_PRESENCE_REPLY] = presence_handle_reply,
    [ENVELOPE_DEADLOCK_QUERY] = stuck_handle_query,
    [ENVELOPE_DEADLOCK_REPLY] = deadlock_handle_reply,
    [ENVELOPE_DEADLOCK_REPORT] = stuck_handle_report};

static bool owns_mpi;
static bool has_started;
static bool has_ended;
static pid_t process;
static Comm *world;
static Comm *self;

static void at_exit(int status, void *unused) {
  (void)unused;
  if (getpid() != process || !mpi_is_running()) return;
  if (status != 0) fatal_abort(status);
  runtime_finish();
}

static void end_once(void) {
  if (has_ended) return;
  has_ended = true;
  shutdown_run();
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, while all of MPI still works. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  end_once();
  quirks_pause_before_finalize();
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
  environment_prepare();
  MPI_Init_thread(NULL, NULL, thread_level, &provided);
  environment_report_mismatch("mpilua: warning: ");
  environment_tidy_up();
  owns_mpi = true;
  buffer_lines();
  process = getpid();
  on_exit(at_exit, NULL);
  runtime_take_world();
}

void runtime_start(int thread_level) {
  if (has_started) return;
  envelope_handlers = handlers;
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
