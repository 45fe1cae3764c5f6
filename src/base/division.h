/* Lua's `//` and `%`, which round the quotient down, as kernels. */
#ifndef MPILUA_BASE_DIVISION_H
#define MPILUA_BASE_DIVISION_H

#include "base/kernel.h"

/* NULL for complex dtypes and bool. With `one_divisor`, the caller promises that all elements on
 * the right are equal. An integer divisor of 0 gives any value, and does not trap. */
Kernel division_floor(Dtype dtype, bool one_divisor);
Kernel division_modulo(Dtype dtype, bool one_divisor);

#endif
