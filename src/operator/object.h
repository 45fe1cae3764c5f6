/* A built-in or an elementwise operator as Lua sees it: a userdata that holds its Operator. */
#ifndef MPILUA_OPERATOR_OBJECT_H
#define MPILUA_OPERATOR_OBJECT_H

#include "operator/kind.h"

/* Neither raises nor allocates. */
const Operator *object_test(lua_State *L, int index); /* NULL for any other value */
bool object_is_callable(lua_State *L, int index);

/* Adds the built-ins and elementwise to the table on top of the stack. */
void object_open(lua_State *L);

#endif
