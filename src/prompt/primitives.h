/* The C functions that lua/mpilua/prompt builds on; its init.lua describes them. */
#ifndef MPILUA_PROMPT_PRIMITIVES_H
#define MPILUA_PROMPT_PRIMITIVES_H

#include <lua.h>

/* Pushes a table of them. */
void primitives_open(lua_State *L);

#endif
