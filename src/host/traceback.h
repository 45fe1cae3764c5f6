/* The text of an uncaught error. */
#ifndef MPILUA_HOST_TRACEBACK_H
#define MPILUA_HOST_TRACEBACK_H

#include <lua.h>

/* A message handler. Its result is the error as text, a zero byte, and the traceback if any Lua
 * code was running. */
int traceback_attach(lua_State *L);

#endif
