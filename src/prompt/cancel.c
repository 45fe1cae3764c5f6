/* At each periodic interrupt, rank 0 looks for Ctrl-C and the others for its notice to stop, so no
 * launcher has to pass a signal on. Rank 0 sends that notice once for each statement, on Ctrl-C or
 * else at the end, so that none can be taken for the next statement's. */
#include "prompt/cancel.h"

#include <signal.h>

#include "base/clock.h"
#include "core/transport/wait.h"
#include "launch/job.h"
#include "launch/processes.h"
#include "launch/signals.h"
#include "prompt/console.h"
#include "prompt/interrupt.h"

/* After the first error, __close handlers get this long. Then every instruction raises. */
static const double CLEAN_UP_SECONDS = 0.25;

static bool awaits_notice;
static bool may_raise;
static volatile sig_atomic_t is_warned; /* of Ctrl-C, perhaps long before the notice */
static double first_raised_at;

static void look_for_ctrl_c(void) {
  if (is_warned && job.rank > 0) wait_set_interrupted(true);
  if (job.rank == 0 ? !console_take_interrupt() : job_take_notice(TAG_STATEMENT_STOP) < 0) return;
  if (job.rank == 0) job_notify_others(TAG_STATEMENT_STOP);
  awaits_notice = false;
  wait_set_interrupted(true);
}

static void on_interrupt(Interrupt interrupt) {
  if (interrupt.is_forced) return;
  if (awaits_notice) look_for_ctrl_c();
  if (!interrupt.hooked || !may_raise || !wait_is_interrupted()) return;
  if (first_raised_at == 0)
    first_raised_at = clock_seconds();
  else if (clock_seconds() - first_raised_at > CLEAN_UP_SECONDS)
    interrupt_request();
  else
    return;
  lua_pushliteral(interrupt.hooked, "interrupted");
  lua_error(interrupt.hooked);
}

/* Ctrl-C also kills a program that the statement may be reading from. The statement must stop
 * before it takes the cut output for whole, and puts it into a checkpoint. */
static void on_warning(int number) {
  (void)number;
  is_warned = true;
  interrupt_request();
}

void cancel_open(void) {
  sigaction(PROCESSES_WARNING,
            &(struct sigaction){.sa_handler = on_warning, .sa_flags = SA_RESTART}, NULL);
  signals_also_call(SIGINT, on_warning);
  interrupt_add_handler(on_interrupt);
  interrupt_periodically(true);
}

void cancel_begin(void) {
  awaits_notice = true;
  is_warned = false;
  first_raised_at = 0;
}

bool cancel_end(void) {
  bool was_cancelled = !awaits_notice;
  awaits_notice = false;
  wait_set_interrupted(false);
  if (!was_cancelled) job_broadcast_notice(TAG_STATEMENT_STOP);
  return was_cancelled;
}

int cancel_pcall(lua_State *L, int arguments, int handler) {
  may_raise = true;
  int status = lua_pcall(L, arguments, LUA_MULTRET, handler);
  may_raise = false;
  return status;
}
