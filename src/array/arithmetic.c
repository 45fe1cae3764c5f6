/* Arithmetic, element by element. A number is an array without axes, which is broadcast like any
 * other, so that the kernels for two arrays serve every case. */
#include <string.h>

#include "array/broadcast.h"
#include "array/caller.h"
#include "base/cast.h"
#include "base/division.h"

typedef struct {
  Array array;
  _Alignas(LARGEST_ELEMENT) char element[LARGEST_ELEMENT];
} Number;

static bool is_number(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER;
}

/* The array at `index`, or else the number there as an element of the dtype. */
static const Array *operand_at(lua_State *L, int index, Dtype dtype, Number *number) {
  const Array *array = array_test(L, index);
  if (array) return array;
  if (!array_try_store_element(L, index, dtype, number->element))
    luaL_error(L, "%s%s", array_describe_misfit(L, index, dtype),
               is_number(L, index) && dtype_is_integer(dtype)
                   ? "; convert the array first, as with a:astype(\"float64\")"
                   : "");
  number->array.data = number->element;
  number->array.count = 1;
  number->array.layout.dtype = dtype;
  number->array.layout.axes = 0;
  return &number->array;
}

/* A complex array as one of its parts, for where those do not mix: as a complex number, a real
 * factor would add infinity times zero to an infinite part. */
static Array parts_of(const Array *array) {
  Array parts = *array;
  parts.layout.dtype = dtype_part(array->layout.dtype);
  parts.count *= 2;
  parts.layout.shape[parts.layout.axes - 1] *= 2;
  return parts;
}

/* Integer operands are converted if the result is not one. */
static void apply(Kernel kernel, const Array *result, const Array *left, const Array *right) {
  Dtype dtype = result->layout.dtype;
  size_t size = dtype_size(dtype);
  const Array *operands[] = {left, right};
  Broadcast broadcast;
  broadcast_start(&broadcast, &result->layout, operands, 2, BATCH_BYTES / size);
  Batch rooms[2][2];
  for (size_t first = 0, count = 0; first < result->count; first += count) {
    count = broadcast_run(&broadcast, first);
    const void *runs[2];
    for (int i = 0; i < 2; i++)
      runs[i] = cast_if_needed(dtype, &rooms[i][0], operands[i]->layout.dtype,
                               broadcast_read(&broadcast, i, first, count, &rooms[i][1]), count);
    kernel((char *)result->data + first * size, runs[0], runs[1], count);
  }
}

/* Pushes the result for the operands at the indices 1 and 2. */
static int push_result(lua_State *L, Kernel kernel, const Layout *layout) {
  Number numbers[2];
  const Array *left = operand_at(L, 1, layout->dtype, &numbers[0]);
  const Array *right = operand_at(L, 2, layout->dtype, &numbers[1]);
  apply(kernel, array_new(L, layout), left, right);
  return 1;
}

/* The same for a complex array and a real number, with a kernel for the parts. */
static int push_result_by_parts(lua_State *L, Kernel kernel, const Layout *layout) {
  int number_index = is_number(L, 1) ? 1 : 2;
  Array parts = parts_of(array_test(L, 3 - number_index));
  Number number;
  const Array *real = operand_at(L, number_index, parts.layout.dtype, &number);
  Array result = parts_of(array_new(L, layout));
  apply(kernel, &result, number_index == 1 ? real : &parts, number_index == 1 ? &parts : real);
  return 1;
}

static const Array *check_numeric(lua_State *L, int argument, const char *what) {
  const Array *array = array_check(L, argument);
  if (array->layout.dtype == DTYPE_BOOL)
    luaL_error(L, "%s has no meaning for the array %s; convert it with astype", what,
               array_describe(L, &array->layout));
  return array;
}

static void refuse_pair(lua_State *L, const char *what, const Array *left, const Array *right) {
  const char *first = array_describe(L, &left->layout);
  const char *second = array_describe(L, &right->layout);
  if (left->layout.dtype != right->layout.dtype)
    luaL_error(L, "%s needs arrays of one dtype, not %s and %s; convert one with astype", what,
               first, second);
  luaL_error(
      L, "%s cannot broadcast %s with %s: counted from the last axis, lengths must be equal or 1",
      what, first, second);
}

/* Returns the operands' dtype, with the shape that covers both. */
static Layout check_operands(lua_State *L, const char *what) {
  lua_settop(L, 2);
  const Array *left = array_test(L, 1);
  const Array *right = array_test(L, 2);
  Layout layout = check_numeric(L, left ? 1 : 2, what)->layout;
  if (left && right &&
      (layout.dtype != right->layout.dtype || !broadcast_widen(&layout, &right->layout)))
    refuse_pair(L, what, left, right);
  return layout;
}

static Layout check_float_operands(lua_State *L, const char *what) {
  Layout layout = check_operands(L, what);
  if (dtype_is_integer(layout.dtype)) layout.dtype = DTYPE_FLOAT64;
  return layout;
}

static int arithmetic_add(lua_State *L) {
  Layout layout = check_operands(L, "'+'");
  return push_result(L, kernel_for(BUILTIN_SUM, layout.dtype), &layout);
}

static int arithmetic_subtract(lua_State *L) {
  Layout layout = check_operands(L, "'-'");
  return push_result(L, kernel_difference(layout.dtype), &layout);
}

static int arithmetic_multiply(lua_State *L) {
  Layout layout = check_operands(L, "'*'");
  if (dtype_is_complex(layout.dtype) && (is_number(L, 1) || is_number(L, 2)))
    return push_result_by_parts(L, kernel_for(BUILTIN_PROD, dtype_part(layout.dtype)), &layout);
  return push_result(L, kernel_for(BUILTIN_PROD, layout.dtype), &layout);
}

static int arithmetic_divide(lua_State *L) {
  Layout layout = check_float_operands(L, "'/'");
  if (dtype_is_complex(layout.dtype) && is_number(L, 2))
    return push_result_by_parts(L, kernel_quotient(dtype_part(layout.dtype)), &layout);
  return push_result(L, kernel_quotient(layout.dtype), &layout);
}

/* Arrays once lacked some operators, which were then left to an object on their right, and so they
 * still are. True if this has pushed such an object's result. */
static bool defer_to_right(lua_State *L, const char *event) {
  if (lua_isstring(L, 2) || array_test(L, 2) || luaL_getmetafield(L, 2, event) == LUA_TNIL)
    return false;
  lua_insert(L, 1);
  lua_call(L, 2, 1);
  return true;
}

static int arithmetic_power(lua_State *L) {
  if (defer_to_right(L, "__pow")) return 1;
  Layout layout = check_float_operands(L, "'^'");
  if (!is_number(L, 2) || lua_tonumber(L, 2) != 2)
    return push_result(L, kernel_power(layout.dtype), &layout);
  lua_copy(L, 1, 2);
  return push_result(L, kernel_for(BUILTIN_PROD, layout.dtype), &layout);
}

static bool has_zero(const Array *array) {
  Dtype dtype = array->layout.dtype;
  for (size_t first = 0; first < array->count; first += BATCH_BYTES) {
    size_t count = array->count - first < BATCH_BYTES ? array->count - first : BATCH_BYTES;
    Batch truths;
    cast_elements(DTYPE_BOOL, &truths, dtype, (char *)array->data + first * dtype_size(dtype),
                  count);
    if (memchr(&truths, 0, count)) return true;
  }
  return false;
}

static int push_floored(lua_State *L, const char *what, Kernel (*kernel_of)(Dtype, bool)) {
  Layout layout = check_operands(L, what);
  Number number;
  const Array *divisor = operand_at(L, 2, layout.dtype, &number);
  Kernel kernel = kernel_of(layout.dtype, divisor->count == 1);
  if (!kernel) return luaL_error(L, "%s has no meaning for complex numbers", what);
  if (dtype_is_integer(layout.dtype) && has_zero(divisor))
    return luaL_error(L, "%s divides integers by zero", what);
  return push_result(L, kernel, &layout);
}

static int arithmetic_floor_divide(lua_State *L) {
  return defer_to_right(L, "__idiv") ? 1 : push_floored(L, "'//'", division_floor);
}

static int arithmetic_modulo(lua_State *L) {
  return defer_to_right(L, "__mod") ? 1 : push_floored(L, "'%'", division_modulo);
}

/* -0.0 - x is -x for every float x, zeros included, and -0.0 is 0 in an integer dtype. */
static int arithmetic_negate(lua_State *L) {
  const Layout *layout = &check_numeric(L, 1, "'-'")->layout;
  lua_settop(L, 1);
  lua_pushnumber(L, -0.0);
  lua_insert(L, 1);
  return (dtype_is_complex(layout->dtype) ? push_result_by_parts : push_result)(
      L, kernel_difference(dtype_part(layout->dtype)), layout);
}

/* math.max and math.min get here too, as does table.sort, and have no line of their own. */
static int refuse_comparison(lua_State *L) {
  caller_push_place(L);
  lua_pushliteral(
      L, "attempt to compare arrays, which have no order; in place of math.max and math.min use "
         "mpi.MAX and mpi.MIN, and for a mask a:map(function(x) return x < limit end, \"bool\")");
  lua_concat(L, 2);
  return lua_error(L);
}

static int arithmetic_less(lua_State *L) {
  return defer_to_right(L, "__lt") ? 1 : refuse_comparison(L);
}

/* A Lua that is compatible with 5.3 reads `a <= b` as `not (b < a)` if there is no __le. */
static int arithmetic_less_or_equal(lua_State *L) {
  if (defer_to_right(L, "__le")) return 1;
  lua_pushboolean(L, !lua_compare(L, 2, 1, LUA_OPLT));
  return 1;
}

/* a:axpby(alpha, x [, beta]) -> a */
static int arithmetic_axpby(lua_State *L) {
  lua_settop(L, 4);
  const Array *array = check_numeric(L, 1, "axpby");
  const Array *other = array_check(L, 3);
  Layout covering = array->layout;
  if (other->layout.dtype != covering.dtype || !broadcast_widen(&covering, &other->layout))
    refuse_pair(L, "axpby", array, other);
  if (!layout_equal(&covering, &array->layout))
    return luaL_error(L, "axpby cannot fit %s into %s", array_describe(L, &other->layout),
                      array_describe(L, &array->layout));
  other = bulk_apart_or_aligned(L, other, array);
  bool scaled = !lua_isnil(L, 4);
  bool by_parts = is_number(L, 2) && (!scaled || is_number(L, 4));
  Dtype dtype = by_parts ? dtype_part(covering.dtype) : covering.dtype;
  size_t size = dtype_size(covering.dtype);
  size_t parts = size / dtype_size(dtype);
  Batch factors[2];
  for (int i = 0; i <= scaled; i++) {
    array_store_element(L, 2 + 2 * i, dtype, &factors[i]);
    bulk_repeat(&factors[i], array->bytes < BATCH_BYTES ? array->bytes : BATCH_BYTES, &factors[i],
                dtype_size(dtype));
  }
  Kernel multiply = kernel_for(BUILTIN_PROD, dtype);
  Kernel add = kernel_for(BUILTIN_SUM, dtype);
  Broadcast broadcast;
  broadcast_start(&broadcast, &covering, &other, 1, BATCH_BYTES / size);
  Batch room;
  for (size_t first = 0, count = 0; first < array->count; first += count) {
    count = broadcast_run(&broadcast, first);
    char *target = (char *)array->data + first * size;
    Batch product;
    multiply(&product, &factors[0], broadcast_read(&broadcast, 0, first, count, &room),
             count * parts);
    if (scaled) multiply(target, &factors[1], target, count * parts);
    add(target, &product, target, count * parts);
  }
  lua_settop(L, 1);
  return 1;
}

const luaL_Reg arithmetic_methods[] = {{"axpby", arithmetic_axpby}, {NULL, NULL}};

const luaL_Reg arithmetic_metamethods[] = {{"__add", arithmetic_add},
                                           {"__sub", arithmetic_subtract},
                                           {"__mul", arithmetic_multiply},
                                           {"__div", arithmetic_divide},
                                           {"__pow", arithmetic_power},
                                           {"__idiv", arithmetic_floor_divide},
                                           {"__mod", arithmetic_modulo},
                                           {"__unm", arithmetic_negate},
                                           {"__lt", arithmetic_less},
                                           {"__le", arithmetic_less_or_equal},
                                           {NULL, NULL}};
