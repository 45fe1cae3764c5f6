/* Whole arrays made, copied, converted and compared. */
#include <string.h>

#include "array/internal.h"
#include "array/options.h"
#include "base/cast.h"
#include "base/simd.h"

/* mpi.zeros(dtype, d1, ...) -> array */
static int bulk_zeros(lua_State *L) {
  Layout layout = {.dtype = array_check_dtype(L, 1)};
  array_check_shape(L, 2, &layout);
  Array *array = array_new(L, &layout);
  memset(array->data, 0, array->bytes);
  return 1;
}

/* mpi.frombytes(dtype, string) -> array */
static int bulk_frombytes(lua_State *L) {
  Dtype dtype = array_check_dtype(L, 1);
  luaL_checktype(L, 2, LUA_TSTRING);
  size_t size = 0;
  const char *bytes = lua_tolstring(L, 2, &size);
  if (size % dtype_size(dtype) != 0)
    return luaL_argerror(L, 2,
                         lua_pushfstring(L, "%I bytes are not a whole number of %s elements",
                                         (lua_Integer)size, dtype_name(dtype)));
  options_warn_dropped(L, 3, "frombytes",
                       "cut the string with string.sub, and shape the array with reshape");
  Array *array = array_new(L, &(Layout){dtype, 1, {size / dtype_size(dtype)}});
  memcpy(array->data, bytes, size);
  if (dtype == DTYPE_BOOL) element_normalize_bools(array->data, size);
  return 1;
}

/* mpi.isarray(x) -> boolean */
static int bulk_isarray(lua_State *L) {
  lua_pushboolean(L, array_test(L, 1) != NULL);
  return 1;
}

/* a:tobytes() -> string */
static int bulk_tobytes(lua_State *L) {
  const Array *array = array_check(L, 1);
  options_warn_dropped(L, 2, "tobytes", "for another order, transpose first");
  lua_pushlstring(L, array->data, array->bytes);
  return 1;
}

void bulk_convert(lua_State *L, const Array *array, Dtype dtype, void *out) {
  Dtype from = array->layout.dtype;
  size_t done = cast_elements(dtype, out, from, array->data, array->count);
  if (done == array->count) return;
  luaL_error(L, "element %I of the array %s, %s, does not fit dtype %s", (lua_Integer)done + 1,
             array_describe(L, &array->layout),
             array_describe_element(L, from, (char *)array->data + done * dtype_size(from)),
             dtype_name(dtype));
}

Array *array_copy_as(lua_State *L, const Array *array, Dtype dtype) {
  Layout layout = array->layout;
  layout.dtype = dtype;
  Array *copy = array_new(L, &layout);
  bulk_convert(L, array, dtype, copy->data);
  return copy;
}

/* a:copy() -> array */
static int bulk_copy(lua_State *L) {
  const Array *array = array_check(L, 1);
  options_warn_dropped(L, 2, "copy", "for another dtype, write a:astype(dtype)");
  array_copy_as(L, array, array->layout.dtype);
  return 1;
}

/* a:astype(dtype) -> array */
static int bulk_astype(lua_State *L) {
  const Array *array = array_check(L, 1);
  array_copy_as(L, array, array_check_dtype(L, 2));
  return 1;
}

/* Doubles what is filled up to a size that stays in the cache, and goes on copying that. */
void bulk_repeat(void *out, size_t bytes, const void *element, size_t size) {
  enum { LONGEST_RUN = 16 << 10 };
  if (bytes == 0) return;
  memmove(out, element, size);
  for (size_t filled = size; filled < bytes;) {
    size_t run = filled < LONGEST_RUN ? filled : LONGEST_RUN;
    if (run > bytes - filled) run = bytes - filled;
    memcpy((char *)out + filled, out, run);
    filled += run;
  }
}

/* a:fill(x) -> a */
static int bulk_fill(lua_State *L) {
  Array *array = array_check(L, 1);
  char element[LARGEST_ELEMENT];
  options_warn_dropped(L, 3, "fill", "for some rows, write a:slice(first, last):fill(x)");
  lua_settop(L, 2);
  array_store_element(L, 2, array->layout.dtype, element);
  bulk_repeat(array->data, array->bytes, element, dtype_size(array->layout.dtype));
  lua_settop(L, 1);
  return 1;
}

const Array *bulk_check_source(lua_State *L, int argument, Dtype dtype) {
  const Array *source = array_test(L, argument);
  return source && source->layout.dtype == dtype ? source : nested_to_array(L, argument, dtype);
}

const Array *bulk_apart_from(lua_State *L, const Array *source, const Array *target) {
  return array_overlaps(source, target) ? array_copy_as(L, source, source->layout.dtype) : source;
}

const Array *bulk_apart_or_aligned(lua_State *L, const Array *source, const Array *target) {
  bool aligned = source->data == target->data && source->count == target->count &&
                 source->bytes == target->bytes;
  return aligned ? source : bulk_apart_from(L, source, target);
}

void array_assign(lua_State *L, Array *array, int argument) {
  const Array *source = bulk_check_source(L, argument, array->layout.dtype);
  if (!layout_equal(&source->layout, &array->layout))
    luaL_error(L, "cannot assign %s to %s: the shapes differ", array_describe(L, &source->layout),
               array_describe(L, &array->layout));
  memmove(array->data, source->data, array->bytes);
}

/* a:assign(b) -> a */
static int bulk_assign_method(lua_State *L) {
  array_assign(L, array_check(L, 1), 2);
  lua_settop(L, 1);
  return 1;
}

/* Looks at a run without branching, so that it vectorizes, and stops between runs. */
#define EQUAL_FLOATS(name, Type)                                                                   \
  SIMD_CLONED static bool name(const Type *left, const Type *right, size_t count) {                \
    enum { RUN = 1024 };                                                                           \
    size_t differences = 0;                                                                        \
    for (size_t start = 0; start < count && !differences; start += RUN) {                          \
      size_t end = count - start < RUN ? count : start + RUN;                                      \
      for (size_t i = start; i < end; i++) differences += left[i] != right[i];                     \
    }                                                                                              \
    return !differences;                                                                           \
  }

EQUAL_FLOATS(equal_floats, float)
EQUAL_FLOATS(equal_doubles, double)

static bool equal_elements(const Array *left, const Array *right) {
  switch (dtype_part(left->layout.dtype)) {
  case DTYPE_FLOAT32: return equal_floats(left->data, right->data, left->bytes / sizeof(float));
  case DTYPE_FLOAT64: return equal_doubles(left->data, right->data, left->bytes / sizeof(double));
  default: return memcmp(left->data, right->data, left->bytes) == 0;
  }
}

static int bulk_equal(lua_State *L) {
  const Array *left = array_test(L, 1);
  const Array *right = array_test(L, 2);
  lua_pushboolean(L, left && right && layout_equal(&left->layout, &right->layout) &&
                         equal_elements(left, right));
  return 1;
}

const luaL_Reg bulk_functions[] = {
    {"zeros", bulk_zeros}, {"frombytes", bulk_frombytes}, {"isarray", bulk_isarray}, {NULL, NULL}};

const luaL_Reg bulk_methods[] = {
    {"copy", bulk_copy}, {"astype", bulk_astype},        {"tobytes", bulk_tobytes},
    {"fill", bulk_fill}, {"assign", bulk_assign_method}, {NULL, NULL}};

const luaL_Reg bulk_metamethods[] = {{"__eq", bulk_equal}, {NULL, NULL}};
