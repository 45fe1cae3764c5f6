/* A script is at a safe point when it runs a Lua hook or waits in the wait loop. One that does
 * neither is inside some long C function or a coroutine; then the main stack stands still, and can
 * be read from a signal handler. */
#include "host/pause.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>

#include "core/transport/wait.h"

enum { MICROSECONDS_TO_FORCE = 500000 };

typedef void (*Callback)(const Pause *);

static pthread_t main_thread;
static lua_State *volatile state;
static _Atomic Callback requested;
static volatile sig_atomic_t is_hooked;

static void take_pause(lua_State *L, const char *function, bool is_forced) {
  Callback callback = atomic_exchange(&requested, NULL);
  if (!callback) return;
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  is_hooked = false;
  Pause pause = {.is_forced = is_forced};
  if (L) site_find(L, function, &pause.site);
  if (strcmp(pause.site.place, "?") == 0) pause.site.place[0] = '\0';
  callback(&pause);
}

static const char *running_function(void) {
  lua_Debug frame;
  if (!state || !lua_getstack(state, 0, &frame)) return "";
  lua_getinfo(state, "n", &frame);
  return frame.name ? frame.name : "";
}

static int pause_in_call(lua_State *L) {
  take_pause(L, "", false);
  return 0;
}

/* Through a call, since site_find looks for the caller of the running function. */
static void pause_in_hook(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_sethook(L, NULL, 0, 0);
  lua_pushcfunction(L, pause_in_call);
  lua_call(L, 0, 0);
}

static void pause_in_wait(void) {
  if (requested) take_pause(state, running_function(), false);
}

static void on_alarm(int signal_number) {
  int saved_errno = errno;
  if (!pthread_equal(pthread_self(), main_thread)) {
    pthread_kill(main_thread, signal_number);
  } else if (is_hooked) {
    take_pause(state, running_function(), true);
  } else if (requested) {
    is_hooked = true;
    if (state) lua_sethook(state, pause_in_hook, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = MICROSECONDS_TO_FORCE}, NULL);
  }
  errno = saved_errno;
}

void pause_set_state(lua_State *L) {
  main_thread = pthread_self();
  state = L;
  wait_set_observer(pause_in_wait);
}

void pause_request(Callback callback) {
  if (atomic_exchange(&requested, callback)) return;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  pthread_kill(main_thread, SIGALRM);
}
