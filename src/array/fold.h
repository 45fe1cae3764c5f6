/* A built-in operator along an axis. It must have a kernel for the array's dtype. */
#ifndef MPILUA_ARRAY_FOLD_H
#define MPILUA_ARRAY_FOLD_H

#include "array/axis.h"
#include "base/kernel.h"

/* Pushes the reduction: an array without the axis, or an element. No rows give the identity, or for
 * the minimum and maximum an error. */
void fold_push_reduction(lua_State *L, const Axis *axis, Builtin builtin);

/* Pushes the running results, in an array of the same layout. */
void fold_push_scan(lua_State *L, const Axis *axis, Builtin builtin);

/* Reduces at least one element. */
void fold_elements(Builtin builtin, Dtype dtype, void *out, const void *elements, size_t count);

/* Raises unless the array has an order and the axis has rows. `name` is "minimum" or "maximum". */
void fold_check_extreme(lua_State *L, const Axis *axis, bool is_ordered, const char *name);

#endif
