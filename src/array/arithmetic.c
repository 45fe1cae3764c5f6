/* Arithmetic, element by element. A number is spread over a chunk, so that the kernels for two
 * arrays serve every case. */

#include "array/internal.h"
#include "base/cast.h"
#include "base/kernel.h"

typedef struct {
  const char *data; /* NULL for a number, which then fills the chunk */
  Dtype dtype;
  Chunk chunk;
} Operand;

/* The elements that kernels run over. They are the parts of a complex array where those do not mix:
 * as a complex number, a real factor would add infinity times zero to an infinite part. */
typedef struct {
  Dtype dtype;
  size_t count;
} Work;

static Work work_on(const Array *array, bool by_parts) {
  Dtype dtype = by_parts ? dtype_part(array->layout.dtype) : array->layout.dtype;
  return (Work){dtype, dtype == array->layout.dtype ? array->count : 2 * array->count};
}

static void set_number(lua_State *L, int index, Work work, Operand *operand) {
  char element[LARGEST_ELEMENT];
  array_store_element(L, index, work.dtype, element);
  size_t size = dtype_size(work.dtype);
  size_t bytes = work.count * size;
  bulk_repeat(&operand->chunk, bytes < CHUNK_BYTES ? bytes : CHUNK_BYTES, element, size);
  operand->data = NULL;
}

static void set_operand(lua_State *L, int index, Work work, Operand *operand) {
  const Array *array = array_test(L, index);
  if (!array) {
    set_number(L, index, work, operand);
    return;
  }
  operand->data = array->data;
  operand->dtype = dtype_is_integer(array->layout.dtype) ? array->layout.dtype : work.dtype;
}

static const void *fetch(Operand *operand, Dtype dtype, size_t first, size_t count) {
  if (!operand->data) return &operand->chunk;
  const char *elements = operand->data + first * dtype_size(operand->dtype);
  return cast_if_needed(dtype, &operand->chunk, operand->dtype, elements, count);
}

/* The operands are at the indices 1 and 2. */
static void apply(lua_State *L, Kernel kernel, Work work, char *out) {
  Operand left;
  Operand right;
  set_operand(L, 1, work, &left);
  set_operand(L, 2, work, &right);
  size_t size = dtype_size(work.dtype);
  for (size_t done = 0, step = CHUNK_BYTES / size; done < work.count; done += step) {
    size_t count = work.count - done < step ? work.count - done : step;
    kernel(out + done * size, fetch(&left, work.dtype, done, count),
           fetch(&right, work.dtype, done, count), count);
  }
}

static const Array *check_numeric(lua_State *L, int argument, const char *what) {
  const Array *array = array_check(L, argument);
  if (array->layout.dtype == DTYPE_BOOL)
    luaL_error(L, "%s has no meaning for the array %s; convert it with astype", what,
               array_describe(L, &array->layout));
  return array;
}

/* Returns an operand that is an array. */
static const Array *check_operands(lua_State *L, const char *what) {
  lua_settop(L, 2);
  const Array *left = array_test(L, 1);
  const Array *right = array_test(L, 2);
  if (left && right) array_check_alike(L, what, left, right);
  return check_numeric(L, left ? 1 : 2, what);
}

static bool is_number(lua_State *L, int index) {
  return lua_type(L, index) == LUA_TNUMBER;
}

static int arithmetic_add(lua_State *L) {
  const Array *array = check_operands(L, "'+'");
  Work work = work_on(array, false);
  apply(L, kernel_for(BUILTIN_SUM, work.dtype), work, array_new(L, &array->layout)->data);
  return 1;
}

static int arithmetic_subtract(lua_State *L) {
  const Array *array = check_operands(L, "'-'");
  Work work = work_on(array, false);
  apply(L, kernel_difference(work.dtype), work, array_new(L, &array->layout)->data);
  return 1;
}

static int arithmetic_multiply(lua_State *L) {
  const Array *array = check_operands(L, "'*'");
  Work work = work_on(array, is_number(L, 1) || is_number(L, 2));
  apply(L, kernel_for(BUILTIN_PROD, work.dtype), work, array_new(L, &array->layout)->data);
  return 1;
}

static int arithmetic_divide(lua_State *L) {
  Layout layout = check_operands(L, "'/'")->layout;
  if (dtype_is_integer(layout.dtype)) layout.dtype = DTYPE_FLOAT64;
  const Array *result = array_new(L, &layout);
  Work work = work_on(result, is_number(L, 2));
  apply(L, kernel_quotient(work.dtype), work, result->data);
  return 1;
}

/* -0.0 - x is -x for every float x, zeros included, and -0.0 is 0 in an integer dtype. */
static int arithmetic_negate(lua_State *L) {
  const Array *array = check_numeric(L, 1, "'-'");
  Work work = work_on(array, true);
  lua_settop(L, 1);
  lua_pushnumber(L, -0.0);
  lua_insert(L, 1);
  apply(L, kernel_difference(work.dtype), work, array_new(L, &array->layout)->data);
  return 1;
}

/* a:axpby(alpha, x [, beta]) -> a */
static int arithmetic_axpby(lua_State *L) {
  lua_settop(L, 4);
  const Array *array = check_numeric(L, 1, "axpby");
  const Array *other = array_check(L, 3);
  array_check_alike(L, "axpby", array, other);
  if (other->data != array->data && array_overlaps(array, other))
    other = array_copy_as(L, other, other->layout.dtype);
  bool scaled = !lua_isnil(L, 4);
  Work work = work_on(array, is_number(L, 2) && (!scaled || is_number(L, 4)));
  Operand alpha;
  Operand beta;
  set_number(L, 2, work, &alpha);
  if (scaled) set_number(L, 4, work, &beta);
  Kernel multiply = kernel_for(BUILTIN_PROD, work.dtype);
  Kernel add = kernel_for(BUILTIN_SUM, work.dtype);
  size_t size = dtype_size(work.dtype);
  for (size_t done = 0; done < array->bytes; done += CHUNK_BYTES) {
    size_t count = (array->bytes - done < CHUNK_BYTES ? array->bytes - done : CHUNK_BYTES) / size;
    char *target = (char *)array->data + done;
    Chunk product;
    multiply(&product, &alpha.chunk, (char *)other->data + done, count);
    if (scaled) multiply(target, &beta.chunk, target, count);
    add(target, &product, target, count);
  }
  lua_settop(L, 1);
  return 1;
}

const luaL_Reg arithmetic_methods[] = {{"axpby", arithmetic_axpby}, {NULL, NULL}};

const luaL_Reg arithmetic_metamethods[] = {
    {"__add", arithmetic_add},    {"__sub", arithmetic_subtract}, {"__mul", arithmetic_multiply},
    {"__div", arithmetic_divide}, {"__unm", arithmetic_negate},   {NULL, NULL}};
