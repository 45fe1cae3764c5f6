#include "array/axis.h"

#include "array/internal.h"
#include "array/options.h"
#include "array/strided.h"
#include "base/cast.h"

enum { LARGEST_GROUPED_SLAB = 32 }; /* in elements */

Axis axis_of(const Array *array, int number) {
  if (number == ALL_AXES) return (Axis){array, number, 1, array->count, 1};
  const Layout *layout = &array->layout;
  Axis axis = {array, number, 1, layout->shape[number], 1};
  for (int other = 0; other < layout->axes; other++)
    if (other != number) *(other < number ? &axis.outer : &axis.inner) *= layout->shape[other];
  return axis;
}

Axis axis_check(lua_State *L, const Array *array, int argument, int otherwise) {
  int value = options_read(L, argument, (const char *const[]){"axis", NULL});
  if (lua_isnil(L, value)) return axis_of(array, otherwise);
  lua_Integer number = lua_type(L, value) == LUA_TNUMBER ? lua_tointeger(L, value) : 0;
  if (number < 1 || number > array->layout.axes)
    luaL_argerror(L, argument,
                  lua_pushfstring(L, "the axis is %s, but the axes of the array %s are 1 to %d",
                                  lua_type(L, value) == LUA_TSTRING
                                      ? "a string"
                                      : luaL_tolstring(L, value, NULL),
                                  array_describe(L, &array->layout), array->layout.axes));
  return axis_of(array, (int)number - 1);
}

static bool leaves_no_axis(const Axis *axis) {
  return axis->number == ALL_AXES || axis->array->layout.axes == 1;
}

Array *axis_new_result(lua_State *L, const Axis *axis, Dtype dtype) {
  Layout result = {.dtype = dtype};
  const Layout *layout = &axis->array->layout;
  if (leaves_no_axis(axis))
    result.shape[result.axes++] = 1;
  else
    for (int other = 0; other < layout->axes; other++)
      if (other != axis->number) result.shape[result.axes++] = layout->shape[other];
  return array_new(L, &result);
}

void axis_finish_result(lua_State *L, const Axis *axis) {
  if (!leaves_no_axis(axis)) return;
  const Array *result = lua_touserdata(L, -1);
  array_push_element(L, result->layout.dtype, result->data);
  lua_remove(L, -2);
}

static void visit_in_groups(const Axis *axis, SlabVisitor visit, void *context) {
  Dtype dtype = axis->array->layout.dtype;
  size_t size = dtype_size(dtype);
  size_t row_bytes = axis->inner * size;
  size_t slab_bytes = axis->length * row_bytes;
  /* As many as fit a batch when they are summed in 64 bits. */
  size_t most = BATCH_BYTES / (axis->length * axis->inner * dtype_size(cast_widest(dtype)));
  Layout group = {dtype, 3, {axis->length, most, axis->inner}};
  Strided from = {.strides = {row_bytes, slab_bytes, size}};
  for (size_t first = 0; first < axis->outer; first += most) {
    if (axis->outer - first < most) group.shape[1] = axis->outer - first;
    Batch side_by_side;
    Strided to = strided_of(&group, &side_by_side);
    from.data = (char *)axis->array->data + first * slab_bytes;
    strided_copy(&group, &to, &from);
    visit(context, side_by_side.bytes, axis->length, group.shape[1] * axis->inner,
          first * axis->inner);
  }
}

void axis_visit_slabs(const Axis *axis, SlabVisitor visit, void *context) {
  size_t slab = axis->length * axis->inner;
  if (axis->outer > 1 && slab <= LARGEST_GROUPED_SLAB) {
    visit_in_groups(axis, visit, context);
    return;
  }
  size_t slab_bytes = slab * dtype_size(axis->array->layout.dtype);
  for (size_t i = 0; i < axis->outer; i++)
    visit(context, (char *)axis->array->data + i * slab_bytes, axis->length, axis->inner,
          i * axis->inner);
}
