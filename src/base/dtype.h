/* Element types, and the layout (element type and shape) of an array. */
#ifndef MPILUA_BASE_DTYPE_H
#define MPILUA_BASE_DTYPE_H

#include <stdbool.h>
#include <stddef.h>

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
size_t dtype_size(Dtype dtype);
bool dtype_from_name(const char *name, Dtype *dtype);

static inline bool dtype_is_integer(Dtype dtype) {
  return dtype <= DTYPE_UINT64;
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

/* False if the nonzero axes multiply to more bytes than an object can have. */
bool layout_bytes(const Layout *layout, size_t *bytes);
bool layout_equal(const Layout *left, const Layout *right);
/* Writes the form that messages use, "float64[3, 4]", and returns `text`. */
const char *layout_describe(const Layout *layout, char text[LAYOUT_TEXT_SIZE]);

#endif
