#include "base/dtype.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char *name;
  size_t size;
} dtypes[DTYPE_COUNT] = {
    {"int8", 1},      {"int16", 2},       {"int32", 4},  {"int64", 8},   {"uint8", 1},
    {"uint16", 2},    {"uint32", 4},      {"uint64", 8}, {"float32", 4}, {"float64", 8},
    {"complex64", 8}, {"complex128", 16}, {"bool", 1},
};

const char *dtype_name(Dtype dtype) {
  return dtypes[dtype].name;
}

size_t dtype_size(Dtype dtype) {
  return dtypes[dtype].size;
}

bool dtype_from_name(const char *name, Dtype *dtype) {
  for (int candidate = 0; candidate < DTYPE_COUNT; candidate++) {
    if (strcmp(name, dtypes[candidate].name) == 0) {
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
