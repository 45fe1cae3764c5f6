/* Copies a value as sending it would, without making bytes of it. A table is copied whole, cells
 * and nodes as they are, so no key is hashed and no string interned; then its children are replaced
 * by their copies, breadth first. It needs internals.h.
 *
 * Originals are known by their addresses, so no finalizer may run and free one while more are still
 * to be found. Arrays, whose copying gives the collector a turn, therefore come after all tables.
 */
#ifndef MPILUA_CODEC_COPIER_H
#define MPILUA_CODEC_COPIER_H

#include <lua.h>
#include <stdbool.h>

#include "codec/internals.h"

typedef enum { COPY_IS_WHOLE, COPY_HAS_CHILDREN, COPY_WILL_NOT_DO } ShallowCopy;

/* What a table with the same cells and nodes would be. It will not do if a key is an object; if the
 * list has holes, for `#` could differ from a receiver's; or if most of its room is unused. */
ShallowCopy copier_survey(const RawTable *table);

/* Pushes a copy of the value, if that consists of scalars, strings, arrays, and tables that
 * pass the survey and whose metatables, if any, are registered without hooks. For any other it
 * pushes nothing, and returns false. */
bool copier_push(lua_State *L, int index);

#endif
