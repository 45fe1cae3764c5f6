/* Copies a value as sending it would, without making bytes of it. A table is copied whole, cells
 * and nodes as they are, so no key is hashed and no string interned; then its children are replaced
 * by their copies, breadth first. It needs internals.h. */
#ifndef MPILUA_CODEC_COPIER_H
#define MPILUA_CODEC_COPIER_H

#include <lua.h>
#include <stdbool.h>

/* Pushes a copy of the value, if that consists of scalars, strings, arrays, and tables whose keys
 * are scalars or strings and whose metatables, if any, are registered without hooks. For any other
 * it pushes nothing, and returns false. */
bool copier_push(lua_State *L, int index);

#endif
