/* Saying where a script is. */
#ifndef MPILUA_HOST_TRACEBACK_H
#define MPILUA_HOST_TRACEBACK_H

#include <lua.h>

/* A message handler. Its result is the error as text, a zero byte, and the traceback if any Lua
 * code was running. */
int traceback_attach(lua_State *L);

/* These two read the stack without changing it, and give "" if there is no answer. */

/* The innermost line that is the user's, as "job.lua:12". */
void traceback_site(lua_State *L, char *site, size_t size);
/* The name of the running function, if it is written in C. */
const char *traceback_c_function(lua_State *L);

#endif
