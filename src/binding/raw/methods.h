/* The value comm.raw, and the blocking and the nonblocking form of each of its methods. */
#ifndef MPILUA_BINDING_RAW_METHODS_H
#define MPILUA_BINDING_RAW_METHODS_H

#include <lua.h>

/* Pushes the raw layer of the communicator at `index`. */
void raw_push(lua_State *L, int index);

#endif
