/* Errors that no pcall catches. */
#ifndef MPILUA_HOST_UNCAUGHT_H
#define MPILUA_HOST_UNCAUGHT_H

#include <lua.h>

/* Calls `function` with `context` as a light userdata. If it raises, the job ends. */
void uncaught_protect(lua_State *L, lua_CFunction function, const void *context);

#endif
