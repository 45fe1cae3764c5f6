#include "binding/call/arguments.h"

#include <lauxlib.h>
#include <string.h>

#include "array/options.h"

static const char *kind_of(lua_State *L, int index) {
  if (lua_isnoneornil(L, index)) return "nil";
  if (lua_type(L, index) == LUA_TNUMBER) return luaL_tolstring(L, index, NULL);
  return array_test(L, index) ? "an array" : lua_pushfstring(L, "a %s", luaL_typename(L, index));
}

void arguments_options(lua_State *L, int index, const char *const *names) {
  const char *cause = options_push(L, index, names);
  if (cause) call_fail(L, "%s", cause);
}

lua_Integer arguments_integer(lua_State *L, int index, const char *what) {
  int is_integer = 0;
  lua_Integer value = lua_tointegerx(L, index, &is_integer);
  if (!is_integer || lua_type(L, index) != LUA_TNUMBER)
    call_fail(L, "%s must be an integer, not %s", what, kind_of(L, index));
  return value;
}

bool arguments_flag(lua_State *L, int index, const char *what) {
  if (!lua_isnil(L, index) && !lua_isboolean(L, index))
    call_fail(L, "%s must be a boolean, not %s", what, kind_of(L, index));
  return lua_toboolean(L, index);
}

static int as_rank(lua_State *L, lua_Integer rank, const Comm *comm, const char *what) {
  if (rank < 0 || rank >= comm->size)
    call_fail(L, "%s is %I, but the ranks are 0 to %d", what, rank, comm->size - 1);
  return (int)rank;
}

int arguments_rank(lua_State *L, int index, const Comm *comm, const char *what) {
  return as_rank(L, arguments_integer(L, index, what), comm, what);
}

Array *arguments_array(lua_State *L, int index, const char *what) {
  Array *array = array_test(L, index);
  if (!array) call_fail(L, "%s must be an array, not %s", what, kind_of(L, index));
  return array;
}

int arguments_partner(lua_State *L, int index, const Comm *comm, bool receiving) {
  const char *what = receiving ? "the source" : "the destination";
  if (receiving && lua_isnil(L, index)) return ANY;
  lua_Integer rank = arguments_integer(L, index, what);
  if (receiving && rank == PUBLIC_ANY_SOURCE) return ANY;
  return rank == PUBLIC_PROC_NULL ? PUBLIC_PROC_NULL : as_rank(L, rank, comm, what);
}

int arguments_tag(lua_State *L, int index, const Comm *comm, bool receiving) {
  if (lua_isnil(L, index)) return receiving ? ANY : 0;
  lua_Integer tag = arguments_integer(L, index, "the tag");
  if (receiving && tag == PUBLIC_ANY_TAG) return ANY;
  if (tag < 0 || tag > comm->channel->highest_tag)
    call_fail(L, "the tag is %I, but tags are 0 to %d", tag, comm->channel->highest_tag);
  return (int)tag;
}

static int wrong_length(lua_State *L, lua_Integer length, const Comm *comm, const char *what) {
  return call_fail(L, "%s has the wrong length: %I entries for %d ranks", what, length, comm->size);
}

int arguments_rank_of_key(lua_State *L, int index, const Comm *comm, const char *what) {
  if (lua_type(L, index) == LUA_TSTRING && strcmp(lua_tostring(L, index), "n") == 0) return NOBODY;
  if (!lua_isinteger(L, index))
    call_fail(L, "%s has the key '%s', but a rank list has only the indices 1 to %d", what,
              luaL_tolstring(L, index, NULL), comm->size);
  lua_Integer key = lua_tointeger(L, index);
  if (key == 0) call_fail(L, "%s has an index 0, but rank r's entry goes at r + 1", what);
  if (key < 0 || key > comm->size)
    call_fail(L, "%s has the wrong length: it has an index %I, with %d ranks", what, key,
              comm->size);
  return (int)key - 1;
}

static int count_entries(lua_State *L, int index, const Comm *comm, const char *what) {
  int count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    count += arguments_rank_of_key(L, -2, comm, what) != NOBODY;
  return count;
}

void arguments_rank_list(lua_State *L, int index, const Comm *comm, const char *what) {
  if (!lua_istable(L, index))
    call_fail(L, "%s must be a table with an entry for each rank, not %s", what, kind_of(L, index));
  lua_Integer length = (lua_Integer)lua_rawlen(L, index);
  if (length > comm->size) wrong_length(L, length, comm, what);
  int count = count_entries(L, index, comm, what);
  lua_pushliteral(L, "n");
  if (lua_rawget(L, index) != LUA_TNIL) {
    length = arguments_integer(L, -1, "the field n");
    if (length != comm->size) wrong_length(L, length, comm, what);
  } else if (count < comm->size) {
    call_fail(L,
              "%s has the wrong length: %d entries for %d ranks; one with nil entries needs "
              "the field n, as from table.pack",
              what, count, comm->size);
  }
  lua_pop(L, 1);
}

static bool is_integer_vector(const Array *array) {
  return array->layout.axes == 1 && array->layout.dtype <= DTYPE_UINT64;
}

void arguments_counts(lua_State *L, int index, const Comm *comm, const char *what, bool or_total) {
  const Array *array = array_test(L, index);
  if (array && !is_integer_vector(array))
    call_fail(L, "%s must be a list, or an array of integers with one axis", what);
  size_t length = array ? array->count : lua_istable(L, index) ? lua_rawlen(L, index) : 0;
  if (or_total && length == (size_t)comm->size + 1) return;
  if (!array)
    arguments_rank_list(L, index, comm, what);
  else if (length != (size_t)comm->size)
    wrong_length(L, (lua_Integer)length, comm, what);
}

lua_Integer arguments_count_of(lua_State *L, int index, int rank, const char *what) {
  const Array *array = array_test(L, index);
  Dtype dtype = array ? array->layout.dtype : DTYPE_BOOL;
  if (array)
    array_push_element(L, dtype, (char *)array->data + (size_t)rank * dtype_size(dtype));
  else
    lua_rawgeti(L, index, rank + 1);
  lua_Integer count = arguments_integer(L, -1, what);
  lua_pop(L, 1);
  return count;
}
