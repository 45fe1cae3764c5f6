/* Integers that the processes of one host change atomically, without any help from each other.
 * MPI's one-sided calls cannot promise that: most need their target to be inside MPI. */
#ifndef MPILUA_WORKFLOW_COUNTERS_H
#define MPILUA_WORKFLOW_COUNTERS_H

#include <lua.h>

/* Adds `counters` to the table on top of the stack. */
void counters_open(lua_State *L);

#endif
