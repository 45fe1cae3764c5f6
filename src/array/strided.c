#include "array/strided.h"

#include <string.h>

#include "base/simd.h"

enum { TILE_UNITS = 512 };

typedef struct {
  size_t length, to_stride, from_stride;
} Line;

typedef struct {
  size_t unit; /* bytes that are contiguous on both sides */
  int count;
  Line axes[LAYOUT_MAX_AXES];
} Plan;

Strided strided_of(const Layout *layout, void *data) {
  Strided strided = {.data = data};
  size_t stride = dtype_size(layout->dtype);
  for (int axis = layout->axes - 1; axis >= 0; axis--) {
    strided.strides[axis] = stride;
    stride *= layout->shape[axis];
  }
  return strided;
}

static inline void copy_units(char *to, const char *from, Line outer, Line inner, size_t unit) {
  for (size_t row = 0; row < outer.length; row++)
    SIMD_UNROLLED for (size_t i = 0; i < inner.length; i++)
        memcpy(to + row * outer.to_stride + i * inner.to_stride,
               from + row * outer.from_stride + i * inner.from_stride, unit);
}

/* With a constant size, memcpy becomes a single move. */
static void copy_plane(char *to, const char *from, Line outer, Line inner, size_t unit) {
  switch (unit) {
  case 1: copy_units(to, from, outer, inner, 1); break;
  case 2: copy_units(to, from, outer, inner, 2); break;
  case 4: copy_units(to, from, outer, inner, 4); break;
  case 8: copy_units(to, from, outer, inner, 8); break;
  case 16: copy_units(to, from, outer, inner, 16); break;
  default: copy_units(to, from, outer, inner, unit);
  }
}

/* Small units come in tiles that fit the cache, where the longer line makes the better inner loop.
 */
static void copy_in_order(const Plan *plan, int depth, char *to, const char *from) {
  Line axis = plan->axes[depth];
  if (depth + 1 == plan->count) {
    copy_plane(to, from, (Line){1, 0, 0}, axis, plan->unit);
  } else if (depth + 2 == plan->count) {
    Line last = plan->axes[depth + 1];
    bool swaps = plan->unit < CACHE_LINE && axis.length > 2 * last.length;
    copy_plane(to, from, swaps ? last : axis, swaps ? axis : last, plan->unit);
  } else {
    for (size_t i = 0; i < axis.length; i++)
      copy_in_order(plan, depth + 1, to + i * axis.to_stride, from + i * axis.from_stride);
  }
}

/* Halves the longest axis until the lines that a tile touches, on both sides, fit the cache. */
static void copy_in_tiles(Plan *plan, char *to, const char *from, size_t units) {
  if (units <= TILE_UNITS) {
    copy_in_order(plan, 0, to, from);
    return;
  }
  Line *longest = plan->axes;
  for (int i = 1; i < plan->count; i++)
    if (plan->axes[i].length > longest->length) longest = &plan->axes[i];
  size_t length = longest->length;
  size_t half = length / 2;
  longest->length = half;
  copy_in_tiles(plan, to, from, units / length * half);
  longest->length = length - half;
  copy_in_tiles(plan, to + half * longest->to_stride, from + half * longest->from_stride,
                units / length * (length - half));
  longest->length = length;
}

void strided_copy(const Layout *box, const Strided *to, const Strided *from) {
  Plan plan = {.unit = dtype_size(box->dtype)};
  size_t units = 1;
  for (int i = 0; i < box->axes; i++) {
    units *= box->shape[i];
    if (box->shape[i] > 1)
      plan.axes[plan.count++] = (Line){box->shape[i], to->strides[i], from->strides[i]};
  }
  if (units == 0) return;
  for (; plan.count > 0; plan.count--) {
    Line last = plan.axes[plan.count - 1];
    if (last.to_stride != plan.unit || last.from_stride != plan.unit) break;
    plan.unit *= last.length;
    units /= last.length;
  }
  if (plan.count == 0)
    memcpy(to->data, from->data, plan.unit);
  else if (plan.count == 1 || plan.unit >= CACHE_LINE)
    copy_in_order(&plan, 0, to->data, from->data);
  else
    copy_in_tiles(&plan, to->data, from->data, units);
}
