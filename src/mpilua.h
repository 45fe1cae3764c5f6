/* The C API of mpilua, for programs that embed it and for C kernels. Use it from one thread. */
#ifndef MPILUA_H
#define MPILUA_H

#include <lua.h>

#define MPILUA_API __attribute__((visibility("default")))

MPILUA_API int luaopen_mpilua(lua_State *L);

#endif
