/* Elements from one dtype to another, by value. */
#ifndef MPILUA_BASE_CAST_H
#define MPILUA_BASE_CAST_H

#include "base/dtype.h"

/* Floats round, bools are 0 and 1, and whatever is not zero is true. Stops before an element that
 * would lose its fraction, its high bits or its imaginary part, and returns how many it has done.
 * The rest of `out` then holds anything. The two ranges are aligned and do not overlap. */
size_t cast_elements(Dtype to, void *out, Dtype from, const void *in, size_t count);

/* For a cast that cannot stop short. Returns `in` if it has the dtype already, and else `room`. */
const void *cast_if_needed(Dtype to, void *room, Dtype from, const void *in, size_t count);

/* Reverses the bytes of every number in the elements, which need not be aligned. */
void cast_swap_bytes(Dtype dtype, void *elements, size_t bytes);

/* The dtype of 64-bit numbers that holds every value of this one. */
Dtype cast_widest(Dtype dtype);

#endif
