#include "base/dtype.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const char *const names[DTYPE_COUNT] = {
    "int8",   "int16",   "int32",   "int64",     "uint8",      "uint16", "uint32",
    "uint64", "float32", "float64", "complex64", "complex128", "bool"};

const char *dtype_name(Dtype dtype) {
  return names[dtype];
}

bool dtype_from_name(const char *name, Dtype *dtype) {
  for (int candidate = 0; candidate < DTYPE_COUNT; candidate++) {
    if (strcmp(name, names[candidate]) == 0) {
      *dtype = (Dtype)candidate;
      return true;
    }
  }
  return false;
}

bool layout_bytes(const Layout *layout, size_t *bytes) {
  size_t product = dtype_size(layout->dtype);
  bool empty = false;
  for (int axis = 0; axis < layout->axes; axis++) {
    size_t length = layout->shape[axis];
    empty = empty || length == 0;
    if (length != 0 && __builtin_mul_overflow(product, length, &product)) return false;
  }
  *bytes = empty ? 0 : product;
  return product <= PTRDIFF_MAX;
}

bool layout_equal(const Layout *left, const Layout *right) {
  return left->dtype == right->dtype && left->axes == right->axes &&
         memcmp(left->shape, right->shape, (size_t)left->axes * sizeof(size_t)) == 0;
}

const char *layout_describe(const Layout *layout, char text[LAYOUT_TEXT_SIZE]) {
  char *end = text + LAYOUT_TEXT_SIZE;
  char *cursor = text + snprintf(text, LAYOUT_TEXT_SIZE, "%s[", dtype_name(layout->dtype));
  for (int axis = 0; axis < layout->axes; axis++)
    cursor += snprintf(cursor, (size_t)(end - cursor), axis ? ", %zu" : "%zu", layout->shape[axis]);
  snprintf(cursor, (size_t)(end - cursor), "]");
  return text;
}
