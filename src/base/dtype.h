/* Element types, and the layout (element type and shape) of an array. */
#ifndef MPILUA_BASE_DTYPE_H
#define MPILUA_BASE_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These numbers are part of the stored format and of the C API: only ever append. */
typedef enum {
  DTYPE_INT8,
  DTYPE_INT16,
  DTYPE_INT32,
  DTYPE_INT64,
  DTYPE_UINT8,
  DTYPE_UINT16,
  DTYPE_UINT32,
  DTYPE_UINT64,
  DTYPE_FLOAT32,
  DTYPE_FLOAT64,
  DTYPE_COMPLEX64,
  DTYPE_COMPLEX128,
  DTYPE_BOOL,
  DTYPE_COUNT
} Dtype;

enum { LAYOUT_MAX_AXES = 32, LAYOUT_TEXT_SIZE = 32 + 22 * LAYOUT_MAX_AXES };

typedef struct {
  Dtype dtype;
  int axes;
  size_t shape[LAYOUT_MAX_AXES];
} Layout;

const char *dtype_name(Dtype dtype);
bool dtype_from_name(const char *name, Dtype *dtype);

static inline size_t dtype_size(Dtype dtype) {
  static const uint8_t sizes[DTYPE_COUNT] = {1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 16, 1};
  return sizes[dtype];
}

static inline bool dtype_is_integer(Dtype dtype) {
  return dtype <= DTYPE_UINT64;
}

static inline bool dtype_is_float(Dtype dtype) {
  return dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64;
}

static inline bool dtype_is_complex(Dtype dtype) {
  return dtype == DTYPE_COMPLEX64 || dtype == DTYPE_COMPLEX128;
}

/* The dtype of each half of a complex element; any other dtype is its own. */
static inline Dtype dtype_part(Dtype dtype) {
  return dtype == DTYPE_COMPLEX64    ? DTYPE_FLOAT32
         : dtype == DTYPE_COMPLEX128 ? DTYPE_FLOAT64
                                     : dtype;
}

typedef struct {
  int64_t lowest;
  uint64_t highest;
} IntegerRange;

/* Of an integer dtype. */
static inline IntegerRange dtype_range(Dtype dtype) {
  bool is_signed = dtype <= DTYPE_INT64;
  uint64_t highest = UINT64_MAX >> (64 - 8 * dtype_size(dtype) + is_signed);
  return (IntegerRange){is_signed ? -(int64_t)highest - 1 : 0, highest};
}

/* Expands X(name, C type, dtype) for each of these dtypes. */
#define FOR_INTEGER_DTYPES(X)                                                                      \
  X(int8, int8_t, DTYPE_INT8)                                                                      \
  X(int16, int16_t, DTYPE_INT16)                                                                   \
  X(int32, int32_t, DTYPE_INT32)                                                                   \
  X(int64, int64_t, DTYPE_INT64)                                                                   \
  X(uint8, uint8_t, DTYPE_UINT8)                                                                   \
  X(uint16, uint16_t, DTYPE_UINT16)                                                                \
  X(uint32, uint32_t, DTYPE_UINT32)                                                                \
  X(uint64, uint64_t, DTYPE_UINT64)
#define FOR_FLOAT_DTYPES(X) X(float32, float, DTYPE_FLOAT32) X(float64, double, DTYPE_FLOAT64)
#define FOR_REAL_DTYPES(X) FOR_INTEGER_DTYPES(X) FOR_FLOAT_DTYPES(X)

/* False if the nonzero axes multiply to more bytes than an object can have. */
bool layout_bytes(const Layout *layout, size_t *bytes);
bool layout_equal(const Layout *left, const Layout *right);
/* Writes the form that messages use, "float64[3, 4]", and returns `text`. */
const char *layout_describe(const Layout *layout, char text[LAYOUT_TEXT_SIZE]);

#endif
