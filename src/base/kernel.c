#include "base/kernel.h"

#include <math.h>

#include "base/simd.h"

typedef struct {
  float re, im;
} Complex64;

typedef struct {
  double re, im;
} Complex128;

/* `result` is an expression of the operands `a` and `b`. */
#define KERNEL(name, Type, result)                                                                 \
  SIMD_CLONED static void name(void *out, const void *left, const void *right, size_t count) {     \
    typedef Type SIMD_UNALIGNED Element;                                                           \
    SIMD_INDEPENDENT                                                                               \
    for (size_t i = 0; i < count; i++) {                                                           \
      Type a = ((const Element *)left)[i];                                                         \
      Type b = ((const Element *)right)[i];                                                        \
      ((Element *)out)[i] = (result);                                                              \
    }                                                                                              \
  }

/* Wrapping arithmetic is the same for signed and unsigned types; only order tells them apart. The
 * factor 1U keeps a product of narrow types from being promoted to an int, which could overflow. */
#define INTEGER_KERNELS(bits)                                                                      \
  KERNEL(sum_##bits, uint##bits##_t, a + b)                                                        \
  KERNEL(difference_##bits, uint##bits##_t, a - b)                                                 \
  KERNEL(product_##bits, uint##bits##_t, 1U * a * b)                                               \
  KERNEL(land_##bits, uint##bits##_t, (a != 0) & (b != 0))                                         \
  KERNEL(lor_##bits, uint##bits##_t, (a | b) != 0)                                                 \
  KERNEL(lxor_##bits, uint##bits##_t, (a != 0) ^ (b != 0))                                         \
  KERNEL(band_##bits, uint##bits##_t, (a & b))                                                     \
  KERNEL(bor_##bits, uint##bits##_t, a | b)                                                        \
  KERNEL(bxor_##bits, uint##bits##_t, a ^ b)                                                       \
  KERNEL(min_int##bits, int##bits##_t, b < a ? b : a)                                              \
  KERNEL(max_int##bits, int##bits##_t, b > a ? b : a)                                              \
  KERNEL(min_uint##bits, uint##bits##_t, b < a ? b : a)                                            \
  KERNEL(max_uint##bits, uint##bits##_t, b > a ? b : a)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)

/* Whether `b` is taken over `a`: never over a NaN, always if it is one, and between zeros by sign.
 * The operators do not short-circuit, since a branch would stop vectorization. */
#define BEATS(order, sign)                                                                         \
  ((a == a) & ((b != b) | (b order a) | ((b == a) & (sign(1, b) order sign(1, a)))))

#define FLOAT_KERNELS(name, Type, sign)                                                            \
  KERNEL(sum_##name, Type, a + b)                                                                  \
  KERNEL(difference_##name, Type, a - b)                                                           \
  KERNEL(product_##name, Type, (a * b))                                                            \
  KERNEL(quotient_##name, Type, a / b)                                                             \
  KERNEL(min_##name, Type, BEATS(<, sign) ? b : a)                                                 \
  KERNEL(max_##name, Type, BEATS(>, sign) ? b : a)

FLOAT_KERNELS(float32, float, copysignf)
FLOAT_KERNELS(float64, double, copysign)

/* Smith's method: scaling by the divisor's larger part keeps its square from overflowing. */
static Complex128 divide(Complex128 a, Complex128 b) {
  if (b.im == 0) return (Complex128){a.re / b.re, a.im / b.re};
  if (fabs(b.re) < fabs(b.im)) {
    a = (Complex128){a.im, -a.re};
    b = (Complex128){b.im, -b.re};
  }
  double ratio = b.im / b.re;
  double scale = b.re + b.im * ratio;
  return (Complex128){(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}

static Complex64 divide_narrow(Complex64 a, Complex64 b) {
  Complex128 quotient = divide((Complex128){a.re, a.im}, (Complex128){b.re, b.im});
  return (Complex64){(float)quotient.re, (float)quotient.im};
}

#define COMPLEX_KERNELS(name, Type, quotient)                                                      \
  KERNEL(sum_##name, Type, ((Type){a.re + b.re, a.im + b.im}))                                     \
  KERNEL(difference_##name, Type, ((Type){a.re - b.re, a.im - b.im}))                              \
  KERNEL(product_##name, Type, ((Type){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}))     \
  KERNEL(quotient_##name, Type, quotient(a, b))

COMPLEX_KERNELS(complex64, Complex64, divide_narrow)
COMPLEX_KERNELS(complex128, Complex128, divide)

/* Parts of a row of kernels, which is indexed by dtype. */
#define BY_WIDTH(name) name##8, name##16, name##32, name##64
#define INTEGERS(name) BY_WIDTH(name##_), BY_WIDTH(name##_)
#define ORDERED_INTEGERS(name) BY_WIDTH(name##_int), BY_WIDTH(name##_uint)
#define FLOATS(name) [DTYPE_FLOAT32] = name##_float32, name##_float64
#define COMPLEXES(name) [DTYPE_COMPLEX64] = name##_complex64, name##_complex128

Kernel kernel_for(Builtin builtin, Dtype dtype) {
  static const Kernel kernels[BUILTIN_COUNT][DTYPE_COUNT] = {
      [BUILTIN_SUM] = {INTEGERS(sum), FLOATS(sum), COMPLEXES(sum)},
      [BUILTIN_PROD] = {INTEGERS(product), FLOATS(product), COMPLEXES(product)},
      [BUILTIN_MIN] = {ORDERED_INTEGERS(min), FLOATS(min)},
      [BUILTIN_MAX] = {ORDERED_INTEGERS(max), FLOATS(max)},
      [BUILTIN_LAND] = {INTEGERS(land), [DTYPE_BOOL] = land_8},
      [BUILTIN_LOR] = {INTEGERS(lor), [DTYPE_BOOL] = lor_8},
      [BUILTIN_LXOR] = {INTEGERS(lxor), [DTYPE_BOOL] = lxor_8},
      [BUILTIN_BAND] = {INTEGERS(band)},
      [BUILTIN_BOR] = {INTEGERS(bor)},
      [BUILTIN_BXOR] = {INTEGERS(bxor)},
  };
  return builtin < BUILTIN_COUNT ? kernels[builtin][dtype] : NULL;
}

Kernel kernel_difference(Dtype dtype) {
  static const Kernel kernels[DTYPE_COUNT] = {INTEGERS(difference), FLOATS(difference),
                                              COMPLEXES(difference)};
  return kernels[dtype];
}

Kernel kernel_quotient(Dtype dtype) {
  static const Kernel kernels[DTYPE_COUNT] = {FLOATS(quotient), COMPLEXES(quotient)};
  return kernels[dtype];
}
