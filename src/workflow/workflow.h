/* The parts of the workflows that need C. */
#ifndef MPILUA_WORKFLOW_WORKFLOW_H
#define MPILUA_WORKFLOW_WORKFLOW_H

#include <lua.h>

/* Adds its functions to the table on top of the stack, the private ones under `internal`. */
void workflow_open(lua_State *L);

#endif
