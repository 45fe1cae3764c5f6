/* The built-in reductions, as vectorized loops over elements. */
#ifndef MPILUA_BASE_KERNEL_H
#define MPILUA_BASE_KERNEL_H

#include <stdint.h>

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

/* The running results of `count` aligned elements, at least one, that lie `stride` elements apart.
 */
typedef void (*ScanKernel)(void *out, const void *in, size_t count, size_t stride);

/* target[indices[i] - 1] op= values[i * step], in order, on aligned elements. */
typedef void (*ScatterKernel)(void *target, const int64_t *indices, const void *values, size_t step,
                              size_t count);

/* NULL where the operator has no meaning for the dtype. */
Kernel kernel_for(Builtin builtin, Dtype dtype);
ScanKernel kernel_scan(Builtin builtin, Dtype dtype);
ScatterKernel kernel_scatter(Builtin builtin, Dtype dtype);

/* Sets the element that leaves any other as it is, for an operator that has a kernel. */
void kernel_identity(Builtin builtin, Dtype dtype, void *element);

/* The rest of arithmetic. NULL for bool, and the last two are NULL for integers as well. */
Kernel kernel_difference(Dtype dtype);
Kernel kernel_quotient(Dtype dtype);
Kernel kernel_power(Dtype dtype);

#endif
