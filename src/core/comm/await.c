#include "core/comm/await.h"

#include "base/clock.h"
#include "core/comm/deadlock.h"
#include "core/transport/wait.h"

typedef struct {
  Operation *operation;
  Absence *absence;
  bool is_watched;
} Waiting;

static bool is_done(void *context) {
  return operation_is_done(((Waiting *)context)->operation);
}

static bool add_partners(void *context, Partners *partners) {
  return !operation_is_done(context) && operation_add_partners(context, partners);
}

static bool is_hopeless(void *context) {
  static uint64_t waits;
  Waiting *waiting = context;
  if (operation_is_hopeless(waiting->operation, waiting->absence)) return true;
  if (!waiting->operation->kind->add_partners) return false;
  if (!waiting->is_watched)
    stuck_wait = (StuckWait){add_partners, waiting->operation, clock_seconds(), ++waits, false};
  waiting->is_watched = true;
  stuck_go_on();
  deadlock_search();
  return false;
}

bool await_operation(Operation *operation, Absence *absence) {
  Waiting waiting = {operation, absence, false};
  operation->is_awaited = true;
  bool done = wait_until(&(Wait){.done = is_done, .hopeless = is_hopeless, .context = &waiting});
  if (waiting.is_watched) {
    stuck_end_wait();
    deadlock_end_wait();
  }
  return done;
}
