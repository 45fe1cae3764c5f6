/* How a rank ends, whether its script returns or calls os.exit. */
#ifndef MPILUA_HOST_ENDING_H
#define MPILUA_HOST_ENDING_H

#include <lua.h>

/* From now on, exit(0) anywhere in this process is an orderly ending. */
void ending_start(void);

/* With status 0, serves the other ranks until they have all ended; any other ends the job. */
_Noreturn void ending_exit(int status);

/* Runs its finalizers, which may still communicate. */
void ending_close_state(lua_State *L);

/* os.exit */
int ending_lua_exit(lua_State *L);

#endif
