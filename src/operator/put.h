/* Storing rows of an array by index, or combining them with what is there. */
#ifndef MPILUA_OPERATOR_PUT_H
#define MPILUA_OPERATOR_PUT_H

#include <lua.h>

/* Gives arrays the method `put`, and adds `identity` to the table on top of the stack. */
void put_open(lua_State *L);

#endif
