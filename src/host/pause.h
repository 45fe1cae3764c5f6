/* Getting a word in while the script runs, for Ctrl-C and the time-out. */
#ifndef MPILUA_HOST_PAUSE_H
#define MPILUA_HOST_PAUSE_H

#include <lua.h>
#include <stdbool.h>

#include "binding/site.h"

typedef struct {
  /* The user's line, and the function or method it is inside; each empty if there is none. */
  Site site;
  /* The script did not come to a safe point, so this is a signal handler. */
  bool is_forced;
} Pause;

/* On the main thread: the state whose script is running, or NULL before it is closed. */
void pause_set_state(lua_State *L);

/* Has the main thread call `callback` once, within half a second. It takes over the Lua hook and
 * SIGALRM, so it is for a job that is about to end. Safe in signal handlers and other threads. */
void pause_request(void (*callback)(const Pause *));

#endif
