#include "core/transport/wait.h"

#include <sched.h>
#include <time.h>

#include "base/clock.h"
#include "core/progress.h"
#include "core/stream.h"
#include "core/support/counters.h"

enum { SPINS = 100, POLLS_PER_YIELD = 4, POLLS_PER_NAP = 32 };
static const double SLEEP_AFTER = 2e-3;
static const double SHORTEST_NAP = 50e-6;
static const double LONGEST_NAP = 1e-3;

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

/* A nap is a small share of the time already spent idle, so it adds little to any wait. MPI moves
 * a large transfer only while it is polled, and shows nothing until the end. */
static void nap(double idle) {
  double seconds = stream_any_active() ? SHORTEST_NAP : idle / 16;
  if (seconds > LONGEST_NAP) seconds = LONGEST_NAP;
  nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
}

static bool wait_slowly(const Wait *wait, double start) {
  double busy_at = start;
  uint64_t events = progress_events;
  for (;;) {
    if (current_observer) current_observer();
    if (wait->hopeless && wait->hopeless(wait->context)) return wait->done(wait->context);
    double now = clock_seconds();
    if (events != progress_events) busy_at = now;
    events = progress_events;
    bool sleepy = !wait->never_sleep && now - busy_at > SLEEP_AFTER;
    if (sleepy)
      nap(now - busy_at);
    else
      sched_yield();
    if (poll(wait, sleepy ? POLLS_PER_NAP : POLLS_PER_YIELD)) return true;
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

int wait_for_transfer(MPI_Request *request) {
  RequestWait context = {request, MPI_STATUS_IGNORE, MPI_SUCCESS};
  wait_until(&(Wait){.done = request_done, .context = &context, .never_sleep = true});
  return context.error;
}

/* Not through wait_until, since a rank that sleeps is not waiting for another. */
bool wait_for_seconds(double seconds) {
  double end = clock_seconds() + seconds;
  for (;;) {
    progress_drain();
    if (current_observer) current_observer();
    if (is_interrupted) return false;
    double left = end - clock_seconds();
    if (left <= 0) return true;
    nap(16 * left);
  }
}
