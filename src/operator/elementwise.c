#include "operator/elementwise.h"

#include <lauxlib.h>

#include "array/array.h"
#include "array/caller.h"

typedef struct {
  Dtype dtype;
  char *out;
  const char *left;
  const char *right;
  size_t count;
  size_t done;
} Run;

/* The function has returned, so the place to name is where the operator was applied. */
static void refuse_result(lua_State *L, Dtype dtype) {
  const char *place = caller_push_place(L);
  const char *advice = lua_type(L, 3) == LUA_TNUMBER ? "; convert the operands with astype" : "";
  lua_pushfstring(L, "%sthe elementwise result %s%s", place, array_describe_misfit(L, 3, dtype),
                  advice);
  lua_error(L);
}

/* (function, run) */
static int call_on_the_rest(lua_State *L) {
  Run *run = lua_touserdata(L, 2);
  size_t size = dtype_size(run->dtype);
  for (; run->done < run->count; run->done++) {
    size_t offset = run->done * size;
    lua_pushvalue(L, 1);
    array_push_element(L, run->dtype, run->left + offset);
    array_push_element(L, run->dtype, run->right + offset);
    lua_call(L, 2, 1);
    if (!array_try_store_element(L, 3, run->dtype, run->out + offset)) refuse_result(L, run->dtype);
    lua_settop(L, 2);
  }
  return 0;
}

/* The elements are named by value: a collective hands them over in pieces, so their index in the
 * array is not known here. */
static void raise_with_elements(lua_State *L, const Run *run) {
  if (lua_type(L, -1) == LUA_TSTRING && run->done < run->count) {
    size_t offset = run->done * dtype_size(run->dtype);
    lua_pushliteral(L, " (combining the elements ");
    array_describe_element(L, run->dtype, run->left + offset);
    lua_pushliteral(L, " and ");
    array_describe_element(L, run->dtype, run->right + offset);
    lua_pushliteral(L, ")");
    lua_concat(L, 6);
  }
  lua_error(L);
}

void elementwise_combine(lua_State *L, int operator_index, Dtype dtype, void *out, const void *left,
                         const void *right, size_t count) {
  Run run = {.dtype = dtype, .out = out, .left = left, .right = right, .count = count};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  elementwise_push_function(L, operator_index);
  VectorSignature signature = elementwise_signature(dtype);
  run.done = vector_apply(L, -1, &signature, out, (const void *[]){left, right}, count);
  lua_pushcfunction(L, call_on_the_rest);
  lua_insert(L, -2);
  lua_pushlightuserdata(L, &run);
  if (lua_pcall(L, 2, 0, 0) != LUA_OK) raise_with_elements(L, &run);
}
