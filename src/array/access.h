/* The ways to an array's elements, for a faster way to fall back on. */
#ifndef MPILUA_ARRAY_ACCESS_H
#define MPILUA_ARRAY_ACCESS_H

#include <lua.h>

/* The metamethods. The running function must have the table of methods as its upvalue. */
int access_index(lua_State *L);
int access_newindex(lua_State *L);

/* a:get(i, j, ...) -> element */
int access_get(lua_State *L);
/* a:set(i, j, ..., x) */
int access_set(lua_State *L);

#endif
