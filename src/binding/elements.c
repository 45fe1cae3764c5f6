/* Reading an element takes a handful of instructions, and fetching its arguments through Lua's API
 * ten times as many. These versions of `a[i]`, `get` and `set` read Lua's stack directly
 * (codec/internals.h). They do only what is plain and in range, and hand all else to the functions
 * of array/access.h, which lies below the codec and so cannot do this itself. */
#include "binding/elements.h"

#include <string.h>

#include "array/access.h"
#include "array/array.h"
#include "base/simd.h"
#include "codec/internals.h"

/* NULL if the cell holds no array, or one of another Lua state. */
static inline const Array *array_in(const Cell *cell) {
  if (cell->tag != CELL_USERDATA) return NULL;
  const RawUserdata *userdata = cell->word.userdata;
  return userdata->metatable && userdata->metatable == array_known_metatable
             ? raw_userdata_memory(userdata)
             : NULL;
}

/* The array is in the first cell, and an index for each of its `axes` in the next. Returns it and
 * sets the element's position, or returns NULL. */
static inline const Array *locate(const Cell *cells, int axes, size_t *position) {
  const Array *array = axes > 0 ? array_in(cells) : NULL;
  if (!array || array->layout.axes != axes) return NULL;
  *position = 0;
  for (int axis = 0; axis < axes; axis++) {
    const Cell *index = &cells[1 + axis];
    size_t length = array->layout.shape[axis];
    if (index->tag != CELL_INTEGER || index->word.bits - 1 >= length) return NULL;
    *position = *position * length + (index->word.bits - 1);
  }
  return array;
}

/* The tag of the values that are stored as they are, or one that no value has. */
static inline int plain_tag(const Array *array) {
  Dtype dtype = array->layout.dtype;
  return dtype == DTYPE_FLOAT64 ? CELL_FLOAT : dtype == DTYPE_INT64 ? CELL_INTEGER : -1;
}

typedef uint64_t SIMD_UNALIGNED __attribute__((may_alias)) Bits;

static inline int push_element(lua_State *L, const Array *array, size_t position) {
  Dtype dtype = array->layout.dtype;
  if (plain_tag(array) < 0)
    array_push_element(L, dtype, (char *)array->data + position * dtype_size(dtype));
  else
    internals_push(L, (Cell){{((const Bits *)array->data)[position]}, (uint8_t)plain_tag(array)});
  return 1;
}

/* The value is on top of the stack. */
static inline int store_element(lua_State *L, const Array *array, size_t position) {
  const Cell *value = internals_stack(L, -1);
  Dtype dtype = array->layout.dtype;
  if (value->tag == plain_tag(array))
    ((Bits *)array->data)[position] = value->word.bits;
  else
    array_store_element(L, -1, dtype, (char *)array->data + position * dtype_size(dtype));
  return 0;
}

static int get(lua_State *L) {
  int count = lua_gettop(L);
  size_t position = 0;
  const Array *array =
      internals_are_known ? locate(internals_stack(L, -count), count - 1, &position) : NULL;
  return array ? push_element(L, array, position) : access_get(L);
}

static int set(lua_State *L) {
  int count = lua_gettop(L);
  size_t position = 0;
  const Array *array =
      internals_are_known ? locate(internals_stack(L, -count), count - 2, &position) : NULL;
  return array ? store_element(L, array, position) : access_set(L);
}

static inline bool is_name(const RawString *string, const char name[4]) {
  return string->length == 3 && memcmp(string->text, name, 4) == 0;
}

static inline int push_function(lua_State *L, lua_CFunction function) {
  internals_push(L, (Cell){{(uintptr_t)function}, CELL_C_FUNCTION});
  return 1;
}

/* Lua gives this two arguments, and the next one three. */
static int index_array(lua_State *L) {
  if (!internals_are_known) return access_index(L);
  const Cell *cells = internals_stack(L, -2);
  if (cells[1].tag == CELL_SHORT_STRING) {
    if (is_name(cells[1].word.string, "get")) return push_function(L, get);
    return is_name(cells[1].word.string, "set") ? push_function(L, set) : access_index(L);
  }
  size_t position = 0;
  const Array *array = locate(cells, 1, &position);
  return array ? push_element(L, array, position) : access_index(L);
}

static int newindex_array(lua_State *L) {
  size_t position = 0;
  const Array *array = internals_are_known ? locate(internals_stack(L, -3), 1, &position) : NULL;
  return array ? store_element(L, array, position) : access_newindex(L);
}

static bool is_seen_rightly(lua_State *L, const Array *array) {
  return array_in(internals_stack(L, -1)) == array;
}

/* Tries the parts of codec/internals.h that only this file uses, on both kinds of array, and leaves
 * one. */
static bool knows_layout(lua_State *L) {
  lua_pushcfunction(L, get);
  const Cell *function = internals_stack(L, -1);
  bool is_known = function->tag == CELL_C_FUNCTION && function->word.bits == (uintptr_t)get;
  const Array *array = array_new(L, &(Layout){DTYPE_BOOL, 1, {1}});
  return is_known && is_seen_rightly(L, array) &&
         is_seen_rightly(L, array_view(L, -1, &array->layout, array->data));
}

void elements_open(lua_State *L) {
  int top = lua_gettop(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (internals_are_known && knows_layout(L))
    array_add_metamethods(
        L,
        (const luaL_Reg[]){{"__index", index_array}, {"__newindex", newindex_array}, {NULL, NULL}});
  lua_settop(L, top);
}
