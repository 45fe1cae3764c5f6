/* mpi.uniform and mpi.normal. Each element is made from the number at its own position in a stream
 * of array/philox.h, by arithmetic that must stay as it is. */
#include <math.h>

#include "array/internal.h"
#include "array/options.h"
#include "array/philox.h"
#include "base/cast.h"
#include "base/simd.h"

enum { DTYPE = 1, SHAPE, OPTIONS, SEED, OFFSET, LOW, HIGH };

typedef struct {
  Layout layout;
  uint64_t seed, offset;
} Draw;

static uint64_t check_integer(lua_State *L, int index, const char *name) {
  int whole = 0;
  lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
  if (!whole) luaL_argerror(L, OPTIONS, lua_pushfstring(L, "'%s' must be an integer", name));
  return (uint64_t)value;
}

/* Leaves the options at their indices. */
static Draw check_draw(lua_State *L, const char *const names[]) {
  Draw draw = {.layout.dtype = array_check_dtype(L, DTYPE)};
  luaL_argcheck(L, lua_istable(L, OPTIONS), OPTIONS,
                "expected options with a seed, after a shape that is one length or a list");
  lua_settop(L, OPTIONS);
  array_check_shape_between(L, SHAPE, SHAPE, &draw.layout);
  options_read(L, OPTIONS, names);
  draw.seed = check_integer(L, SEED, "seed");
  if (!lua_isnil(L, OFFSET)) draw.offset = check_integer(L, OFFSET, "offset");
  luaL_argcheck(L, draw.offset <= INT64_MAX, OPTIONS, "'offset' is negative");
  return draw;
}

static size_t run_from(const Array *array, size_t first) {
  return array->count - first < PHILOX_RUN ? array->count - first : PHILOX_RUN;
}

static void store_run(const Array *array, size_t first, Dtype from, const void *run) {
  Dtype dtype = array->layout.dtype;
  cast_elements(dtype, (char *)array->data + first * dtype_size(dtype), from, run,
                run_from(array, first));
}

/* Where to make a run of floats: in the array itself, or else in `room`, to be stored. */
static double *floats_for(const Array *array, size_t first, double *room) {
  return array->layout.dtype == DTYPE_FLOAT64 ? (double *)array->data + first : room;
}

/* The bound as the dtype holds it, widened again to 64 bits. */
static void read_bound(lua_State *L, int index, Dtype dtype, void *bound) {
  _Alignas(LARGEST_ELEMENT) char element[LARGEST_ELEMENT];
  if (lua_isnil(L, index)) return;
  if (!array_try_store_element(L, index, dtype, element))
    luaL_argerror(L, OPTIONS,
                  lua_pushfstring(L, "'%s': %s", index == LOW ? "low" : "high",
                                  array_describe_misfit(L, index, dtype)));
  cast_elements(cast_widest(dtype), bound, dtype, element, 1);
}

static void push_integers(lua_State *L, const Draw *draw) {
  __extension__ typedef unsigned __int128 Product;
  Dtype dtype = draw->layout.dtype;
  luaL_argcheck(L, !lua_isnil(L, LOW) && !lua_isnil(L, HIGH), OPTIONS,
                "integers need 'low' and 'high', which are both included");
  uint64_t low = 0;
  uint64_t high = 0;
  read_bound(L, LOW, dtype, &low);
  read_bound(L, HIGH, dtype, &high);
  luaL_argcheck(L, dtype == DTYPE_UINT64 ? low <= high : (int64_t)low <= (int64_t)high, OPTIONS,
                "'low' is above 'high'");
  uint64_t choices = high - low + 1; /* 0 for all 2^64 */
  const Array *array = array_new(L, &draw->layout);
  for (size_t first = 0; first < array->count; first += PHILOX_RUN) {
    PhiloxRoom room;
    size_t count = run_from(array, first);
    uint64_t *words = philox_words(draw->seed, draw->offset + first, &room, count);
    for (size_t i = 0; i < count; i++)
      words[i] = low + (choices ? (uint64_t)((Product)words[i] * choices >> 64) : words[i]);
    store_run(array, first, cast_widest(dtype), words);
  }
}

/* The top 53 bits are the fraction. AVX2 cannot convert 64-bit integers, so 52 of them are set into
 * a float from 1 to 2, and the last is added. */
SIMD_CLONED static void spread(double *out, const uint64_t *words, size_t count, double low,
                               double width, double highest) {
  for (size_t i = 0; i < count; i++) {
    FloatBits most = {.bits = words[i] >> 12 | (FloatBits){1}.bits};
    FloatBits last = {.bits = (0 - (words[i] >> 11 & 1)) & (FloatBits){0x1p-53}.bits};
    double x = low + width * (most.number - 1 + last.number);
    out[i] = x < highest ? x : highest;
  }
}

static void push_floats(lua_State *L, const Draw *draw) {
  Dtype dtype = draw->layout.dtype;
  double low = 0;
  double high = 1;
  read_bound(L, LOW, dtype, &low);
  read_bound(L, HIGH, dtype, &high);
  luaL_argcheck(L, low <= high, OPTIONS, "'low' is above 'high', or one is NaN");
  luaL_argcheck(L, isfinite(high - low), OPTIONS,
                "the distance from 'low' to 'high' is not finite");
  /* Rounding must not carry an element up to `high`. */
  double highest =
      dtype == DTYPE_FLOAT32 ? nextafterf((float)high, (float)low) : nextafter(high, low);
  const Array *array = array_new(L, &draw->layout);
  for (size_t first = 0; first < array->count; first += PHILOX_RUN) {
    PhiloxRoom room;
    double run[PHILOX_RUN];
    double *floats = floats_for(array, first, run);
    size_t count = run_from(array, first);
    spread(floats, philox_words(draw->seed, draw->offset + first, &room, count), count, low,
           high - low, highest);
    if (floats == run) store_run(array, first, DTYPE_FLOAT64, run);
  }
}

/* mpi.uniform(dtype, shape, {seed, offset, low, high}) -> array */
static int random_uniform(lua_State *L) {
  Draw draw = check_draw(L, (const char *const[]){"seed", "offset", "low", "high", NULL});
  Dtype dtype = draw.layout.dtype;
  luaL_argcheck(L, dtype_is_integer(dtype) || dtype_is_float(dtype), DTYPE,
                "expected an integer or float dtype");
  (dtype_is_integer(dtype) ? push_integers : push_floats)(L, &draw);
  return 1;
}

/* mpi.normal(dtype, shape, {seed, offset}) -> array */
static int random_normal(lua_State *L) {
  Draw draw = check_draw(L, (const char *const[]){"seed", "offset", NULL});
  luaL_argcheck(L, dtype_is_float(draw.layout.dtype), DTYPE, "expected a float dtype");
  const Array *array = array_new(L, &draw.layout);
  for (size_t first = 0; first < array->count; first += PHILOX_RUN) {
    double run[PHILOX_RUN];
    double *floats = floats_for(array, first, run);
    philox_normals(draw.seed, draw.offset + first, floats, run_from(array, first));
    if (floats == run) store_run(array, first, DTYPE_FLOAT64, run);
  }
  return 1;
}

const luaL_Reg random_functions[] = {
    {"uniform", random_uniform}, {"normal", random_normal}, {NULL, NULL}};
