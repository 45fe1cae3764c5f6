/* The options tables of the codec's Lua functions. */
#ifndef MPILUA_CODEC_OPTIONS_H
#define MPILUA_CODEC_OPTIONS_H

#include <lua.h>

/* Raises unless the argument is a table whose keys are all in `known`, which ends with NULL. */
void options_check(lua_State *L, int argument, const char *const known[]);

#endif
