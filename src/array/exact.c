/* The local halves of comm:exact_sum. Between them, ranks add their words as int64 arrays. */
#include <string.h>

#include "array/accumulator.h"
#include "array/internal.h"

static const Layout words_layout = {DTYPE_INT64, 1, {ACCUMULATOR_WORDS}};

static bool add_number(lua_State *L, int index, Accumulator *sum) {
  if (lua_isinteger(L, index))
    accumulator_add_integer(sum, lua_tointeger(L, index));
  else if (lua_type(L, index) == LUA_TNUMBER)
    accumulator_add_float(sum, lua_tonumber(L, index));
  else
    return false;
  return true;
}

/* Whether the key and value on top are the field `n` that table.pack adds. */
static bool is_length_field(lua_State *L) {
  return lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), "n") == 0 &&
         lua_isinteger(L, -1);
}

/* Visits every key, so that a map or a list with holes is refused and not summed in part. */
static void add_list(lua_State *L, int index, Accumulator *sum) {
  lua_Integer entries = 0;
  lua_Integer last = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    if (is_length_field(L)) {
      if (lua_tointeger(L, -1) > last) last = lua_tointeger(L, -1);
      continue;
    }
    lua_Integer key = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
    if (key < 1)
      luaL_error(L, "expected a list, got a table with the key %s", luaL_tolstring(L, -2, NULL));
    if (!add_number(L, -1, sum))
      luaL_error(L, "entry %I of the list is a %s, not a number", key, luaL_typename(L, -1));
    entries++;
    if (key > last) last = key;
  }
  if (entries != last) luaL_error(L, "the list has a nil among its %I entries", last);
}

static void add_array(lua_State *L, const Array *array, Accumulator *sum) {
  Dtype dtype = array->layout.dtype;
  if (dtype == DTYPE_BOOL || dtype_is_complex(dtype))
    luaL_error(L, "expected real numbers, got an array %s", array_describe(L, &array->layout));
  accumulator_add_elements(sum, dtype, array->data, array->count);
}

/* exact_words(number_or_list_or_array) -> words */
static int exact_words(lua_State *L) {
  Accumulator sum = {0};
  const Array *array = array_test(L, 1);
  if (array)
    add_array(L, array, &sum);
  else if (lua_istable(L, 1))
    add_list(L, 1, &sum);
  else if (!add_number(L, 1, &sum))
    return luaL_error(L, "expected a number, a list or an array, got %s", luaL_typename(L, 1));
  accumulator_carry(&sum);
  memcpy(array_new(L, &words_layout)->data, sum.words, sizeof sum.words);
  return 1;
}

/* exact_round(words) -> float */
static int exact_round(lua_State *L) {
  const Array *words = array_check(L, 1);
  luaL_argcheck(L, layout_equal(&words->layout, &words_layout), 1, "not the words of a sum");
  Accumulator sum = {0};
  memcpy(sum.words, words->data, sizeof sum.words);
  lua_pushnumber(L, accumulator_round(&sum));
  return 1;
}

const luaL_Reg exact_internals[] = {
    {"exact_words", exact_words}, {"exact_round", exact_round}, {NULL, NULL}};
