/* A faster way to the single elements of arrays, where Lua's private layout is known. */
#ifndef MPILUA_BINDING_ELEMENTS_H
#define MPILUA_BINDING_ELEMENTS_H

#include <lua.h>

/* Goes after array_open and codec_open. */
void elements_open(lua_State *L);

#endif
