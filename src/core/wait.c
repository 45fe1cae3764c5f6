#include "core/wait.h"

#include <sched.h>
#include <time.h>

#include "core/activity.h"

enum { SPINS = 128, POLLS_PER_NAP = 32 };
static const double SLEEP_AFTER = 2e-3;
static const double LONGEST_NAP = 1e-3;

static void (*current_observer)(void);
static atomic_bool is_interrupted;

double wait_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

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
  for (int i = 0; i < times; i++)
    if (wait->done(wait->context)) return true;
  return false;
}

bool wait_until(const Wait *wait) {
  if (poll(wait, SPINS)) return true;
  double start = wait_clock();
  while (!poll(wait, 1)) {
    if (current_observer) current_observer();
    if (wait->hopeless && wait->hopeless(wait->context)) return false;
    if (wait_clock() - start < SLEEP_AFTER)
      sched_yield();
    else
      nanosleep(&(struct timespec){.tv_nsec = (long)(LONGEST_NAP * 1e9)}, NULL);
  }
  return true;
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
  wait_until(&(Wait){.done = request_done, .context = &context});
  return context.error;
}
