/* The signals with which a batch system announces the end of a job, for comm:should_stop. */
#ifndef MPILUA_WORKFLOW_STOP_SIGNAL_H
#define MPILUA_WORKFLOW_STOP_SIGNAL_H

#include <lauxlib.h>

/* stop_signal() -> 0 if none has come, 1 after SIGUSR1, 2 after SIGTERM. They are caught from the
 * first call on. */
extern const luaL_Reg stop_signal_internals[];

#endif
