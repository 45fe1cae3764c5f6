/* Processors divide integers slowly, and one at a time. So integers below 2^48 are divided as
 * doubles, whose rounding error is then too small to carry a quotient across a whole number. */
#include "base/division.h"

#include <math.h>

#include "base/simd.h"

static const FloatBits shift = {FLOAT_SHIFT};

#define AS_DOUBLE(small)                                                                           \
  (sizeof(Element) < 8 ? (double)(Element)(small)                                                  \
                       : (FloatBits){.bits = (small) + shift.bits}.number - shift.number)

/* The floor of a quotient that has been moved by `half`, away from the whole numbers. */
static inline uint64_t floor_of(double moved) {
  return (FloatBits){moved - 0.5 + shift.number}.bits - shift.bits;
}

static inline double half(double divisor) {
  return copysign(0.5, divisor);
}

/* The processor traps on a divisor of 0, and on the lowest integer over -1. */
static inline uint64_t large_quotient(uint64_t a, uint64_t b, bool is_signed) {
  if (!is_signed) return b ? a / b : 0;
  int64_t left = (int64_t)a;
  int64_t right = (int64_t)b;
  if (right == 0 || right == -1) return 0 - a;
  return (uint64_t)(left / right - ((left % right != 0) & ((left ^ right) < 0)));
}

SIMD_CLONED static bool are_small(const void *elements, size_t count, bool is_signed) {
  typedef uint64_t SIMD_UNALIGNED Element;
  uint64_t bias = is_signed ? 1ULL << 48 : 0;
  uint64_t seen = 0;
  for (size_t i = 0; i < count; i++) seen |= ((const Element *)elements)[i] + bias;
  return seen >> (48 + is_signed) == 0;
}

/* `result` is an expression of the operands `a` and `b`, and of `q`, which is set to `quotient`. */
#define EACH(Type, quotient, result)                                                               \
  SIMD_INDEPENDENT for (size_t i = 0; i < count; i++) {                                            \
    uint64_t a = (uint64_t)((const Element *)left)[i];                                             \
    uint64_t b = (uint64_t)((const Element *)right)[i];                                            \
    uint64_t q = (quotient);                                                                       \
    ((Element *)out)[i] = (Type)(result);                                                          \
  }

#define INTEGER_KERNELS(name, Type, is_signed, result)                                             \
  SIMD_CLONED static void name(void *out, const void *left, const void *right, size_t count) {     \
    typedef Type SIMD_UNALIGNED Element;                                                           \
    if (sizeof(Type) < 8 ||                                                                        \
        (are_small(left, count, is_signed) && are_small(right, count, is_signed)))                 \
      EACH(Type, floor_of((AS_DOUBLE(a) + half(AS_DOUBLE(b))) / AS_DOUBLE(b)), result)             \
    else                                                                                           \
      EACH(Type, large_quotient(a, b, is_signed), result)                                          \
  }                                                                                                \
  SIMD_CLONED static void name##_by_one(void *out, const void *left, const void *right,            \
                                        size_t count) {                                            \
    typedef Type SIMD_UNALIGNED Element;                                                           \
    if (count == 0 || (sizeof(Type) == 8 &&                                                        \
                       !(are_small(left, count, is_signed) && are_small(right, 1, is_signed)))) {  \
      name(out, left, right, count);                                                               \
      return;                                                                                      \
    }                                                                                              \
    double reciprocal = 1 / (double)*(const Element *)right;                                       \
    EACH(Type, floor_of((AS_DOUBLE(a) + half(reciprocal)) * reciprocal), ((void)b, result))        \
  }

#define INTEGER_DIVISION(name, Type, dtype)                                                        \
  INTEGER_KERNELS(floor_##name, Type, (dtype) <= DTYPE_INT64, q)                                   \
  INTEGER_KERNELS(modulo_##name, Type, (dtype) <= DTYPE_INT64, (a - q * b))

FOR_INTEGER_DTYPES(INTEGER_DIVISION)

/* As fmod, which takes a step for each bit of the quotient. A fused multiply-add gives the exact
 * remainder at once, but for one divisor if the quotient was rounded up to a whole number. */
static inline double float_remainder(double left, double right) {
  double quotient = fabs(left / right);
  if (!(quotient < 0x1p52) || isinf(right)) return fmod(left, right);
  double remainder = fma(-(double)(int64_t)quotient, fabs(right), fabs(left));
  return copysign(remainder < 0 ? remainder + fabs(right) : remainder, left);
}

static inline double float_modulo(double left, double right) {
  double remainder = float_remainder(left, right);
  const double choices[] = {remainder, remainder + right}; /* a branch would be mispredicted */
  return choices[(remainder != 0) & ((remainder < 0) != (right < 0))];
}

#define FLOAT_DIVISION(name, Type, dtype)                                                          \
  KERNEL(floor_##name, Type, (Type)floor((double)a / b))                                           \
  KERNEL(modulo_##name, Type, (Type)float_modulo(a, b))

FOR_FLOAT_DTYPES(FLOAT_DIVISION)

#define INTEGER_ENTRY(name, Type, dtype)                                                           \
  [dtype] = {{floor_##name, floor_##name##_by_one}, {modulo_##name, modulo_##name##_by_one}},
#define FLOAT_ENTRY(name, Type, dtype)                                                             \
  [dtype] = {{floor_##name, floor_##name}, {modulo_##name, modulo_##name}},

static const struct {
  Kernel floor[2], modulo[2];
} kernels[DTYPE_COUNT] = {FOR_INTEGER_DTYPES(INTEGER_ENTRY) FOR_FLOAT_DTYPES(FLOAT_ENTRY)};

Kernel division_floor(Dtype dtype, bool one_divisor) {
  return kernels[dtype].floor[one_divisor];
}

Kernel division_modulo(Dtype dtype, bool one_divisor) {
  return kernels[dtype].modulo[one_divisor];
}
