/* Running the Lua code that the command line names. An uncaught error in it ends the job. */
#ifndef MPILUA_HOST_SCRIPT_H
#define MPILUA_HOST_SCRIPT_H

#include <lua.h>

#include "host/options.h"

/* Collective. A state with the standard libraries, `arg` and the module. */
lua_State *script_open(const Options *options);
/* LUA_INIT, then -e, -l and -W in order, then the script. */
void script_run(lua_State *L, const Options *options);

#endif
