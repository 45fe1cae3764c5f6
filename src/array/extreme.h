/* The least or greatest of many elements, several times as fast as by the kernels of the built-ins,
 * which spend most of their time on NaN and on the sign of zero. */
#ifndef MPILUA_ARRAY_EXTREME_H
#define MPILUA_ARRAY_EXTREME_H

#include "base/kernel.h"

/* False, with nothing set, if there are few elements, or if the answer is a NaN or a float zero. */
typedef bool (*Extreme)(void *out, const void *elements, size_t count);

/* NULL unless the built-in is the minimum or the maximum, of integers or floats. */
Extreme extreme_for(Builtin builtin, Dtype dtype);

#endif
