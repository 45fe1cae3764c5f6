/* The functions and constants of the module that concern the process and MPI itself. */
#ifndef MPILUA_BINDING_PROCESS_H
#define MPILUA_BINDING_PROCESS_H

#include <lua.h>

/* Adds them to the table on top of the stack. */
void process_open(lua_State *L);

#endif
