/* The built-in reductions, as vectorized loops over elements. */
#ifndef MPILUA_BASE_KERNEL_H
#define MPILUA_BASE_KERNEL_H

#include "base/dtype.h"

typedef enum {
  BUILTIN_SUM,
  BUILTIN_PROD,
  BUILTIN_MIN,
  BUILTIN_MAX,
  BUILTIN_LAND,
  BUILTIN_LOR,
  BUILTIN_LXOR,
  BUILTIN_BAND,
  BUILTIN_BOR,
  BUILTIN_BXOR,
  BUILTIN_MINLOC,
  BUILTIN_MAXLOC,
  BUILTIN_COUNT
} Builtin;

/* out[i] = left[i] op right[i]. `out` may be exactly `left` or `right`, and overlaps them in no
 * other way. None of the three needs to be aligned. */
typedef void (*Kernel)(void *out, const void *left, const void *right, size_t count);

/* NULL where the operator has no meaning for the dtype. */
Kernel kernel_for(Builtin builtin, Dtype dtype);

/* The rest of arithmetic. NULL for bool, and the quotient is NULL for integers as well. */
Kernel kernel_difference(Dtype dtype);
Kernel kernel_quotient(Dtype dtype);

#endif
