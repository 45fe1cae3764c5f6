#include "core/transport/wait.h"

#include <sched.h>
#include <time.h>

#include "core/support/counters.h"
#include "core/transport/progress.h"
#include "core/transport/stream.h"

enum { SPINS = 100, POLLS_PER_YIELD = 4, POLLS_PER_NAP = 32, POLLS_PER_IDLE_NAP = 2 };
static const double SLEEP_AFTER = 2e-3;
static const double SLEEP_AFTER_IN_TRANSFER = 50e-3;
static const double SHORTEST_NAP = 50e-6;
static const double LONGEST_NAP = 1e-3;
static const double LONGEST_IDLE_NAP = 25e-3;

static void (*current_observer)(void);
static atomic_bool is_interrupted;

void wait_set_observer(void (*observer)(void)) {
  current_observer = observer;
}

void wait_set_interrupted(bool interrupted) {
  is_interrupted = interrupted;
}

bool wait_is_interrupted(void) {
  return is_interrupted;
}

static bool poll(const Wait *wait, int times) {
  for (int i = 0; i < times; i++) {
    progress_poll();
    if (wait->done(wait->context)) return true;
  }
  return false;
}

/* MPI moves a large transfer only while it is polled, and shows nothing until the end. */
static void nap(double seconds, double longest) {
  if (stream_any_active()) longest = SHORTEST_NAP;
  if (seconds > longest) seconds = longest;
  nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

/* Gives up the core, and returns how often to poll afterwards. A nap is a small share of the time
 * for which nothing has happened, so it adds little to any wait. */
static int rest(const Wait *wait, double quiet) {
  if (quiet <= (stream_any_active() ? SLEEP_AFTER_IN_TRANSFER : SLEEP_AFTER)) {
    sched_yield();
    return POLLS_PER_YIELD;
  }
  nap(quiet / 16, wait->is_idle ? LONGEST_IDLE_NAP : LONGEST_NAP);
  return wait->is_idle ? POLLS_PER_IDLE_NAP : POLLS_PER_NAP;
}

static bool wait_slowly(const Wait *wait, double start) {
  double busy_at = start;
  uint64_t events = counters.events;
  for (;;) {
    if (current_observer) current_observer();
    progress_idle(true);
    if (wait->hopeless && wait->hopeless(wait->context)) return wait->done(wait->context);
    double now = clock_seconds();
    if (events != counters.events) busy_at = now;
    events = counters.events;
    if (poll(wait, rest(wait, now - busy_at))) return true;
  }
}

static bool wait_timed(const Wait *wait, int spins) {
  double start = clock_seconds();
  counters.waiting_since = start;
  bool done = poll(wait, spins) || wait_slowly(wait, start);
  counters.waiting_since = 0;
  counters.wait_seconds += clock_seconds() - start;
  return done;
}

bool wait_until(const Wait *wait) {
  if (wait->done(wait->context)) return true;
  if (counters.timing) return wait_timed(wait, SPINS);
  return poll(wait, SPINS) || wait_timed(wait, 0);
}

typedef struct {
  MPI_Request *request;
  MPI_Status *status;
  int error;
} RequestWait;

static bool request_done(void *context) {
  RequestWait *wait = context;
  int done = 0;
  wait->error = MPI_Test(wait->request, &done, wait->status);
  return done || wait->error != MPI_SUCCESS;
}

int wait_for_request(MPI_Request *request, MPI_Status *status) {
  RequestWait context = {request, status, MPI_SUCCESS};
  counters.awaited = AWAITED_UNKNOWN;
  wait_until(&(Wait){.done = request_done, .context = &context});
  return context.error;
}

/* Not through wait_until, since a rank that sleeps is not waiting for another. */
bool wait_for_seconds(double seconds) {
  double end = clock_seconds() + seconds;
  double busy_at = 0;
  for (;;) {
    uint64_t events = counters.events;
    progress_drain();
    progress_idle(false);
    if (current_observer) current_observer();
    if (is_interrupted) return false;
    double now = clock_seconds();
    if (now >= end) return true;
    if (events != counters.events) busy_at = now;
    nap(end - now, now - busy_at < SLEEP_AFTER ? SHORTEST_NAP : LONGEST_NAP);
  }
}
