/* Each operator is one expression, from which macros make its loops for every dtype. */
#include "base/kernel.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#include "base/cast.h"
#include "base/simd.h"

typedef struct {
  float re, im;
} Complex64;

typedef struct {
  double re, im;
} Complex128;

typedef struct {
  Kernel combine;
  ScanKernel scan;
  ScatterKernel scatter;
} Loops;

/* `result` is an expression of the operands `a` and `b`. */
#define OPERATOR(name, Type, result)                                                               \
  KERNEL(name##_combine, Type, result)                                                             \
  static void name##_scan(void *out, const void *in, size_t count, size_t stride) {                \
    Type a = *(Type *)out = *(const Type *)in;                                                     \
    for (size_t i = 1; i < count; i++) {                                                           \
      Type b = ((const Type *)in)[i * stride];                                                     \
      ((Type *)out)[i * stride] = a = (result);                                                    \
    }                                                                                              \
  }                                                                                                \
  static void name##_scatter(void *target, const int64_t *indices, const void *values,             \
                             size_t step, size_t count) {                                          \
    SIMD_UNROLLED for (size_t i = 0; i < count; i++) {                                             \
      simd_prefetch((const Type *)values + i * step, STREAM_AHEAD);                                \
      Type a = ((Type *)target)[indices[i] - 1];                                                   \
      Type b = ((const Type *)values)[i * step];                                                   \
      ((Type *)target)[indices[i] - 1] = (result);                                                 \
    }                                                                                              \
  }                                                                                                \
  static const Loops name = {name##_combine, name##_scan, name##_scatter};

/* Wrapping arithmetic is the same for signed and unsigned types; only order tells them apart. The
 * factor 1U keeps a product of narrow types from being promoted to an int, which could overflow. */
#define INTEGER_KERNELS(bits)                                                                      \
  OPERATOR(sum_##bits, uint##bits##_t, a + b)                                                      \
  KERNEL(difference_##bits, uint##bits##_t, a - b)                                                 \
  OPERATOR(product_##bits, uint##bits##_t, 1U * a * b)                                             \
  OPERATOR(land_##bits, uint##bits##_t, (a != 0) & (b != 0))                                       \
  OPERATOR(lor_##bits, uint##bits##_t, (a | b) != 0)                                               \
  OPERATOR(lxor_##bits, uint##bits##_t, (a != 0) ^ (b != 0))                                       \
  OPERATOR(band_##bits, uint##bits##_t, (a & b))                                                   \
  OPERATOR(bor_##bits, uint##bits##_t, a | b)                                                      \
  OPERATOR(bxor_##bits, uint##bits##_t, a ^ b)                                                     \
  OPERATOR(min_int##bits, int##bits##_t, b < a ? b : a)                                            \
  OPERATOR(max_int##bits, int##bits##_t, b > a ? b : a)                                            \
  OPERATOR(min_uint##bits, uint##bits##_t, b < a ? b : a)                                          \
  OPERATOR(max_uint##bits, uint##bits##_t, b > a ? b : a)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)

/* Each choice is one instruction, and they differ only if the operands are zeros or not ordered.
 * Joining their bits settles the sign of a zero. The first NaN wins over anything. */
#define FLOAT_EXTREME(name, Type, Bits, order, join)                                               \
  static inline Type name(Type a, Type b) {                                                        \
    union {                                                                                        \
      Type number;                                                                                 \
      Bits bits;                                                                                   \
    } one = {b order a ? b : a}, other = {a order b ? a : b};                                      \
    one.bits = one.bits join other.bits;                                                           \
    Type unless_a = isnan(b) ? b : one.number;                                                     \
    return isnan(a) ? a : unless_a;                                                                \
  }

#define FLOAT_KERNELS(name, Type, Bits)                                                            \
  FLOAT_EXTREME(lesser_##name, Type, Bits, <, |)                                                   \
  FLOAT_EXTREME(greater_##name, Type, Bits, >, &)                                                  \
  OPERATOR(sum_##name, Type, a + b)                                                                \
  KERNEL(difference_##name, Type, a - b)                                                           \
  OPERATOR(product_##name, Type, (a * b))                                                          \
  KERNEL(quotient_##name, Type, a / b)                                                             \
  KERNEL(power_##name, Type, b == 2 ? a * a : (Type)pow((double)a, (double)b))                     \
  OPERATOR(min_##name, Type, lesser_##name(a, b))                                                  \
  OPERATOR(max_##name, Type, greater_##name(a, b))

FLOAT_KERNELS(float32, float, uint32_t)
FLOAT_KERNELS(float64, double, uint64_t)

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

#define PRODUCT(Type, a, b)                                                                        \
  ((Type){(a).re * (b).re - (a).im * (b).im, (a).re * (b).im + (a).im * (b).re})

/* Small whole exponents go by repeated squaring, which is exact where a logarithm is not. */
static Complex128 raise_to(Complex128 base, Complex128 exponent) {
  enum { LARGEST_SQUARED = 100 };
  if (exponent.im != 0 || !(fabs(exponent.re) <= LARGEST_SQUARED) ||
      exponent.re != floor(exponent.re)) {
    union {
      Complex128 parts;
      double complex number;
    } x = {base}, y = {exponent};
    x.number = cpow(x.number, y.number);
    return x.parts;
  }
  const Complex128 one = {1, 0};
  Complex128 result = one;
  for (int bits = (int)fabs(exponent.re); bits; bits >>= 1) {
    if (bits & 1) result = PRODUCT(Complex128, result, base);
    base = PRODUCT(Complex128, base, base);
  }
  return exponent.re < 0 ? divide(one, result) : result;
}

static Complex64 in_double(Complex128 (*f)(Complex128, Complex128), Complex64 a, Complex64 b) {
  Complex128 result = f((Complex128){a.re, a.im}, (Complex128){b.re, b.im});
  return (Complex64){(float)result.re, (float)result.im};
}

#define COMPLEX_KERNELS(name, Type, quotient, power)                                               \
  OPERATOR(sum_##name, Type, ((Type){a.re + b.re, a.im + b.im}))                                   \
  KERNEL(difference_##name, Type, ((Type){a.re - b.re, a.im - b.im}))                              \
  OPERATOR(product_##name, Type, PRODUCT(Type, a, b))                                              \
  KERNEL(quotient_##name, Type, quotient)                                                          \
  KERNEL(power_##name, Type, power)

COMPLEX_KERNELS(complex64, Complex64, in_double(divide, a, b), in_double(raise_to, a, b))
COMPLEX_KERNELS(complex128, Complex128, divide(a, b), raise_to(a, b))

/* Parts of a row of kernels, which is indexed by dtype. */
#define BY_WIDTH(name) name##8, name##16, name##32, name##64
#define INTEGERS(name) BY_WIDTH(name##_), BY_WIDTH(name##_)
#define ORDERED_INTEGERS(name) BY_WIDTH(name##_int), BY_WIDTH(name##_uint)
#define FLOATS(name) [DTYPE_FLOAT32] = name##_float32, name##_float64
#define COMPLEXES(name) [DTYPE_COMPLEX64] = name##_complex64, name##_complex128

static const Loops *loops_for(Builtin builtin, Dtype dtype) {
  static const Loops none;
  static const Loops *const loops[BUILTIN_COUNT][DTYPE_COUNT] = {
      [BUILTIN_SUM] = {INTEGERS(&sum), FLOATS(&sum), COMPLEXES(&sum)},
      [BUILTIN_PROD] = {INTEGERS(&product), FLOATS(&product), COMPLEXES(&product)},
      [BUILTIN_MIN] = {ORDERED_INTEGERS(&min), FLOATS(&min)},
      [BUILTIN_MAX] = {ORDERED_INTEGERS(&max), FLOATS(&max)},
      [BUILTIN_LAND] = {INTEGERS(&land), [DTYPE_BOOL] = &land_8},
      [BUILTIN_LOR] = {INTEGERS(&lor), [DTYPE_BOOL] = &lor_8},
      [BUILTIN_LXOR] = {INTEGERS(&lxor), [DTYPE_BOOL] = &lxor_8},
      [BUILTIN_BAND] = {INTEGERS(&band)},
      [BUILTIN_BOR] = {INTEGERS(&bor)},
      [BUILTIN_BXOR] = {INTEGERS(&bxor)},
  };
  return builtin < BUILTIN_COUNT && loops[builtin][dtype] ? loops[builtin][dtype] : &none;
}

Kernel kernel_for(Builtin builtin, Dtype dtype) {
  return loops_for(builtin, dtype)->combine;
}

ScanKernel kernel_scan(Builtin builtin, Dtype dtype) {
  return loops_for(builtin, dtype)->scan;
}

ScatterKernel kernel_scatter(Builtin builtin, Dtype dtype) {
  return loops_for(builtin, dtype)->scatter;
}

void kernel_identity(Builtin builtin, Dtype dtype, void *element) {
  bool is_extreme = builtin == BUILTIN_MIN || builtin == BUILTIN_MAX;
  if (builtin == BUILTIN_BAND) {
    memset(element, UINT8_MAX, dtype_size(dtype));
  } else if (is_extreme && dtype_is_integer(dtype)) {
    IntegerRange range = dtype_range(dtype);
    if (builtin == BUILTIN_MIN)
      cast_elements(dtype, element, DTYPE_UINT64, &range.highest, 1);
    else
      cast_elements(dtype, element, DTYPE_INT64, &range.lowest, 1);
  } else {
    static const double identities[BUILTIN_COUNT] = {[BUILTIN_PROD] = 1,
                                                     [BUILTIN_LAND] = 1,
                                                     [BUILTIN_MIN] = INFINITY,
                                                     [BUILTIN_MAX] = -INFINITY};
    cast_elements(dtype, element, DTYPE_FLOAT64, &identities[builtin], 1);
  }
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

Kernel kernel_power(Dtype dtype) {
  static const Kernel kernels[DTYPE_COUNT] = {FLOATS(power), COMPLEXES(power)};
  return kernels[dtype];
}
