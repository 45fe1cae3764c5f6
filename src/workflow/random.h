/* Random numbers that leave math.random alone: it belongs to the user, who may have seeded it. */
#ifndef MPILUA_WORKFLOW_RANDOM_H
#define MPILUA_WORKFLOW_RANDOM_H

#include <lua.h>

/* Adds `random_bytes` and `random_state` to the table on top of the stack. */
void random_open(lua_State *L);

#endif
