/* The modules that work without starting MPI. Lua's all-in-one searcher finds them in mpilua.so. */
#ifndef MPILUA_BINDING_LOCAL_H
#define MPILUA_BINDING_LOCAL_H

#include "mpilua.h"

/* Arrays, the codec, operators and schedules: what mpilua.ops and mpilua.lab are built on. */
MPILUA_API int luaopen_mpilua_serial(lua_State *L);
MPILUA_API int luaopen_mpilua_ops(lua_State *L);
MPILUA_API int luaopen_mpilua_lab(lua_State *L);

/* Lets `require` find every part of mpilua without a search. */
void local_preload(lua_State *L);

#endif
