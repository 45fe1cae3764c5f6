/* A loop for each pair of dtypes would make 169. Instead a chunk is widened, without loss, to one
 * of three types, and narrowed from there while it is in the cache. */
#include "base/cast.h"

#include <string.h>

#include "base/simd.h"

enum { CHUNK = 512 };

typedef struct {
  Dtype dtype; /* int64, uint64 or float64 */
  size_t count;
  union {
    int64_t integers[CHUNK];
    uint64_t naturals[CHUNK];
    double floats[CHUNK];
  };
} Wide;

#define EACH(assignment)                                                                           \
  SIMD_INDEPENDENT for (size_t i = 0; i < count; i++)(assignment);                                 \
  break

/* Of complex elements, takes the parts that are at `in`. */
SIMD_CLONED static void widen(Wide *wide, Dtype from, const void *in, size_t count) {
  wide->count = count;
  wide->dtype = cast_widest(dtype_part(from));
  switch (from) {
  case DTYPE_INT8: EACH(wide->integers[i] = (int64_t)((const int8_t *)in)[i]);
  case DTYPE_INT16: EACH(wide->integers[i] = ((const int16_t *)in)[i]);
  case DTYPE_INT32: EACH(wide->integers[i] = ((const int32_t *)in)[i]);
  case DTYPE_UINT8: EACH(wide->integers[i] = ((const uint8_t *)in)[i]);
  case DTYPE_UINT16: EACH(wide->integers[i] = ((const uint16_t *)in)[i]);
  case DTYPE_UINT32: EACH(wide->integers[i] = ((const uint32_t *)in)[i]);
  case DTYPE_BOOL: EACH(wide->integers[i] = ((const uint8_t *)in)[i] != 0);
  case DTYPE_FLOAT32: EACH(wide->floats[i] = ((const float *)in)[i]);
  case DTYPE_COMPLEX64: EACH(wide->floats[i] = ((const float *)in)[2 * i]);
  case DTYPE_COMPLEX128: EACH(wide->floats[i] = ((const double *)in)[2 * i]);
  default: memcpy(wide->integers, in, count * sizeof(int64_t));
  }
}

#define FROM_ANY(target, Type)                                                                     \
  switch (wide->dtype) {                                                                           \
  case DTYPE_INT64: EACH((target) = (Type)wide->integers[i]);                                      \
  case DTYPE_UINT64: EACH((target) = (Type)wide->naturals[i]);                                     \
  default: EACH((target) = (Type)wide->floats[i]);                                                 \
  }                                                                                                \
  break

/* Of complex elements, sets the parts that are at `out`. Integers are known to fit. */
SIMD_CLONED static void narrow(const Wide *wide, Dtype to, void *out) {
  size_t count = wide->count;
  switch (to) {
  case DTYPE_INT8:
  case DTYPE_UINT8: EACH(((uint8_t *)out)[i] = (uint8_t)wide->naturals[i]);
  case DTYPE_INT16:
  case DTYPE_UINT16: EACH(((uint16_t *)out)[i] = (uint16_t)wide->naturals[i]);
  case DTYPE_INT32:
  case DTYPE_UINT32: EACH(((uint32_t *)out)[i] = (uint32_t)wide->naturals[i]);
  case DTYPE_FLOAT32: FROM_ANY(((float *)out)[i], float);
  case DTYPE_FLOAT64: FROM_ANY(((double *)out)[i], double);
  case DTYPE_COMPLEX64: FROM_ANY(((float *)out)[2 * i], float);
  case DTYPE_COMPLEX128: FROM_ANY(((double *)out)[2 * i], double);
  case DTYPE_BOOL: FROM_ANY(((uint8_t *)out)[i], bool);
  default: memcpy(out, wide->integers, count * sizeof(int64_t));
  }
}

/* AVX2 cannot convert doubles to 64-bit integers. But adding 1.5 * 2^52 to a small one rounds it to
 * a whole number, which the low bits then spell out. False, with nothing done, if any is not such.
 */
SIMD_CLONED static bool convert_if_small(Wide *wide, double lowest) {
  const union {
    double value;
    int64_t bits;
  } shift = {0x1.8p52};
  size_t count = wide->count;
  size_t small = 0;
  for (size_t i = 0; i < count; i++) {
    double value = wide->floats[i];
    small += (value + shift.value - shift.value == value) & (value >= lowest) & (value < 0x1p51);
  }
  if (small < count) return false;
  for (size_t i = 0; i < count; i++) {
    wide->floats[i] += shift.value;
    wide->integers[i] -= shift.bits;
  }
  return true;
}

/* These two cut the chunk short before the first element that does not fit. */
static void keep_whole(Wide *wide, bool as_unsigned) {
  wide->dtype = as_unsigned ? DTYPE_UINT64 : DTYPE_INT64;
  if (convert_if_small(wide, as_unsigned ? 0 : -0x1p51)) return;
  double lowest = as_unsigned ? 0 : -0x1p63;
  size_t i = 0;
  for (; i < wide->count; i++) {
    double value = wide->floats[i];
    if (!(value >= lowest && value < lowest + 0x1p64)) break;
    if (value >= 0x1p63) {
      wide->naturals[i] = (uint64_t)value;
      continue;
    }
    wide->integers[i] = (int64_t)value;
    if ((double)wide->integers[i] != value) break;
  }
  wide->count = i;
}

SIMD_CLONED static void keep_in_range(Wide *wide, Dtype to) {
  bool to_signed = to <= DTYPE_INT64;
  bool from_signed = wide->dtype == DTYPE_INT64;
  uint64_t highest = UINT64_MAX >> (64 - 8 * dtype_size(to) + to_signed);
  /* Adding the bias moves the range to start at 0, after which no bit may be outside the mask. */
  uint64_t bias = to_signed && from_signed ? highest + 1 : 0;
  uint64_t mask = from_signed && !to_signed ? highest & INT64_MAX : highest + bias;
  uint64_t seen = 0;
  for (size_t i = 0; i < wide->count; i++) seen |= wide->naturals[i] + bias;
  if (seen <= mask) return;
  wide->count = 0;
  while (wide->naturals[wide->count] + bias <= mask) wide->count++;
}

static size_t cast_real_parts(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  Wide wide;
  widen(&wide, from, in, count);
  if (dtype_is_integer(to)) {
    if (wide.dtype == DTYPE_FLOAT64) keep_whole(&wide, to == DTYPE_UINT64);
    keep_in_range(&wide, to);
  }
  narrow(&wide, to, out);
  return wide.count;
}

static size_t cast_complex(Dtype to, char *out, Dtype from, const char *in, size_t count) {
  Wide imaginary;
  widen(&imaginary, from, in + dtype_size(from) / 2, count);
  count = cast_real_parts(to, out, from, in, count);
  if (dtype_is_complex(to)) {
    narrow(&imaginary, to, out + dtype_size(to) / 2);
    return count;
  }
  for (size_t i = 0; i < count; i++) {
    if (imaginary.floats[i] == 0) continue;
    if (to != DTYPE_BOOL) return i;
    out[i] = 1;
  }
  return count;
}

static size_t cast_chunk(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  if (dtype_is_complex(from)) return cast_complex(to, out, from, in, count);
  if (dtype_is_complex(to)) memset(out, 0, count * dtype_size(to));
  return cast_real_parts(to, out, from, in, count);
}

size_t cast_elements(Dtype to, void *out, Dtype from, const void *in, size_t count) {
  if (to == from) {
    memcpy(out, in, count * dtype_size(to));
    return count;
  }
  for (size_t done = 0; done < count; done += CHUNK) {
    size_t wanted = count - done < CHUNK ? count - done : CHUNK;
    size_t got = cast_chunk(to, (char *)out + done * dtype_size(to), from,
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
