/* A 64-bit hash of a string that is the same everywhere. Checkpoint files depend on it. A CRC would
 * not do: it is linear, so sums of CRCs collide for tables that merely swap two values. */
#ifndef MPILUA_WORKFLOW_HASH_H
#define MPILUA_WORKFLOW_HASH_H

#include <lua.h>

/* Adds `hash` to the table on top of the stack. */
void hash_open(lua_State *L);

#endif
