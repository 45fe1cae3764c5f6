/* Has the module and requests note the names that they lack, as arrays and communicators do, so
 * that the report of an error can say what was meant. */
#ifndef MPILUA_HOST_NEAR_MISS_H
#define MPILUA_HOST_NEAR_MISS_H

#include <lua.h>

/* The module is on top of the stack. */
void near_miss_open(lua_State *L);

#endif
