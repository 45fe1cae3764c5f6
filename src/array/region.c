/* Copies that rearrange elements: transposition, and boxes taken out of an array or put into it. */
#include <string.h>

#include "array/internal.h"
#include "array/options.h"
#include "array/strided.h"

/* Reads a list with an integer for each axis. */
static void check_list(lua_State *L, int argument, const Array *array, lua_Integer *list) {
  luaL_checktype(L, argument, LUA_TTABLE);
  int axes = array->layout.axes;
  int valid = lua_rawlen(L, argument) == (size_t)axes;
  for (int axis = 0; axis < axes; axis++) {
    int whole = 0;
    valid &= lua_rawgeti(L, argument, axis + 1) == LUA_TNUMBER;
    list[axis] = lua_tointegerx(L, -1, &whole);
    valid &= whole;
    lua_pop(L, 1);
  }
  if (valid) return;
  luaL_argerror(L, argument,
                lua_pushfstring(L, "expected an integer for each axis of the array %s",
                                array_describe(L, &array->layout)));
}

Array *array_transposed(lua_State *L, const Array *array, const int *order) {
  Layout layout = array->layout;
  Strided original = strided_of(&array->layout, array->data);
  Strided from = original;
  for (int axis = 0; axis < layout.axes; axis++) {
    int source = order ? order[axis] : layout.axes - 1 - axis;
    layout.shape[axis] = array->layout.shape[source];
    from.strides[axis] = original.strides[source];
  }
  Array *result = array_new(L, &layout);
  Strided to = strided_of(&layout, result->data);
  strided_copy(&layout, &to, &from);
  return result;
}

static void check_order(lua_State *L, int argument, const Array *array, int *order) {
  lua_Integer list[LAYOUT_MAX_AXES] = {0};
  check_list(L, argument, array, list);
  int axes = array->layout.axes;
  bool taken[LAYOUT_MAX_AXES] = {false};
  for (int axis = 0; axis < axes; axis++) {
    if (list[axis] < 1 || list[axis] > axes || taken[list[axis] - 1])
      luaL_argerror(L, argument, lua_pushfstring(L, "expected each of 1 to %d once", axes));
    order[axis] = (int)list[axis] - 1;
    taken[order[axis]] = true;
  }
}

/* a:transpose([axes]) -> array */
static int region_transpose(lua_State *L) {
  const Array *array = array_check(L, 1);
  int order[LAYOUT_MAX_AXES] = {0};
  bool given = !lua_isnoneornil(L, 2);
  if (given) check_order(L, 2, array, order);
  array_transposed(L, array, given ? order : NULL);
  return 1;
}

/* Finds the box from `low` to `high`, and sets its layout. */
static Strided locate(lua_State *L, const Array *array, const lua_Integer *low,
                      const lua_Integer *high, Layout *box) {
  Strided place = strided_of(&array->layout, array->data);
  size_t offset = 0;
  *box = array->layout;
  for (int axis = 0; axis < box->axes; axis++) {
    if (low[axis] < 1 || high[axis] > (lua_Integer)box->shape[axis] || high[axis] < low[axis] - 1)
      luaL_error(L, "%I to %I is not a range on axis %d of the array %s", low[axis], high[axis],
                 axis + 1, array_describe(L, &array->layout));
    box->shape[axis] = (size_t)(high[axis] - low[axis] + 1);
    offset += (size_t)(low[axis] - 1) * place.strides[axis];
  }
  if (offset < array->bytes) place.data += offset; /* an empty box may start past the end */
  return place;
}

/* Pushes the array that the options name as `out`, or else a new one. */
static Array *push_out(lua_State *L, int options, const Layout *layout) {
  if (lua_isnoneornil(L, options)) return array_new(L, layout);
  options_check(L, options, (const char *const[]){"out", NULL});
  lua_getfield(L, options, "out");
  return array_push_out(L, -1, layout);
}

/* a:block(lo, hi [, {out = b}]) -> array */
static int region_block(lua_State *L) {
  const Array *array = array_check(L, 1);
  lua_Integer low[LAYOUT_MAX_AXES] = {0};
  lua_Integer high[LAYOUT_MAX_AXES] = {0};
  check_list(L, 2, array, low);
  check_list(L, 3, array, high);
  Layout box;
  Strided from = locate(L, array, low, high, &box);
  Array *out = push_out(L, 4, &box);
  int result = lua_gettop(L);
  Array *landing = array_overlaps(array, out) ? array_new(L, &box) : out;
  Strided to = strided_of(&box, landing->data);
  strided_copy(&box, &to, &from);
  if (landing != out) memcpy(out->data, landing->data, out->bytes);
  lua_settop(L, result);
  return 1;
}

/* a:set_block(lo, b) -> a */
static int region_set_block(lua_State *L) {
  const Array *array = array_check(L, 1);
  lua_Integer low[LAYOUT_MAX_AXES] = {0};
  lua_Integer high[LAYOUT_MAX_AXES] = {0};
  check_list(L, 2, array, low);
  const Array *source = bulk_check_source(L, 3, array->layout.dtype);
  if (source->layout.axes != array->layout.axes)
    return luaL_error(L, "a block of the array %s must have as many axes, unlike %s",
                      array_describe(L, &array->layout), array_describe(L, &source->layout));
  for (int axis = 0; axis < array->layout.axes; axis++)
    if (__builtin_add_overflow(low[axis], (lua_Integer)source->layout.shape[axis] - 1, &high[axis]))
      return luaL_argerror(L, 2, "outside the array");
  Layout box;
  Strided to = locate(L, array, low, high, &box);
  source = bulk_apart_from(L, source, array);
  Strided from = strided_of(&box, source->data);
  strided_copy(&box, &to, &from);
  lua_settop(L, 1);
  return 1;
}

const luaL_Reg region_methods[] = {{"transpose", region_transpose},
                                   {"block", region_block},
                                   {"set_block", region_set_block},
                                   {NULL, NULL}};
