/* Nested lists to arrays and back. */
#include <limits.h>
#include <string.h>

#include "array/internal.h"
#include "array/options.h"

/* Each level of a walk holds one value on the stack, and reporting an error takes a few more. */
enum { STACK_NEEDED = LAYOUT_MAX_AXES + LUA_MINSTACK };

typedef struct {
  lua_State *L;
  const Layout *layout;
  char *cursor;
  size_t path[LAYOUT_MAX_AXES];
} Walk;

static void add_axis(lua_State *L, Layout *layout, size_t length) {
  if (layout->axes == LAYOUT_MAX_AXES)
    luaL_error(L, "the list is nested too deeply: an array has at most %d axes", LAYOUT_MAX_AXES);
  layout->shape[layout->axes++] = length;
}

/* Follows the first entries down from the list on top; the walk then holds the rest to that shape.
 * In a complex array, a list of numbers below the top is an element. */
static void infer_shape(lua_State *L, Layout *layout) {
  int top = lua_gettop(L);
  while (lua_istable(L, -1)) {
    size_t length = lua_rawlen(L, -1);
    bool of_numbers = lua_rawgeti(L, -1, 1) == LUA_TNUMBER;
    if (of_numbers && layout->axes > 0 && dtype_is_complex(layout->dtype)) break;
    add_axis(L, layout, length);
  }
  const Array *row = array_test(L, -1);
  for (int axis = 0; row && axis < row->layout.axes; axis++)
    add_axis(L, layout, row->layout.shape[axis]);
  lua_settop(L, top);
}

static void refuse(const Walk *walk, int depth, const char *cause) {
  luaL_Buffer place;
  luaL_buffinit(walk->L, &place);
  luaL_addstring(&place, "list");
  for (int axis = 0; axis < depth; axis++) {
    lua_pushfstring(walk->L, "[%I]", (lua_Integer)walk->path[axis]);
    luaL_addvalue(&place);
  }
  luaL_pushresult(&place);
  luaL_error(walk->L, "%s: %s", lua_tostring(walk->L, -1), cause);
}

static void read_array(Walk *walk, int depth, const Array *row) {
  Layout expected = {.dtype = row->layout.dtype, .axes = walk->layout->axes - depth};
  memcpy(expected.shape, walk->layout->shape + depth, (size_t)expected.axes * sizeof(size_t));
  if (!layout_equal(&row->layout, &expected))
    refuse(walk, depth,
           lua_pushfstring(walk->L, "expected an array %s, got %s",
                           array_describe(walk->L, &expected),
                           array_describe(walk->L, &row->layout)));
  bulk_convert(walk->L, row, walk->layout->dtype, walk->cursor);
  walk->cursor += row->count * dtype_size(walk->layout->dtype);
}

/* Catches the tables whose entries would otherwise be dropped in silence: maps, lists from 0, and
 * lists that go on after a nil. The `n` that table.pack adds may stay. A stray key that is hidden
 * by a hole is not counted, but the hole is an error of its own. */
bool nested_has_stray_keys(lua_State *L, lua_Integer length) {
  int list = lua_gettop(L);
  lua_Integer keys = 0;
  for (lua_pushnil(L); keys <= length + 1 && lua_next(L, list); lua_pop(L, 1)) keys++;
  if (keys == length + 1) {
    lua_pushliteral(L, "n");
    lua_rawget(L, list);
    if (lua_isinteger(L, -1) && lua_tointeger(L, -1) == length) keys--;
  }
  lua_settop(L, list);
  return keys > length;
}

static void check_list(const Walk *walk, int depth) {
  lua_State *L = walk->L;
  lua_Integer expected = (lua_Integer)walk->layout->shape[depth];
  if (!lua_istable(L, -1))
    refuse(walk, depth, lua_pushfstring(L, "expected a list, got %s", luaL_typename(L, -1)));
  lua_Integer length = (lua_Integer)lua_rawlen(L, -1);
  if (nested_has_stray_keys(L, length))
    refuse(walk, depth, "its keys do not count from 1 without a gap");
  if (length != expected)
    refuse(walk, depth, lua_pushfstring(L, "expected length %I, got %I", expected, length));
}

static void read_list(Walk *walk, int depth) {
  lua_State *L = walk->L;
  const Array *row = array_test(L, -1);
  if (row) {
    read_array(walk, depth, row);
    return;
  }
  check_list(walk, depth);
  Dtype dtype = walk->layout->dtype;
  size_t size = dtype_size(dtype);
  for (size_t i = 1; i <= walk->layout->shape[depth]; i++) {
    walk->path[depth] = i;
    lua_rawgeti(L, -1, (lua_Integer)i);
    if (depth + 1 < walk->layout->axes)
      read_list(walk, depth + 1);
    else if (array_try_store_element(L, -1, dtype, walk->cursor))
      walk->cursor += size;
    else
      refuse(walk, depth + 1, array_describe_misfit(L, -1, dtype));
    lua_pop(L, 1);
  }
}

Array *nested_to_array(lua_State *L, int index, Dtype dtype) {
  luaL_argexpected(L, lua_istable(L, index) || array_test(L, index), index, "list or array");
  luaL_checkstack(L, STACK_NEEDED, NULL);
  Layout layout = {.dtype = dtype};
  lua_pushvalue(L, index);
  infer_shape(L, &layout);
  Array *array = array_new(L, &layout);
  lua_insert(L, -2);
  read_list(&(Walk){.L = L, .layout = &layout, .cursor = array->data}, 0);
  lua_pop(L, 1);
  return array;
}

/* mpi.array(dtype, nested_list) -> array */
static int nested_array(lua_State *L) {
  options_warn_dropped(L, 3, "array", "all rows go in one list, which alone gives the shape");
  nested_to_array(L, 2, array_check_dtype(L, 1));
  return 1;
}

static void push_list(Walk *walk, int depth) {
  size_t length = walk->layout->shape[depth];
  size_t size = dtype_size(walk->layout->dtype);
  if (length > INT_MAX)
    luaL_error(walk->L, "the array %s is too long for a list",
               array_describe(walk->L, walk->layout));
  lua_createtable(walk->L, (int)length, 0);
  for (size_t i = 1; i <= length; i++) {
    if (depth + 1 < walk->layout->axes) {
      push_list(walk, depth + 1);
    } else {
      array_push_element(walk->L, walk->layout->dtype, walk->cursor);
      walk->cursor += size;
    }
    lua_rawseti(walk->L, -2, (lua_Integer)i);
  }
}

/* a:totable() -> nested_list */
static int nested_totable(lua_State *L) {
  const Array *array = array_check(L, 1);
  luaL_checkstack(L, STACK_NEEDED, NULL);
  push_list(&(Walk){.L = L, .layout = &array->layout, .cursor = array->data}, 0);
  return 1;
}

const luaL_Reg nested_functions[] = {{"array", nested_array}, {NULL, NULL}};
const luaL_Reg nested_methods[] = {{"totable", nested_totable}, {NULL, NULL}};
