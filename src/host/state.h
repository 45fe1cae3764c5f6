/* A bare Lua state, as luaL_newstate makes one, on the executable's own heap. */
#ifndef MPILUA_HOST_STATE_H
#define MPILUA_HOST_STATE_H

#include <lua.h>

/* NULL if memory runs out. */
lua_State *state_new(void);

#endif
