/* Getting a word in while the script runs, for Ctrl-C and the time-out. */
#ifndef MPILUA_HOST_PAUSE_H
#define MPILUA_HOST_PAUSE_H

#include <lua.h>
#include <stdbool.h>

typedef struct {
  const char *site;     /* "job.lua:12"; empty if no script is running */
  const char *function; /* the C function that the script is in; empty if none or unknown */
  /* The script did not come to a safe point, so this is a signal handler. */
  bool is_forced;
} Pause;

/* On the main thread: the state whose script is running, or NULL before it is closed. */
void pause_set_state(lua_State *L);

/* Has the main thread call `callback` once, within half a second. It takes over the Lua hook and
 * SIGALRM, so it is for a job that is about to end. Safe in signal handlers and other threads. */
void pause_request(void (*callback)(const Pause *));

#endif
