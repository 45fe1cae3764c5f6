/* A built-in has loops of its own, in array/fold.h. For the other operators, the array is copied
 * with the axis in front, so that its rows are the operands. A Lua function gets them from left to
 * right. An elementwise one combines all pairs of neighbours at once, and then the pairs of those,
 * which gives its vector steps long runs even if a row is a single element. */
#include "operator/along.h"

#include <lauxlib.h>
#include <string.h>

#include "array/fold.h"
#include "array/strided.h"
#include "operator/operator.h"

enum { ARRAY = 1, OPERATOR, OPTIONS };

typedef struct {
  lua_State *L;
  Dtype dtype;
  size_t width; /* the elements in a row */
  size_t row_bytes;
} Rows;

static Rows rows_along(lua_State *L, const Axis *axis) {
  Dtype dtype = axis->array->layout.dtype;
  size_t width = axis->outer * axis->inner;
  return (Rows){L, dtype, width, width * dtype_size(dtype)};
}

static char *push_room(const Rows *rows, size_t count) {
  luaL_checkstack(rows->L, LUA_MINSTACK, NULL);
  return array_new(rows->L, &(Layout){rows->dtype, 2, {count, rows->width}})->data;
}

/* The steps count rows. */
static void copy_rows(const Rows *rows, char *to, size_t to_step, char *from, size_t from_step,
                      size_t count) {
  size_t size = dtype_size(rows->dtype);
  strided_copy(&(Layout){rows->dtype, 2, {count, rows->width}},
               &(Strided){to, {to_step * rows->row_bytes, size}},
               &(Strided){from, {from_step * rows->row_bytes, size}});
}

static void combine_rows(const Rows *rows, char *out, const char *left, const char *right,
                         size_t count) {
  operator_combine_elements(rows->L, OPERATOR, rows->dtype, out, left, right, count * rows->width);
}

/* Sets `pairs` to the results for the rows 1 and 2, 3 and 4, and so on, and leaves `spare` used. */
static void combine_pairs(const Rows *rows, char *pairs, char *spare, char *data, size_t count) {
  copy_rows(rows, pairs, 1, data, 2, count);
  copy_rows(rows, spare, 1, data + rows->row_bytes, 2, count);
  combine_rows(rows, pairs, pairs, spare, count);
}

/* Leaves the result in the first row. The bracketing is that of the collectives' binomial tree. */
static void reduce_in_pairs(const Rows *rows, char *data, size_t length) {
  char *pairs = push_room(rows, length / 2);
  char *spare = push_room(rows, length / 2);
  for (; length > 1; length -= length / 2) {
    size_t bytes = length / 2 * rows->row_bytes;
    combine_pairs(rows, pairs, spare, data, length / 2);
    memcpy(data, pairs, bytes);
    if (length % 2 == 1) memcpy(data + bytes, data + 2 * bytes, rows->row_bytes);
  }
  lua_pop(rows->L, 2);
}

/* The scan of the pairs gives every second result, and each of the others takes one more step from
 * there (Ladner and Fischer). `spare` has room for half of the rows. */
static void scan_in_pairs(const Rows *rows, char *data, char *spare, size_t length) {
  if (length < 2) return;
  char *pairs = push_room(rows, length / 2);
  combine_pairs(rows, pairs, spare, data, length / 2);
  scan_in_pairs(rows, pairs, spare, length / 2);
  copy_rows(rows, data + rows->row_bytes, 2, pairs, 1, length / 2);
  size_t others = (length - 1) / 2;
  copy_rows(rows, spare, 1, data + 2 * rows->row_bytes, 2, others);
  combine_rows(rows, spare, pairs, spare, others);
  copy_rows(rows, data + 2 * rows->row_bytes, 2, spare, 1, others);
  lua_pop(rows->L, 1);
}

/* Pushes a copy in which the axis `from` has moved to the place `to`. */
static const Array *push_with_axis_moved(lua_State *L, const Array *array, int from, int to) {
  int order[LAYOUT_MAX_AXES];
  for (int axis = 0, other = 0; axis < array->layout.axes; axis++) {
    if (axis != to && other == from) other++;
    order[axis] = axis == to ? from : other++;
  }
  return array_transposed(L, array, order);
}

/* Copies the value on top into row `i` of the array at the index `results`. */
static void store_row(lua_State *L, int results, lua_Integer i) {
  int value = lua_gettop(L);
  const Array *array = array_test(L, results);
  Dtype dtype = array->layout.dtype;
  if (array->layout.axes == 1) {
    array_store_element(L, value, dtype, (char *)array->data + (size_t)(i - 1) * dtype_size(dtype));
    return;
  }
  if (!lua_istable(L, value) && !array_test(L, value))
    luaL_error(L, "the operator must return a row, not a %s value", luaL_typename(L, value));
  lua_geti(L, results, i);
  array_assign(L, array_test(L, -1), value);
  lua_settop(L, value);
}

/* Leaves the reduction of the array on top above it. With `results`, the index of an array of the
 * same layout, it stores each running result there. */
static void call_from_the_left(lua_State *L, size_t length, int results) {
  int rows = lua_gettop(L);
  for (lua_Integer i = 1; i <= (lua_Integer)length; i++) {
    lua_geti(L, rows, i);
    if (i > 1) operator_combine(L, OPERATOR);
    if (results) store_row(L, results, i);
  }
}

static Axis check_arguments(lua_State *L, Operator *op) {
  lua_settop(L, OPTIONS);
  const Array *array = array_check(L, ARRAY);
  luaL_argexpected(L, operator_identify(L, OPERATOR, op), OPERATOR, "operator");
  operator_check_operand(L, OPERATOR, ARRAY);
  return axis_check(L, array, OPTIONS, 0);
}

/* a:reduce(op [, {axis}]) -> value */
static int along_reduce(lua_State *L) {
  Operator op;
  Axis axis = check_arguments(L, &op);
  if (op.kind == OPERATOR_BUILTIN) {
    fold_push_reduction(L, &axis, op.builtin);
    return 1;
  }
  if (axis.length == 0)
    return luaL_error(L, "reduce has no result: the axis is empty, and %s has no identity",
                      operator_name(op));
  const Array *copy = push_with_axis_moved(L, axis.array, axis.number, 0);
  if (op.kind == OPERATOR_FUNCTION) {
    call_from_the_left(L, axis.length, 0);
    return 1;
  }
  Rows rows = rows_along(L, &axis);
  if (copy->count > 0) reduce_in_pairs(&rows, copy->data, axis.length);
  memcpy(axis_new_result(L, &axis, rows.dtype)->data, copy->data, rows.row_bytes);
  axis_finish_result(L, &axis);
  return 1;
}

/* a:scan(op [, {axis}]) -> array */
static int along_scan(lua_State *L) {
  Operator op;
  Axis axis = check_arguments(L, &op);
  if (op.kind == OPERATOR_BUILTIN) {
    fold_push_scan(L, &axis, op.builtin);
    return 1;
  }
  const Array *results = push_with_axis_moved(L, axis.array, axis.number, 0);
  int top = lua_gettop(L);
  if (op.kind == OPERATOR_FUNCTION) {
    array_copy_as(L, results, results->layout.dtype);
    call_from_the_left(L, axis.length, top);
  } else if (results->count > 0) {
    Rows rows = rows_along(L, &axis);
    scan_in_pairs(&rows, results->data, push_room(&rows, axis.length / 2), axis.length);
  }
  lua_settop(L, top);
  if (axis.number > 0) push_with_axis_moved(L, results, 0, axis.number);
  return 1;
}

void along_open(lua_State *L) {
  array_add_methods(
      L, (const luaL_Reg[]){{"reduce", along_reduce}, {"scan", along_scan}, {NULL, NULL}});
}
