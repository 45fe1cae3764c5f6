/* A run of elements is checked, if any could fail to fit, and then converted while it is in the
 * cache. Complex elements are taken apart into real ones, and a bool is a uint8. */
#include "base/cast.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"

enum { RUN = 512 };

#define EACH(To, value)                                                                            \
  SIMD_INDEPENDENT for (size_t i = 0; i < count; i++)((To *)out)[i] = (To)(value);                 \
  break

/* For elements that are known to fit. */
#define CONVERT(name, From, dtype)                                                                 \
  SIMD_CLONED static void convert_##name(Dtype to, void *out, const void *elements,                \
                                         size_t count) {                                           \
    const From *in = elements;                                                                     \
    switch (to) {                                                                                  \
    case DTYPE_INT8:                                                                               \
    case DTYPE_UINT8: EACH(uint8_t, (int32_t)in[i]);                                               \
    case DTYPE_INT16:                                                                              \
    case DTYPE_UINT16: EACH(uint16_t, (int32_t)in[i]);                                             \
    case DTYPE_INT32: EACH(int32_t, in[i]);                                                        \
    case DTYPE_UINT32: EACH(uint32_t, in[i]);                                                      \
    case DTYPE_INT64: EACH(int64_t, in[i]);                                                        \
    case DTYPE_UINT64: EACH(uint64_t, in[i]);                                                      \
    case DTYPE_FLOAT32: EACH(float, in[i]);                                                        \
    case DTYPE_FLOAT64: EACH(double, in[i]);                                                       \
    default: EACH(uint8_t, in[i] != 0);                                                            \
    }                                                                                              \
  }

/* Returns how many elements `x` there are before one for which `fits` is false. The first loop
 * has no branch, and so is vectorized. */
#define RETURN_FITTING(Type, Flags, fits)                                                          \
  Flags misfits = 0;                                                                               \
  for (size_t i = 0; i < count; i++) {                                                             \
    Type x = ((const Type *)in)[i];                                                                \
    misfits |= (Flags) - !(fits);                                                                  \
  }                                                                                                \
  for (size_t i = 0; misfits; i++) {                                                               \
    Type x = ((const Type *)in)[i];                                                                \
    if (!(fits)) return i;                                                                         \
  }                                                                                                \
  return count

#define FITTING_INTEGERS(name, Type, dtype)                                                        \
  SIMD_CLONED static size_t fitting_##name(IntegerRange to, const void *in, size_t count) {        \
    IntegerRange own = dtype_range(dtype);                                                         \
    if (to.lowest <= own.lowest && to.highest >= own.highest) return count;                        \
    Type lowest = (Type)(to.lowest > own.lowest ? to.lowest : own.lowest);                         \
    Type highest = (Type)(to.highest < own.highest ? to.highest : own.highest);                    \
    RETURN_FITTING(Type, Type, (x >= lowest) & (x <= highest));                                    \
  }

/* All floats from `whole` up are whole, so adding it to a smaller one rounds that. */
#define FITTING_FLOATS(name, Type, Flags, magnitude, whole)                                        \
  SIMD_CLONED static size_t fitting_##name(IntegerRange to, const void *in, size_t count) {        \
    Type lowest = (Type)to.lowest;                                                                 \
    Type beyond = 2 * (Type)((to.highest >> 1) + 1);                                               \
    RETURN_FITTING(                                                                                \
        Type, Flags,                                                                               \
        (x >= lowest) & (x < beyond) &                                                             \
            ((magnitude(x) >= (whole)) | (magnitude(x) + (whole) - (whole) == magnitude(x))));     \
  }

FOR_REAL_DTYPES(CONVERT)
FOR_INTEGER_DTYPES(FITTING_INTEGERS)
FITTING_FLOATS(float32, float, int32_t, fabsf, 0x1p23F)
FITTING_FLOATS(float64, double, int64_t, fabs, 0x1p52)

#define ENTRY(name, Type, dtype) [dtype] = {fitting_##name, convert_##name},

static const struct {
  size_t (*fitting)(IntegerRange to, const void *in, size_t count);
  void (*convert)(Dtype to, void *out, const void *in, size_t count);
} sources[DTYPE_COUNT] = {[DTYPE_BOOL] = {fitting_uint8, convert_uint8}, FOR_REAL_DTYPES(ENTRY)};

#define NARROW_EACH(To, word, flaws)                                                               \
  SIMD_INDEPENDENT for (size_t i = 0; i < count; i++) {                                            \
    uint64_t value = (word);                                                                       \
    ((To *)out)[i] = (To)value;                                                                    \
    seen |= (value + bias) | (flaws);                                                              \
  }                                                                                                \
  break

#define NARROW(word, flaws)                                                                        \
  switch (dtype_size(to)) {                                                                        \
  case 1: NARROW_EACH(uint8_t, word, flaws);                                                       \
  case 2: NARROW_EACH(uint16_t, word, flaws);                                                      \
  case 4: NARROW_EACH(uint32_t, word, flaws);                                                      \
  default: NARROW_EACH(uint64_t, word, flaws);                                                     \
  }

/* int64 or float64 to integers, converted and checked in one pass. False unless all fit and are
 * below 2^51, where a double can be rounded by FLOAT_SHIFT. */
SIMD_CLONED static bool narrow_if_small(Dtype to, void *out, Dtype from, const void *in,
                                        size_t count) {
  IntegerRange range = dtype_range(to);
  uint64_t highest = range.highest & ((1ULL << 51) - 1);
  uint64_t bias = range.lowest < 0 ? highest + 1 : 0; /* moves the range to start at 0 */
  uint64_t seen = 0;
  const double *x = in;
  if (from == DTYPE_INT64)
    NARROW(((const uint64_t *)in)[i], 0)
  else
    NARROW((FloatBits){x[i] + FLOAT_SHIFT}.bits - (FloatBits){FLOAT_SHIFT}.bits,
           0 - (uint64_t)(x[i] + FLOAT_SHIFT - FLOAT_SHIFT != x[i]))
  return seen <= highest + bias;
}

static size_t cast_reals(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  if (dtype_is_integer(to) && (from == DTYPE_INT64 || from == DTYPE_FLOAT64) &&
      narrow_if_small(to, out, from, in, count))
    return count;
  if (dtype_is_integer(to)) count = sources[from].fitting(dtype_range(to), in, count);
  sources[from].convert(to, out, in, count);
  return count;
}

static size_t cast_to_complex(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  union {
    float narrow[RUN];
    double wide[RUN];
  } parts;
  sources[from].convert(dtype_part(to), &parts, in, count);
  memset(out, 0, count * dtype_size(to));
  for (size_t i = 0; i < count; i++) {
    if (to == DTYPE_COMPLEX64)
      ((float *)out)[2 * i] = parts.narrow[i];
    else
      ((double *)out)[2 * i] = parts.wide[i];
  }
  return count;
}

static size_t cast_from_complex(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  double parts[2 * RUN];
  cast_reals(DTYPE_FLOAT64, parts, dtype_part(from), in, 2 * count);
  size_t real = 0;
  for (; real < count; real++) {
    bool is_imaginary = parts[2 * real + 1] != 0;
    if (is_imaginary && to != DTYPE_BOOL) break;
    parts[real] = is_imaginary ? 1 : parts[2 * real];
  }
  return cast_reals(to, out, DTYPE_FLOAT64, parts, real);
}

static size_t cast_run(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  if (dtype_is_complex(from) && dtype_is_complex(to))
    return cast_reals(dtype_part(to), out, dtype_part(from), in, 2 * count) / 2;
  if (dtype_is_complex(from)) return cast_from_complex(to, out, from, in, count);
  return (dtype_is_complex(to) ? cast_to_complex : cast_reals)(to, out, from, in, count);
}

size_t cast_elements(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  if (to == from) {
    memcpy(out, in, count * dtype_size(to));
    return count;
  }
  for (size_t done = 0; done < count; done += RUN) {
    size_t wanted = count - done < RUN ? count - done : RUN;
    size_t got = cast_run(to, (char *)out + done * dtype_size(to), from,
                          (const char *)in + done * dtype_size(from), wanted);
    if (got < wanted) return done + got;
  }
  return count;
}

const void *cast_if_needed(Dtype to, void *room, Dtype from, const void *in, size_t count) {
  if (to == from) return in;
  cast_elements(to, room, from, in, count);
  return room;
}

#define SWAP_EACH(bits)                                                                            \
  typedef uint##bits##_t SIMD_UNALIGNED Number##bits;                                              \
  if (width == sizeof(Number##bits))                                                               \
    for (size_t i = 0; i < bytes / width; i++)                                                     \
      ((Number##bits *)numbers)[i] = __builtin_bswap##bits(((Number##bits *)numbers)[i]);

SIMD_CLONED static void swap_numbers(void *numbers, size_t bytes, size_t width) {
  SWAP_EACH(16)
  SWAP_EACH(32)
  SWAP_EACH(64)
}

void cast_swap_bytes(Dtype dtype, void *elements, size_t bytes) {
  swap_numbers(elements, bytes, dtype_size(dtype_part(dtype)));
}

Dtype cast_widest(Dtype dtype) {
  if (dtype == DTYPE_UINT64) return DTYPE_UINT64;
  if (dtype_is_integer(dtype) || dtype == DTYPE_BOOL) return DTYPE_INT64;
  return dtype_is_complex(dtype) ? DTYPE_COMPLEX128 : DTYPE_FLOAT64;
}
