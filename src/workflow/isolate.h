/* A fork of the rank, under a keeper, in which tasks can crash or hang and harm nothing. The two
 * take turns to send each other a string, behind its length, over a socket. */
#ifndef MPILUA_WORKFLOW_ISOLATE_H
#define MPILUA_WORKFLOW_ISOLATE_H

#include <lua.h>

/* Adds `isolate` to the table on top of the stack. */
void isolate_open(lua_State *L);

#endif
