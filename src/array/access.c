/* Indexing, properties and views. binding/elements.c takes a short cut for single elements. */
#include "array/access.h"

#include <string.h>

#include "array/advice.h"
#include "array/internal.h"
#include "array/options.h"

static int outside(lua_State *L, const Array *array, int axis, lua_Integer index) {
  const char *layout = array_describe(L, &array->layout);
  const char *hint = index == 0 ? "; indices count from 1" : "";
  if (array->layout.axes == 1)
    return luaL_error(L, "index %I is outside the array %s%s", index, layout, hint);
  return luaL_error(L, "index %I is outside axis %d of the array %s%s", index, axis + 1, layout,
                    hint);
}

static lua_Integer check_index(lua_State *L, int argument) {
  int whole = 0;
  bool is_number = lua_type(L, argument) == LUA_TNUMBER;
  lua_Integer index = is_number ? lua_tointegerx(L, argument, &whole) : 0;
  if (!whole)
    luaL_error(L, "an array's index must be an integer, not %s",
               is_number ? luaL_tolstring(L, argument, NULL)
                         : lua_pushfstring(L, "a %s value", luaL_typename(L, argument)));
  return index;
}

/* Counts from 0. */
static size_t check_position(lua_State *L, int argument, const Array *array, int axis) {
  lua_Integer index = check_index(L, argument);
  if ((size_t)index - 1 >= array->layout.shape[axis]) outside(L, array, axis, index);
  return (size_t)index - 1;
}

static void *element_at(const Array *array, size_t position) {
  return (char *)array->data + position * dtype_size(array->layout.dtype);
}

static void push_row(lua_State *L, const Array *array, size_t position) {
  Layout row = {.dtype = array->layout.dtype, .axes = array->layout.axes - 1};
  memcpy(row.shape, array->layout.shape + 1, (size_t)row.axes * sizeof(size_t));
  array_view(L, 1, &row, (char *)array->data + position * array_row_bytes(array));
}

/* The methods are the first upvalue. */
static int index_by_name(lua_State *L, const Array *array) {
  lua_pushvalue(L, 2);
  if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL) return 1;
  const char *name = lua_tostring(L, 2);
  if (strcmp(name, "size") == 0)
    lua_pushinteger(L, (lua_Integer)array->count);
  else if (strcmp(name, "dtype") == 0)
    lua_pushstring(L, dtype_name(array->layout.dtype));
  else if (strcmp(name, "shape") == 0)
    array_push_shape(L, &array->layout);
  else
    advice_on_missing_name(L, &advice_for_arrays, lua_upvalueindex(1), 1, name);
  return 1;
}

int access_index(lua_State *L) {
  const Array *array = array_check(L, 1);
  int whole = lua_isinteger(L, 2);
  if (!whole && lua_type(L, 2) == LUA_TSTRING) return index_by_name(L, array);
  lua_Integer index = whole ? lua_tointeger(L, 2) : check_index(L, 2);
  if (index < 1) return outside(L, array, 0, index);
  if ((size_t)index > array->layout.shape[0])
    lua_pushnil(L);
  else if (array->layout.axes == 1)
    array_push_element(L, array->layout.dtype, element_at(array, (size_t)index - 1));
  else
    push_row(L, array, (size_t)index - 1);
  return 1;
}

int access_newindex(lua_State *L) {
  const Array *array = array_check(L, 1);
  size_t position = check_position(L, 2, array, 0);
  if (array->layout.axes == 1) {
    array_store_element(L, 3, array->layout.dtype, element_at(array, position));
    return 0;
  }
  push_row(L, array, position);
  array_assign(L, lua_touserdata(L, -1), 3);
  return 0;
}

static int access_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)array_check(L, 1)->layout.shape[0]);
  return 1;
}

/* The indices are the arguments after the array, but for `trailing` ones. */
static void *check_element(lua_State *L, const Array *array, int trailing) {
  const Layout *layout = &array->layout;
  if (lua_gettop(L) != 1 + layout->axes + trailing)
    luaL_error(L, "the array %s takes %d %s%s", array_describe(L, layout), layout->axes,
               layout->axes == 1 ? "index" : "indices", trailing ? " and a value" : "");
  size_t position = 0;
  for (int axis = 0; axis < layout->axes; axis++)
    position = position * layout->shape[axis] + check_position(L, 2 + axis, array, axis);
  return element_at(array, position);
}

int access_get(lua_State *L) {
  const Array *array = array_check(L, 1);
  array_push_element(L, array->layout.dtype, check_element(L, array, 0));
  return 1;
}

int access_set(lua_State *L) {
  const Array *array = array_check(L, 1);
  array_store_element(L, -1, array->layout.dtype, check_element(L, array, 1));
  return 0;
}

/* a:slice(first [, last]) -> view */
static int access_slice(lua_State *L) {
  const Array *array = array_check(L, 1);
  Layout layout = array->layout;
  lua_Integer rows = (lua_Integer)layout.shape[0];
  lua_Integer first = luaL_checkinteger(L, 2);
  lua_Integer last = luaL_optinteger(L, 3, rows);
  options_warn_dropped(L, 4, "slice",
                       "it has no step: write a:take(mpi.sequence(\"int64\", first, last, step))");
  if (first < 1 || last > rows || last < first - 1)
    return luaL_error(L, "%I to %I is not a range of rows of the array %s", first, last,
                      array_describe(L, &layout));
  layout.shape[0] = (size_t)(last - first + 1);
  array_view(L, 1, &layout, (char *)array->data + (size_t)(first - 1) * array_row_bytes(array));
  return 1;
}

/* a:reshape(d1, ...) -> view */
static int access_reshape(lua_State *L) {
  const Array *array = array_check(L, 1);
  Layout layout = {.dtype = array->layout.dtype};
  array_check_shape(L, 2, &layout);
  size_t bytes = 0;
  if (layout_bytes(&layout, &bytes) && bytes != array->bytes)
    return luaL_error(L, "cannot reshape the array %s to %s: the sizes differ",
                      array_describe(L, &array->layout), array_describe(L, &layout));
  array_view(L, 1, &layout, array->data);
  return 1;
}

const luaL_Reg access_methods[] = {{"get", access_get},
                                   {"set", access_set},
                                   {"slice", access_slice},
                                   {"reshape", access_reshape},
                                   {NULL, NULL}};

const luaL_Reg access_metamethods[] = {{"__index", access_index},
                                       {"__newindex", access_newindex},
                                       {"__len", access_length},
                                       {NULL, NULL}};
