/* The methods of a communicator that are written in C, by the file that has them. */
#ifndef MPILUA_BINDING_METHODS_H
#define MPILUA_BINDING_METHODS_H

#include <lauxlib.h>

extern const luaL_Reg moving_methods[];
extern const luaL_Reg reducing_methods[];
extern const luaL_Reg ragged_methods[];
extern const luaL_Reg messaging_methods[];
extern const luaL_Reg deriving_methods[];
extern const luaL_Reg trying_methods[];

/* mpilua.internal: what the methods written in Lua are built on. */
extern const luaL_Reg moving_internals[];
extern const luaL_Reg deriving_internals[];

#endif
