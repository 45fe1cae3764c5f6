/* The handlers only set flags. A second SIGTERM goes to whatever dealt with SIGTERM before. */
#include "workflow/stop_signal.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/clock.h"

static const double SECONDS_FOR_COPIES = 0.3;

static atomic_bool has_user_signal;
static _Atomic double terminated_at; /* 0 until then */
static atomic_bool was_from_parent;
static struct sigaction previous;

static void on_user_signal(int number) {
  (void)number;
  has_user_signal = true;
}

/* A batch system signals the ranks and also their launcher, which passes its signal on. So one that
 * comes from the parent, right before or after another, is only a copy. */
static void on_termination(int number, siginfo_t *cause, void *unused) {
  (void)unused;
  bool is_from_parent = cause->si_pid == getppid();
  if (terminated_at == 0) {
    was_from_parent = is_from_parent;
    terminated_at = clock_seconds();
  } else if (!(is_from_parent || was_from_parent) ||
             clock_seconds() > terminated_at + SECONDS_FOR_COPIES) {
    sigaction(number, &previous, NULL);
    raise(number);
  }
}

static int stop_signal(lua_State *L) {
  static bool is_catching;
  if (!is_catching) {
    struct sigaction on_user = {.sa_handler = on_user_signal, .sa_flags = SA_RESTART};
    struct sigaction on_term = {.sa_sigaction = on_termination,
                                .sa_flags = SA_RESTART | SA_SIGINFO};
    sigaction(SIGUSR1, &on_user, NULL);
    sigaction(SIGTERM, &on_term, &previous);
    is_catching = true;
  }
  lua_pushinteger(L, terminated_at > 0 ? 2 : has_user_signal);
  return 1;
}

const luaL_Reg stop_signal_internals[] = {{"stop_signal", stop_signal}, {NULL, NULL}};
