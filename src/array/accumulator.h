/* Sums without rounding: a fixed-point number wide enough for any sum of doubles, after R. M.
 * Neal's small and large superaccumulators. A zeroed Accumulator is 0. */
#ifndef MPILUA_ARRAY_ACCUMULATOR_H
#define MPILUA_ARRAY_ACCUMULATOR_H

#include <stdint.h>

#include "base/dtype.h"

/* Digit i is worth 2^(32 i - 1074). They span the 2,098 bits of doubles, and 64 more for carries.
 * The words after them mark the terms that are not finite. */
enum {
  ACCUMULATOR_DIGITS = 68,
  ACCUMULATOR_NAN = ACCUMULATOR_DIGITS,
  ACCUMULATOR_PLUS_INFINITY,
  ACCUMULATOR_MINUS_INFINITY,
  ACCUMULATOR_WORDS
};

typedef struct {
  int64_t words[ACCUMULATOR_WORDS];
  int32_t additions; /* since carries were last passed on */
} Accumulator;

void accumulator_add_float(Accumulator *sum, double term);
void accumulator_add_integer(Accumulator *sum, int64_t term);
/* For an integer or float dtype. */
void accumulator_add_elements(Accumulator *sum, Dtype dtype, const void *elements, size_t count);

/* Brings the digits below 2^32. The words of up to 2^31 - 1 accumulators can then be added one by
 * one, as plain integers, to give the words of their sum. */
void accumulator_carry(Accumulator *sum);

/* The nearest double, ties to even. An exact zero is +0.0. */
double accumulator_round(const Accumulator *sum);

#endif
