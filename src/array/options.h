/* The options tables of functions that involve no other rank. */
#ifndef MPILUA_ARRAY_OPTIONS_H
#define MPILUA_ARRAY_OPTIONS_H

#include <lua.h>

/* Raises unless the argument is a table whose keys are all in `known`, which ends with NULL. */
void options_check(lua_State *L, int argument, const char *const known[]);

#endif
