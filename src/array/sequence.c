/* Arrays made by counting, and by joining others. */
#include <math.h>
#include <string.h>

#include "array/internal.h"
#include "base/cast.h"
#include "base/simd.h"

enum { DTYPE = 1, FIRST, LAST, STEP };
enum { RUN = BATCH_BYTES / sizeof(int64_t) };

static Array *push_line(lua_State *L, Dtype dtype, uint64_t length) {
  return array_new(L, &(Layout){dtype, 1, {length}});
}

/* Sets `count` elements from `first` on to the int64 or float64 in `numbers`. */
static void store_run(lua_State *L, const Array *array, size_t first, Dtype from,
                      const void *numbers, size_t count) {
  Dtype dtype = array->layout.dtype;
  size_t done =
      cast_elements(dtype, (char *)array->data + first * dtype_size(dtype), from, numbers, count);
  if (done == count) return;
  luaL_error(L, "element %I of the sequence, %s, does not fit dtype %s",
             (lua_Integer)(first + done) + 1,
             array_describe_element(L, from, (const char *)numbers + done * dtype_size(from)),
             dtype_name(dtype));
}

/* As in a `for` loop, a limit that is a float is rounded towards the start and clipped. */
static uint64_t count_integers(lua_State *L, lua_Integer first, lua_Integer step) {
  lua_Integer last = lua_tointeger(L, LAST);
  if (!lua_isinteger(L, LAST)) {
    double limit = (step > 0 ? floor : ceil)(lua_tonumber(L, LAST));
    if (!lua_numbertointeger(limit, &last)) {
      if ((limit > 0) != (step > 0)) return 0;
      last = step > 0 ? LUA_MAXINTEGER : LUA_MININTEGER;
    }
  }
  if (step > 0 ? last < first : last > first) return 0;
  uint64_t steps = step > 0 ? ((uint64_t)last - (uint64_t)first) / (uint64_t)step
                            : ((uint64_t)first - (uint64_t)last) / (0 - (uint64_t)step);
  return steps + (steps < UINT64_MAX);
}

SIMD_CLONED static void count_up(uint64_t *out, uint64_t next, uint64_t step, size_t count) {
  for (size_t i = 0; i < count; i++, next += step) out[i] = next;
}

SIMD_CLONED static void count_up_exactly(double *out, double first, double step, int count) {
  for (int i = 0; i < count; i++) out[i] = first + i * step;
}

static bool is_exact_as_float(double whole) {
  return fabs(whole) < 0x1p52;
}

static void push_integers(lua_State *L, Dtype dtype, lua_Integer first, lua_Integer step) {
  const Array *array = push_line(L, dtype, count_integers(L, first, step));
  if (dtype == DTYPE_INT64) {
    count_up(array->data, (uint64_t)first, (uint64_t)step, array->count);
    return;
  }
  for (size_t done = 0; done < array->count; done += RUN) {
    size_t count = array->count - done < RUN ? array->count - done : RUN;
    uint64_t start = (uint64_t)first + done * (uint64_t)step;
    if (dtype == DTYPE_FLOAT64 &&
        is_exact_as_float(fabs((double)(int64_t)start) + RUN * fabs((double)step))) {
      count_up_exactly((double *)array->data + done, (double)(int64_t)start, (double)step,
                       (int)count);
      continue;
    }
    uint64_t numbers[RUN];
    count_up(numbers, start, (uint64_t)step, count);
    store_run(L, array, done, DTYPE_INT64, numbers, count);
  }
}

/* Sets a whole run if that is sure to go on in equal steps: floats of one sign and exponent are
 * evenly spaced, so among them adding `step` always rounds alike. Returns the number of elements.
 */
static size_t count_evenly(double *numbers, double *next, double last, double step) {
  double second = *next + step;
  double stride = second - *next;
  double beyond = *next + (RUN + 1) * stride;
  if (second + step - second != stride || (step > 0 ? beyond > last : beyond < last) ||
      (FloatBits){*next}.bits >> 52 != (FloatBits){beyond}.bits >> 52)
    return 0;
  count_up_exactly(numbers, *next, stride, RUN);
  numbers[0] = *next; /* which may be -0.0 */
  *next += RUN * stride;
  return RUN;
}

/* Stores as many as the array has room for, and returns how many there are. */
static size_t count_floats(lua_State *L, const Array *array, double next, double last,
                           double step) {
  double sign = copysign(1, step);
  for (size_t done = 0;; done += RUN) {
    size_t room = done < array->count ? array->count - done : 0;
    double batch[RUN];
    bool is_direct = array->layout.dtype == DTYPE_FLOAT64 && room >= RUN;
    double *numbers = is_direct ? (double *)array->data + done : batch;
    size_t count = count_evenly(numbers, &next, last, step);
    for (; count < RUN && next * sign <= last * sign; count++) {
      numbers[count] = next;
      next += step;
    }
    if (!is_direct && room > 0)
      store_run(L, array, done, DTYPE_FLOAT64, numbers, count < room ? count : room);
    if (count < RUN) return done + count;
    if (next + step == next)
      luaL_error(L, "the sequence has no end: its step is too small to change %f", next);
  }
}

/* A `for` loop adds its step again and again. The rounding errors can gain or lose it an element
 * against the estimate, and the array is then made a second time. */
static void push_floats(lua_State *L, Dtype dtype, double first, double last, double step) {
  double estimate = fmin(fmax(floor((last - first) / step) + 1, 0), 0x1p63);
  const Array *array = push_line(L, dtype, (uint64_t)estimate);
  size_t count = count_floats(L, array, first, last, step);
  if (count == array->count) return;
  lua_pop(L, 1);
  count_floats(L, push_line(L, dtype, count), first, last, step);
}

/* mpi.sequence(dtype, first, last [, step]) -> array */
static int sequence_count(lua_State *L) {
  Dtype dtype = array_check_dtype(L, DTYPE);
  luaL_argcheck(L, dtype != DTYPE_BOOL, DTYPE, "a sequence is of numbers");
  lua_settop(L, STEP);
  if (lua_isnil(L, STEP)) {
    lua_pushinteger(L, 1);
    lua_replace(L, STEP);
  }
  for (int argument = FIRST; argument <= STEP; argument++) {
    luaL_checktype(L, argument, LUA_TNUMBER);
    luaL_argcheck(L, isfinite(lua_tonumber(L, argument)), argument, "it is not finite");
  }
  luaL_argcheck(L, lua_tonumber(L, STEP) != 0, STEP, "the step is zero");
  if (lua_isinteger(L, FIRST) && lua_isinteger(L, STEP))
    push_integers(L, dtype, lua_tointeger(L, FIRST), lua_tointeger(L, STEP));
  else
    push_floats(L, dtype, lua_tonumber(L, FIRST), lua_tonumber(L, LAST), lua_tonumber(L, STEP));
  return 1;
}

/* The list keeps the array alive. */
static const Array *part_at(lua_State *L, lua_Integer index) {
  lua_rawgeti(L, 1, index);
  const Array *part = array_test(L, -1);
  if (!part)
    luaL_argerror(
        L, 1,
        lua_pushfstring(L, "entry %I is a %s value, not an array", index, luaL_typename(L, -1)));
  lua_pop(L, 1);
  return part;
}

/* An array without rows joins anything. */
static Layout joined_layout(lua_State *L, lua_Integer count) {
  Layout joined = part_at(L, 1)->layout;
  for (lua_Integer index = 2; index <= count; index++) {
    const Layout *part = &part_at(L, index)->layout;
    size_t rows = joined.shape[0];
    if (part->shape[0] == 0) continue;
    if (rows == 0) joined = *part;
    joined.shape[0] = part->shape[0];
    bool joins = layout_equal(&joined, part);
    joined.shape[0] = rows;
    if (!joins)
      luaL_argerror(L, 1,
                    lua_pushfstring(L, "entry %I, %s, does not join the rows before it, %s", index,
                                    array_describe(L, part), array_describe(L, &joined)));
    luaL_argcheck(L, !__builtin_add_overflow(rows, part->shape[0], &joined.shape[0]), 1,
                  "the number of rows overflows");
  }
  return joined;
}

/* mpi.concat(arrays) -> array */
static int sequence_concat(lua_State *L) {
  luaL_argexpected(L, lua_istable(L, 1), 1, "list of arrays");
  luaL_argcheck(L, lua_isnoneornil(L, 2), 2,
                "concat joins one list of arrays, along the first axis");
  lua_settop(L, 1);
  lua_Integer count = (lua_Integer)lua_rawlen(L, 1);
  luaL_argcheck(L, !nested_has_stray_keys(L, count), 1,
                "its keys do not count from 1 without a gap");
  luaL_argcheck(L, count > 0, 1, "the list is empty, so the result has no dtype");
  Layout layout = joined_layout(L, count);
  const Array *joined = array_new(L, &layout);
  size_t filled = 0;
  for (lua_Integer index = 1; index <= count; index++) {
    const Array *part = part_at(L, index);
    luaL_argcheck(L, part->bytes <= joined->bytes - filled, 1, "a finalizer has changed the list");
    memcpy((char *)joined->data + filled, part->data, part->bytes);
    filled += part->bytes;
  }
  return 1;
}

const luaL_Reg sequence_functions[] = {
    {"sequence", sequence_count}, {"concat", sequence_concat}, {NULL, NULL}};
