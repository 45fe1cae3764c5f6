/* Built-ins have loops of their own, in array/rows.h. An elementwise operator needs contiguous
 * operands, so rows are gathered, combined and stored again, in runs in which no index repeats. */
#include "operator/put.h"

#include <lauxlib.h>
#include <string.h>

#include "array/rows.h"
#include "operator/operator.h"

enum { ARRAY = 1, INDICES, VALUES, OPERATOR };
enum { SET_BITS = 11, ROOM_BYTES = 64 << 10 };

_Static_assert(2 * INDEX_BATCH <= 1 << SET_BITS, "the set must stay sparse");

/* A hash set with linear probing. An entry counts only in the run that it is stamped with, so
 * nothing is cleared between runs. */
typedef struct {
  size_t run;
  struct {
    size_t run;
    int64_t index;
  } entries[1 << SET_BITS];
} IndexSet;

static size_t count_before_repeat(IndexSet *set, const int64_t *indices, size_t count) {
  set->run++;
  for (size_t i = 0; i < count; i++) {
    size_t slot = (uint64_t)indices[i] * 0x9E3779B97F4A7C15U >> (64 - SET_BITS);
    for (; set->entries[slot].run == set->run; slot = (slot + 1) % (1 << SET_BITS))
      if (set->entries[slot].index == indices[i]) return i;
    set->entries[slot].run = set->run;
    set->entries[slot].index = indices[i];
  }
  return count;
}

/* (put, operator) */
static int combine_in_runs(lua_State *L) {
  const Put *put = lua_touserdata(L, 1);
  Dtype dtype = put->target->layout.dtype;
  size_t total = put->indices->count;
  size_t most = ROOM_BYTES / put->row_bytes + 1;
  if (most > INDEX_BATCH) most = INDEX_BATCH;
  if (most > total) most = total;
  char *rows = array_new(L, &(Layout){dtype, 3, {2, most, put->width}})->data;
  char *repeated = rows + most * put->row_bytes;
  for (size_t i = 0; i < most && put->step == 0; i++)
    memcpy(repeated + i * put->row_bytes, put->values, put->row_bytes);
  IndexSet *set = memset(lua_newuserdatauv(L, sizeof *set, 0), 0, sizeof *set);
  for (size_t first = 0, count = 0; first < total; first += count) {
    const int64_t *indices = (const int64_t *)put->indices->data + first;
    count = count_before_repeat(set, indices, total - first < most ? total - first : most);
    rows_gather(rows, put->target->data, put->row_bytes, indices, count);
    operator_combine_elements(L, 2, dtype, rows, rows,
                              put->step ? put->values + first * put->row_bytes : repeated,
                              count * put->width);
    rows_scatter(put->target->data, put->row_bytes, indices, rows, 1, count);
  }
  return 0;
}

/* If the function raises, the rows get back what they held. It may also change the indices that
 * were checked, so this works from a copy. */
static void put_elementwise(lua_State *L, Put put) {
  if (put.row_bytes == 0) return;
  put.indices = array_copy_as(L, put.indices, DTYPE_INT64);
  const Array *before = rows_push_taken(L, put.target, put.indices);
  lua_pushcfunction(L, combine_in_runs);
  lua_pushlightuserdata(L, &put);
  lua_pushvalue(L, OPERATOR);
  if (lua_pcall(L, 2, 0, 0) == LUA_OK) return;
  rows_scatter(put.target->data, put.row_bytes, put.indices->data, before->data, 1,
               put.indices->count);
  lua_error(L);
}

/* a:put(indices, values [, op]) -> a */
static int put_method(lua_State *L) {
  lua_settop(L, OPERATOR);
  array_check(L, ARRAY);
  Operator op = {OPERATOR_BUILTIN, BUILTIN_COUNT};
  if (!lua_isnil(L, OPERATOR)) {
    luaL_argexpected(L, operator_identify(L, OPERATOR, &op), OPERATOR, "operator");
    luaL_argcheck(L, op.kind != OPERATOR_FUNCTION, OPERATOR,
                  "put takes a built-in such as mpi.SUM, or mpi.elementwise(f)");
    operator_check_operand(L, OPERATOR, ARRAY);
  }
  Put put = rows_check_put(L);
  if (op.kind == OPERATOR_ELEMENTWISE)
    put_elementwise(L, put);
  else
    rows_put(&put, op.builtin);
  lua_settop(L, ARRAY);
  return 1;
}

/* identity(op, dtype) -> element, or nothing unless op is a built-in that has a meaning for it */
static int put_identity(lua_State *L) {
  Operator op;
  Dtype dtype = array_check_dtype(L, 2);
  if (!operator_identify(L, 1, &op) || !kernel_for(op.builtin, dtype)) return 0;
  double element[2];
  kernel_identity(op.builtin, dtype, element);
  array_push_element(L, dtype, element);
  return 1;
}

void put_open(lua_State *L) {
  array_add_methods(L, (const luaL_Reg[]){{"put", put_method}, {NULL, NULL}});
  lua_pushcfunction(L, put_identity);
  lua_setfield(L, -2, "identity");
}
