/* Finding and undoing the sharing of tables and arrays, so that they can be changed in place. Both
 * work from a queue, and so take any depth and any cycle. */
#ifndef MPILUA_OPERATOR_SHARING_H
#define MPILUA_OPERATOR_SHARING_H

#include <lua.h>

/* Pushes a table that maps to true what the table at `index` holds more than once, at any depth. */
void sharing_push_repeats(lua_State *L, int index);

/* Pushes a new table with the same keys, values and metatable. */
void sharing_push_shallow_copy(lua_State *L, int index);

/* Pushes the value with each table and array in it replaced by a new one. Unlike a value that is
 * sent, it keeps its very metatables, functions and userdata. */
void sharing_push_deep_copy(lua_State *L, int index);

#endif
