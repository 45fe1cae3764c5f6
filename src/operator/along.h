/* An operator along an axis of one array, as the collectives apply it along the ranks. */
#ifndef MPILUA_OPERATOR_ALONG_H
#define MPILUA_OPERATOR_ALONG_H

#include <lua.h>

/* Gives arrays the methods `reduce` and `scan`. */
void along_open(lua_State *L);

#endif
