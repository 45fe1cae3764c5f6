/* Waiting for and testing requests, one at a time or in lists. */
#ifndef MPILUA_BINDING_CALL_COMPLETION_H
#define MPILUA_BINDING_CALL_COMPLETION_H

#include <lauxlib.h>

/* wait, test and cancel. */
extern const luaL_Reg completion_methods[];
/* mpi.waitall and the rest. */
extern const luaL_Reg completion_functions[];

#endif
