/* The parallel prompt. */
#ifndef MPILUA_PROMPT_PROMPT_H
#define MPILUA_PROMPT_PROMPT_H

#include <lua.h>

#include "launch/launcher.h"

/* Starts ranks that will come to a prompt, and is their front end. Returns the exit status. */
int prompt_launch(const Launch *launch);

/* Collective: reads and runs statements until the input ends, handling SIGINT meanwhile. Interrupts
 * must be open, and "mpilua" within reach of `require`. Does not raise. Returns the exit status; if
 * that is not 0, the cause has been reported and the job should be aborted. `preamble` is the Lua
 * code with which :save starts a script. */
int prompt_run(lua_State *L, const char *preamble);

#endif
