/* A built-in on one number or boolean from each rank, the commonest reduction. It is combined by
 * the kernels of arrays, with no Lua and no memory of its own. If another rank turns out to have a
 * value of another type, reduction_value.h takes over. */
#ifndef MPILUA_BINDING_COLL_REDUCTION_SCALAR_H
#define MPILUA_BINDING_COLL_REDUCTION_SCALAR_H

#include "binding/coll/reduction.h"

/* False, having done nothing, unless the operator and the value are of that kind. Never raises.
 * The slots lie above `base`. reduction_value_run runs it. */
bool reduction_scalar_prepare(lua_State *L, int base, Reduction *reduction);

#endif
