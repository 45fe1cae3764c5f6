/* One value from all elements. Chunks are combined into a chunk of partial results, which is then
 * folded in halves. The order is thus fixed by the size alone, whatever vectors the CPU has. */
#include <string.h>

#include "array/internal.h"
#include "base/cast.h"
#include "base/kernel.h"

typedef struct {
  const Array *array;
  const Array *factors; /* to multiply the elements by, or NULL */
  Dtype dtype;          /* to compute in */
  Chunk rooms[2];
} Terms;

static const void *fetch(const Array *array, Dtype dtype, Chunk *room, size_t first, size_t count) {
  Dtype from = array->layout.dtype;
  return cast_if_needed(dtype, room, from, (char *)array->data + first * dtype_size(from), count);
}

static const void *next_terms(Terms *terms, size_t first, size_t count) {
  const void *values = fetch(terms->array, terms->dtype, &terms->rooms[0], first, count);
  if (!terms->factors) return values;
  const void *factors = fetch(terms->factors, terms->dtype, &terms->rooms[1], first, count);
  kernel_for(BUILTIN_PROD, terms->dtype)(&terms->rooms[0], values, factors, count);
  return &terms->rooms[0];
}

/* Pushes zero if there are no elements. */
static int push_fold(lua_State *L, Builtin builtin, Dtype dtype, const Array *array,
                     const Array *factors) {
  Terms terms; /* without an initializer, which would clear the rooms */
  terms.array = array;
  terms.factors = factors;
  terms.dtype = dtype;
  Kernel combine = kernel_for(builtin, dtype);
  size_t size = dtype_size(dtype);
  size_t lanes = array->count < CHUNK_BYTES / size ? array->count : CHUNK_BYTES / size;
  Chunk partial;
  memset(&partial, 0, LARGEST_ELEMENT);
  memcpy(&partial, next_terms(&terms, 0, lanes), lanes * size);
  for (size_t done = lanes; done < array->count; done += lanes) {
    size_t count = array->count - done < lanes ? array->count - done : lanes;
    combine(&partial, &partial, next_terms(&terms, done, count), count);
  }
  while (lanes > 1) {
    size_t folded = lanes / 2;
    lanes -= folded;
    combine(&partial, &partial, partial.bytes + lanes * size, folded);
  }
  array_push_element(L, dtype, &partial);
  return 1;
}

/* a:sum() -> number */
static int fold_sum(lua_State *L) {
  const Array *array = array_check(L, 1);
  return push_fold(L, BUILTIN_SUM, cast_widest(array->layout.dtype), array, NULL);
}

/* a:dot(b) -> number */
static int fold_dot(lua_State *L) {
  const Array *array = array_check(L, 1);
  const Array *factors = array_check(L, 2);
  array_check_alike(L, "dot", array, factors);
  return push_fold(L, BUILTIN_SUM, cast_widest(array->layout.dtype), array, factors);
}

static int push_extreme(lua_State *L, Builtin builtin, const char *name) {
  const Array *array = array_check(L, 1);
  if (array->count == 0 || !kernel_for(builtin, array->layout.dtype))
    return luaL_error(L, "the array %s has no %s: %s", array_describe(L, &array->layout), name,
                      array->count ? "its elements have no order" : "it is empty");
  return push_fold(L, builtin, array->layout.dtype, array, NULL);
}

/* a:min() -> number */
static int fold_min(lua_State *L) {
  return push_extreme(L, BUILTIN_MIN, "minimum");
}

/* a:max() -> number */
static int fold_max(lua_State *L) {
  return push_extreme(L, BUILTIN_MAX, "maximum");
}

const luaL_Reg fold_methods[] = {
    {"sum", fold_sum}, {"dot", fold_dot}, {"min", fold_min}, {"max", fold_max}, {NULL, NULL}};
