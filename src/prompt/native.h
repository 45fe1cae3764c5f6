/* The C functions that lua/mpilua/prompt builds on; its init.lua describes them. */
#ifndef MPILUA_PROMPT_NATIVE_H
#define MPILUA_PROMPT_NATIVE_H

#include <lua.h>

/* Pushes a table of them. */
void native_open(lua_State *L, void (*drain_output)(void));

#endif
