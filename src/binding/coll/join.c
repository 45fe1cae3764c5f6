#include "binding/coll/join.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

static size_t product_from(const Layout *layout, int first_axis) {
  size_t product = 1;
  for (int axis = first_axis; axis < layout->axes; axis++) product *= layout->shape[axis];
  return product;
}

Layout join_flatten(const Layout *layout) {
  return (Layout){layout->dtype, 1, {product_from(layout, 0)}};
}

size_t join_row_bytes(const Layout *layout) {
  return product_from(layout, 1) * dtype_size(layout->dtype);
}

Payload join_announce(const Layout *layout) {
  return payload_view(layout, offsetof(Layout, shape) + (size_t)layout->axes * sizeof(size_t));
}

void join_add(Join *join, int rank, const Payload *announcement) {
  Layout block = {0};
  memcpy(&block, announcement->head.data, announcement->head.size);
  if (join->flat) block = join_flatten(&block);
  size_t rows = join->counts[rank] = block.shape[0];
  if (!join->has_rows) {
    if (rows > 0 || rank == 0 || join->layout.axes == 0) join->layout = block;
    join->has_rows = rows > 0;
  } else if (rows > 0) {
    block.shape[0] = join->layout.shape[0];
    join->conflicts |= !layout_equal(&block, &join->layout);
    join->overflows |= rows > (size_t)PTRDIFF_MAX - join->layout.shape[0];
    if (!join->overflows) join->layout.shape[0] += rows;
  }
}

const char *join_describe(const Layout *layout, bool flat, char text[LAYOUT_TEXT_SIZE]) {
  Layout block = flat ? join_flatten(layout) : *layout;
  if (block.shape[0] == 0) return "no rows";
  char whole[LAYOUT_TEXT_SIZE];
  const char *rest = strpbrk(layout_describe(&block, whole), ",]");
  snprintf(text, LAYOUT_TEXT_SIZE, "%s[*%s", dtype_name(block.dtype), rest);
  return text;
}
