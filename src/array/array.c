/* Making arrays and recognizing them. */
#include "array/array.h"

#include <lauxlib.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "array/storage.h"
#include "base/allocate.h"

/* Up to this size the elements follow the Array in its userdata, aligned for vector loads. */
enum { LARGEST_INLINE = 32 << 10, ALIGNMENT = 32 };

static const char metatable_key;

const void *_Atomic array_known_metatable;

Array *array_test(lua_State *L, int index) {
  Array *array = lua_touserdata(L, index);
  if (!array || !lua_getmetatable(L, index)) return NULL;
  const void *metatable = lua_topointer(L, -1);
  lua_pop(L, 1);
  if (metatable == array_known_metatable) return array;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
  bool same = metatable == lua_topointer(L, -1);
  lua_pop(L, 1);
  return same ? array : NULL;
}

Array *array_check(lua_State *L, int argument) {
  Array *array = array_test(L, argument);
  if (!array) luaL_typeerror(L, argument, "array");
  return array;
}

static int forget_metatable(lua_State *L) {
  const void *metatable = lua_topointer(L, 1);
  atomic_compare_exchange_strong(&array_known_metatable, &metatable, NULL);
  return 0;
}

bool array_new_metatable(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key) == LUA_TTABLE) return false;
  lua_pop(L, 1);
  storage_open(L);
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, forget_metatable);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &metatable_key);
  array_known_metatable = lua_topointer(L, -1);
  return true;
}

const char *array_describe(lua_State *L, const Layout *layout) {
  char text[LAYOUT_TEXT_SIZE];
  return lua_pushstring(L, layout_describe(layout, text));
}

void array_push_shape(lua_State *L, const Layout *layout) {
  lua_createtable(L, layout->axes, 0);
  for (int axis = 0; axis < layout->axes; axis++) {
    lua_pushinteger(L, (lua_Integer)layout->shape[axis]);
    lua_rawseti(L, -2, axis + 1);
  }
}

size_t array_checked_bytes(lua_State *L, const Layout *layout) {
  size_t bytes = 0;
  if (!layout_bytes(layout, &bytes))
    luaL_error(L, "the size of an array %s overflows", array_describe(L, layout));
  return bytes;
}

/* The result has no metatable yet, so Lua never sees an array without memory. */
static Array *push_header(lua_State *L, const Layout *layout, size_t bytes, size_t room) {
  Array *array = lua_newuserdatauv(L, sizeof *array + room, room ? 0 : 1);
  array->bytes = bytes;
  array->count = bytes >> __builtin_ctzl(dtype_size(layout->dtype));
  array->layout = *layout;
  return array;
}

static Array *finish(lua_State *L, Array *array, void *data) {
  array->data = data;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &metatable_key);
  lua_setmetatable(L, -2);
  return array;
}

static Array *push_inline(lua_State *L, const Layout *layout, size_t bytes) {
  Array *array = push_header(L, layout, bytes, bytes + ALIGNMENT);
  char *end = (char *)(array + 1);
  return finish(L, array, end + (-(uintptr_t)end % ALIGNMENT));
}

static Array *finish_with_block(lua_State *L, Array *array, void *block) {
  if (!block)
    luaL_error(L, "not enough memory for an array %s of %I bytes",
               array_describe(L, &array->layout), (lua_Integer)array->bytes);
  return finish(L, array, block);
}

static Array *push_in_block(lua_State *L, const Layout *layout, size_t bytes, void **adopted) {
  Array *array = push_header(L, layout, bytes, 0);
  return finish_with_block(L, array, storage_attach(L, bytes, adopted));
}

Array *array_new(lua_State *L, const Layout *layout) {
  size_t bytes = array_checked_bytes(L, layout);
  if (bytes > LARGEST_INLINE) return push_in_block(L, layout, bytes, NULL);
  return push_inline(L, layout, bytes);
}

Array *array_adopt(lua_State *L, const Layout *layout, void **block) {
  size_t bytes = array_checked_bytes(L, layout);
  if (bytes > LARGEST_INLINE) return push_in_block(L, layout, bytes, block);
  Array *array = push_inline(L, layout, bytes);
  if (bytes) memcpy(array->data, *block, bytes);
  free(*block);
  *block = NULL;
  return array;
}

Array *array_map_file(lua_State *L, const Layout *layout, int file) {
  size_t bytes = array_checked_bytes(L, layout);
  if (bytes == 0) return push_inline(L, layout, 0);
  Array *array = push_header(L, layout, bytes, 0);
  return finish_with_block(L, array, storage_attach_file(L, bytes, file));
}

Array *array_wrap(lua_State *L, const Layout *layout, void *data) {
  size_t bytes = array_checked_bytes(L, layout);
  if (bytes == 0) return push_inline(L, layout, 0);
  if (!data) luaL_error(L, "an array %s cannot be at address NULL", array_describe(L, layout));
  return finish(L, push_header(L, layout, bytes, 0), data);
}

/* Pushes the array that owns the memory of the one at `index`. Views refer to that one directly, or
 * slicing a slice in a loop would build a chain that holds them all. */
static void push_root(lua_State *L, int index) {
  lua_getiuservalue(L, index, 1);
  if (array_test(L, -1)) return;
  lua_pop(L, 1);
  lua_pushvalue(L, index);
}

Array *array_view(lua_State *L, int base, const Layout *layout, void *data) {
  base = lua_absindex(L, base);
  Array *view = push_header(L, layout, array_checked_bytes(L, layout), 0);
  push_root(L, base);
  lua_setiuservalue(L, -2, 1);
  return finish(L, view, data);
}

bool array_overlaps(const Array *left, const Array *right) {
  uintptr_t distance = (uintptr_t)right->data - (uintptr_t)left->data;
  return left->bytes && right->bytes && (distance < left->bytes || -distance < right->bytes);
}

Array *array_push_out(lua_State *L, int index, const Layout *layout) {
  if (lua_isnil(L, index)) return array_new(L, layout);
  lua_pushvalue(L, index);
  Array *out = array_test(L, -1);
  if (out && layout_equal(&out->layout, layout)) return out;
  const char *got = out ? array_describe(L, &out->layout) : luaL_typename(L, -1);
  luaL_error(L, "out must be an array %s, got %s", array_describe(L, layout), got);
  return NULL;
}

Dtype array_check_dtype(lua_State *L, int argument) {
  luaL_argexpected(L, lua_type(L, argument) == LUA_TSTRING, argument, "dtype");
  return array_dtype_at(L, argument, argument);
}

Dtype array_dtype_at(lua_State *L, int index, int argument) {
  luaL_argcheck(L, lua_type(L, index) == LUA_TSTRING, argument,
                "a dtype is a string, such as \"float64\"");
  Dtype dtype = DTYPE_COUNT;
  const char *name = lua_tostring(L, index);
  if (dtype_from_name(name, &dtype) && strlen(name) == lua_rawlen(L, index)) return dtype;
  luaL_Buffer message;
  luaL_buffinit(L, &message);
  lua_pushfstring(L, "unknown dtype '%s'; there are", name);
  luaL_addvalue(&message);
  for (int known = 0; known < DTYPE_COUNT; known++) {
    luaL_addchar(&message, ' ');
    luaL_addstring(&message, dtype_name((Dtype)known));
  }
  luaL_pushresult(&message);
  return (Dtype)luaL_argerror(L, argument, lua_tostring(L, -1));
}

void array_check_shape(lua_State *L, int first, Layout *layout) {
  array_check_shape_between(L, first, lua_gettop(L), layout);
}

void array_check_shape_between(lua_State *L, int first, int last, Layout *layout) {
  bool listed = last == first && lua_istable(L, first);
  lua_Integer axes = listed ? (lua_Integer)lua_rawlen(L, first) : last - first + 1;
  if (axes < 1 || axes > LAYOUT_MAX_AXES)
    luaL_argerror(L, first, lua_pushfstring(L, "a shape has 1 to %d axes", LAYOUT_MAX_AXES));
  layout->axes = (int)axes;
  for (int axis = 0; axis < axes; axis++) {
    if (listed)
      lua_rawgeti(L, first, axis + 1);
    else
      lua_pushvalue(L, first + axis);
    int whole = 0;
    lua_Integer length = lua_type(L, -1) == LUA_TNUMBER ? lua_tointegerx(L, -1, &whole) : 0;
    if (!whole || length < 0)
      luaL_argerror(L, listed ? first : first + axis,
                    lua_pushfstring(L, "%s is not a length", luaL_tolstring(L, -1, NULL)));
    layout->shape[axis] = (size_t)length;
    lua_pop(L, 1);
  }
}
