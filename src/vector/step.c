#include "vector/step.h"

#include <math.h>
#include <stdbool.h>

#include "base/division.h"
#include "base/simd.h"

typedef uint64_t SIMD_UNALIGNED Bits;
typedef int64_t SIMD_UNALIGNED Integer;
typedef double SIMD_UNALIGNED Float;

static inline uint64_t truth(bool condition) {
  return condition ? UINT64_MAX : 0;
}

static inline double float_of_bits(uint64_t bits) {
  return (FloatBits){.bits = bits}.number;
}

/* AVX2 cannot convert 64-bit integers. Each half becomes a float exactly by being set into the
 * mantissa of a power of two, and adding the halves rounds once, as a conversion does. */
static inline double high_half(uint64_t integer) {
  return float_of_bits((integer >> 32) ^ 0x4530000080000000U) - (0x1p84 + 0x1p63);
}

static inline double low_half(uint64_t integer) {
  return float_of_bits((integer & UINT32_MAX) | 0x4330000000000000U) - 0x1p52;
}

/* What rounding took from the integer is too little to outweigh a difference of two floats. */
static inline double mixed_difference(uint64_t integer, double number) {
  double rounded = high_half(integer) + low_half(integer);
  double lost = low_half(integer) - (rounded - high_half(integer));
  return (rounded - number) + lost;
}

static inline int64_t to_integer(double number) {
  return fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN;
}

/* The processor traps on a divisor of 0, and on the lowest integer over -1. */
static inline int64_t integer_fmod(int64_t left, int64_t right) {
  return right == 0 || right == -1 ? 0 : left % right;
}

static inline uint64_t shift(uint64_t bits, uint64_t count) {
  uint64_t opposite = 0 - count;
  return ((bits << (count & 63)) & truth(count < 64)) |
         ((bits >> (opposite & 63)) & truth(opposite < 64));
}

/* A group of lanes is as long as a cache line. */
#define EACH(Type, expression)                                                                     \
  for (size_t group = 0; group < groups; group++) {                                                \
    simd_prefetch(ahead, group *CACHE_LINE);                                                       \
    _Pragma("GCC unroll 2") SIMD_INDEPENDENT for (size_t lane = 0; lane < STEP_WIDTH; lane++) {    \
      size_t i = group * STEP_WIDTH + lane;                                                        \
      ((Type *)out)[i] = expression;                                                               \
    }                                                                                              \
  }                                                                                                \
  break

SIMD_CLONED static void run_on_bits(StepKind kind, void *out, const Bits *a, const Bits *b,
                                    const Bits *c, size_t groups, const void *ahead) {
  const Integer *m = (const Integer *)a;
  const Integer *n = (const Integer *)b;
  switch (kind) {
  case STEP_AND: EACH(Bits, a[i] & b[i]);
  case STEP_OR: EACH(Bits, a[i] | b[i]);
  case STEP_XOR: EACH(Bits, a[i] ^ b[i]);
  case STEP_SELECT: EACH(Bits, (a[i] & b[i]) | (~a[i] & c[i]));
  case STEP_INTEGER_ADD: EACH(Bits, a[i] + b[i]);
  case STEP_INTEGER_SUBTRACT: EACH(Bits, a[i] - b[i]);
  case STEP_INTEGER_MULTIPLY: EACH(Bits, a[i] * b[i]);
  case STEP_INTEGER_FMOD: EACH(Integer, integer_fmod(m[i], n[i]));
  case STEP_INTEGER_SHIFT: EACH(Bits, shift(a[i], b[i]));
  case STEP_INTEGER_EQUAL: EACH(Bits, truth(a[i] == b[i]));
  case STEP_INTEGER_LESS: EACH(Bits, truth(m[i] < n[i]));
  case STEP_TO_FLOAT: EACH(Float, high_half(a[i]) + low_half(a[i]));
  case STEP_TO_INTEGER: EACH(Integer, to_integer(((const Float *)a)[i]));
  default: EACH(Float, mixed_difference(a[i], ((const Float *)b)[i]));
  }
}

SIMD_CLONED static void run_on_floats(StepKind kind, void *out, const Float *x, const Float *y,
                                      const Float *z, size_t groups, const void *ahead) {
  switch (kind) {
  case STEP_ADD: EACH(Float, x[i] + y[i]);
  case STEP_SUBTRACT: EACH(Float, x[i] - y[i]);
  case STEP_MULTIPLY: EACH(Float, x[i] * y[i]);
  case STEP_MULTIPLY_ADD: EACH(Float, x[i] * y[i] + z[i]);
  case STEP_DIVIDE: EACH(Float, x[i] / y[i]);
  case STEP_EQUAL: EACH(Bits, truth(x[i] == y[i]));
  case STEP_LESS: EACH(Bits, truth(x[i] < y[i]));
  case STEP_LESS_EQUAL: EACH(Bits, truth(x[i] <= y[i]));
  case STEP_FLOOR: EACH(Float, floor(x[i]));
  default: EACH(Float, sqrt(x[i]));
  }
}

/* Called one lane at a time: the vector versions of these round differently. */
static double (*const unary_functions[])(double) = {
    [STEP_EXP] = exp,   [STEP_LOG] = log,   [STEP_LOG2] = log2, [STEP_LOG10] = log10,
    [STEP_SIN] = sin,   [STEP_COS] = cos,   [STEP_TAN] = tan,   [STEP_ASIN] = asin,
    [STEP_ACOS] = acos, [STEP_SINH] = sinh, [STEP_COSH] = cosh, [STEP_TANH] = tanh};

static void run_library(StepKind kind, void *out, const Float *x, const Float *y, size_t groups,
                        const void *ahead) {
  switch (kind) {
  case STEP_FMOD: EACH(Float, fmod(x[i], y[i]));
  case STEP_POW: EACH(Float, pow(x[i], y[i]));
  case STEP_ATAN2: EACH(Float, atan2(x[i], y[i]));
  default: EACH(Float, unary_functions[kind](x[i]));
  }
}

static Kernel kernel_of(StepKind kind) {
  switch (kind) {
  case STEP_INTEGER_DIVIDE: return division_floor(DTYPE_INT64, false);
  case STEP_INTEGER_MODULO: return division_modulo(DTYPE_INT64, false);
  case STEP_MODULO: return division_modulo(DTYPE_FLOAT64, false);
  case STEP_POWER: return kernel_power(DTYPE_FLOAT64);
  default: return NULL;
  }
}

void step_run(StepKind kind, void *out, const void *first, const void *second, const void *third,
              size_t groups, const void *ahead) {
  Kernel kernel = kernel_of(kind);
  if (kernel)
    kernel(out, first, second, groups * STEP_WIDTH);
  else if (kind <= STEP_MIXED_DIFFERENCE)
    run_on_bits(kind, out, first, second, third, groups, ahead);
  else if (kind <= STEP_SQRT)
    run_on_floats(kind, out, first, second, third, groups, ahead);
  else
    run_library(kind, out, first, second, groups, ahead);
}
