/* What `require` calls: "mpilua", declared in mpilua.h, and the modules that do not start MPI.
 * Lua's all-in-one searcher finds those in mpilua.so. */
#ifndef MPILUA_BINDING_MODULE_H
#define MPILUA_BINDING_MODULE_H

#include "mpilua.h"

MPILUA_API int luaopen_mpilua_serial(lua_State *L);
MPILUA_API int luaopen_mpilua_ops(lua_State *L);
MPILUA_API int luaopen_mpilua_lab(lua_State *L);

/* Lets `require` find every part of mpilua without a search. */
void module_preload(lua_State *L);

#endif
