#include "workflow/mergesort.h"

#include <lauxlib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "array/array.h"
#include "base/allocate.h"

enum { SHORT_RUN = 12 };

#define INTEGER_LESS(a, b) ((a) < (b))
/* NaN goes last. Without branches, so that the merge has none to mispredict. */
#define FLOAT_LESS(a, b) (!((a) >= (b)) & !isnan(a))

/* Top down, skipping halves that are already in order, so that joined sorted runs cost no more than
 * their merge. `spare` has room for half of the elements. */
#define DEFINE_SORT(name, Type, LESS)                                                              \
  typedef Type name##_element;                                                                     \
                                                                                                   \
  static void name##_insert(name##_element *values, size_t count) {                                \
    for (size_t i = 1; i < count; i++) {                                                           \
      Type value = values[i];                                                                      \
      size_t hole = i;                                                                             \
      for (; hole > 0 && LESS(value, values[hole - 1]); hole--) values[hole] = values[hole - 1];   \
      values[hole] = value;                                                                        \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  static void name##_merge(name##_element *values, size_t half, size_t count,                      \
                           name##_element *spare) {                                                \
    memcpy(spare, values, half * sizeof *values);                                                  \
    size_t left = 0;                                                                               \
    size_t right = half;                                                                           \
    while (left < half && right < count) {                                                         \
      const name##_element *heads[] = {&spare[left], &values[right]};                              \
      size_t from_right = LESS(values[right], spare[left]);                                        \
      values[left + right - half] = *heads[from_right];                                            \
      right += from_right;                                                                         \
      left += 1 - from_right;                                                                      \
    }                                                                                              \
    memcpy(&values[left + right - half], &spare[left], (half - left) * sizeof *values);            \
  }                                                                                                \
                                                                                                   \
  static void name(void *data, size_t count, void *spare) {                                        \
    name##_element *values = data;                                                                 \
    size_t half = count / 2;                                                                       \
    if (count <= SHORT_RUN) {                                                                      \
      name##_insert(values, count);                                                                \
      return;                                                                                      \
    }                                                                                              \
    name(values, half, spare);                                                                     \
    name(values + half, count - half, spare);                                                      \
    if (LESS(values[half], values[half - 1])) name##_merge(values, half, count, spare);            \
  }

DEFINE_SORT(sort_int8, int8_t, INTEGER_LESS)
DEFINE_SORT(sort_int16, int16_t, INTEGER_LESS)
DEFINE_SORT(sort_int32, int32_t, INTEGER_LESS)
DEFINE_SORT(sort_int64, int64_t, INTEGER_LESS)
DEFINE_SORT(sort_uint8, uint8_t, INTEGER_LESS)
DEFINE_SORT(sort_uint16, uint16_t, INTEGER_LESS)
DEFINE_SORT(sort_uint32, uint32_t, INTEGER_LESS)
DEFINE_SORT(sort_uint64, uint64_t, INTEGER_LESS)
DEFINE_SORT(sort_float32, float, FLOAT_LESS)
DEFINE_SORT(sort_float64, double, FLOAT_LESS)

typedef void Sort(void *data, size_t count, void *spare);

static Sort *const sorts[DTYPE_COUNT] = {
    [DTYPE_INT8] = sort_int8,       [DTYPE_INT16] = sort_int16,   [DTYPE_INT32] = sort_int32,
    [DTYPE_INT64] = sort_int64,     [DTYPE_UINT8] = sort_uint8,   [DTYPE_UINT16] = sort_uint16,
    [DTYPE_UINT32] = sort_uint32,   [DTYPE_UINT64] = sort_uint64, [DTYPE_FLOAT32] = sort_float32,
    [DTYPE_FLOAT64] = sort_float64, [DTYPE_BOOL] = sort_uint8};

/* sort_elements(array) -> array, sorted in place */
static int mergesort_elements(lua_State *L) {
  Array *array = array_check(L, 1);
  Sort *sort = sorts[array->layout.dtype];
  if (!sort) return luaL_argerror(L, 1, "complex numbers have no order");
  size_t spare_bytes = array->bytes / 2;
  void *spare = allocate_large(spare_bytes);
  if (!spare) return luaL_error(L, "not enough memory");
  sort(array->data, array->count, spare);
  free(spare);
  lua_settop(L, 1);
  return 1;
}

void mergesort_open(lua_State *L) {
  lua_pushcfunction(L, mergesort_elements);
  lua_setfield(L, -2, "sort_elements");
}
