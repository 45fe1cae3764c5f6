/* Reading text files by shares, and finding files. */
#ifndef MPILUA_TEXT_TEXT_H
#define MPILUA_TEXT_TEXT_H

#include <lua.h>

/* Adds its functions to the table on top of the stack, the private ones under `internal`. */
void text_open(lua_State *L);

#endif
