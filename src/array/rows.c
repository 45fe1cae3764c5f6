/* take, put, bincount, compress and nonzero. Indices of any integer dtype are read in batches of
 * int64, which one gather and one scatter then serve. */
#include "array/rows.h"

#include <endian.h>
#include <string.h>

#include "array/internal.h"
#include "array/options.h"
#include "base/cast.h"
#include "base/simd.h"

/* With a constant size, memcpy becomes a single move. `stream` is the side that goes in order. */
#define COPY_EACH(size, to, from, stream)                                                          \
  SIMD_UNROLLED for (size_t i = 0; i < count; i++) {                                               \
    simd_prefetch(stream, i *(size) + STREAM_AHEAD);                                               \
    memcpy((char *)out + (to) * (size), (const char *)in + (from) * (size), size);                 \
  }                                                                                                \
  break

#define COPY_ROWS(to, from, stream)                                                                \
  switch (row_bytes) {                                                                             \
  case 1: COPY_EACH(1, to, from, stream);                                                          \
  case 2: COPY_EACH(2, to, from, stream);                                                          \
  case 4: COPY_EACH(4, to, from, stream);                                                          \
  case 8: COPY_EACH(8, to, from, stream);                                                          \
  case 16: COPY_EACH(16, to, from, stream);                                                        \
  default: COPY_EACH(row_bytes, to, from, stream);                                                 \
  }

void rows_gather(void *out, const void *in, size_t row_bytes, const int64_t *indices,
                 size_t count) {
  COPY_ROWS(i, (size_t)indices[i] - 1, out)
}

void rows_scatter(void *out, size_t row_bytes, const int64_t *indices, const void *in, size_t step,
                  size_t count) {
  COPY_ROWS((size_t)indices[i] - 1, i * step, in)
}

static size_t batch_from(size_t first, size_t count) {
  return count - first < INDEX_BATCH ? count - first : INDEX_BATCH;
}

/* A uint64 that is no int64 reads as negative, and so as outside. */
static const int64_t *read_indices(const Array *indices, size_t first, size_t count,
                                   int64_t *room) {
  Dtype dtype = indices->layout.dtype;
  const char *batch = (char *)indices->data + first * dtype_size(dtype);
  size_t bytes = count * dtype_size(dtype);
  for (size_t next = bytes; next < 2 * bytes; next += CACHE_LINE) simd_prefetch(batch, next);
  return cast_if_needed(cast_widest(dtype), room, dtype, batch, count);
}

SIMD_CLONED static bool are_inside(const int64_t *indices, size_t count, uint64_t length) {
  uint64_t signs = 0;
  for (size_t i = 0; i < count; i++)
    signs |= ((uint64_t)indices[i] - 1) | (length - (uint64_t)indices[i]);
  return signs >> 63 == 0;
}

/* As read_indices, but raises at an index that is not from 1 to `length`. */
static const int64_t *read_checked(lua_State *L, const Array *indices, size_t first, size_t length,
                                   int64_t *room) {
  size_t count = batch_from(first, indices->count);
  const int64_t *batch = read_indices(indices, first, count, room);
  if (are_inside(batch, count, length)) return batch;
  size_t i = 0;
  while (are_inside(&batch[i], 1, length)) i++;
  luaL_error(L, "element %I of the indices, %I, is outside 1 to %I%s", (lua_Integer)(first + i) + 1,
             (lua_Integer)batch[i], (lua_Integer)length,
             batch[i] == 0 ? "; indices count from 1" : "");
  return batch;
}

static void check_inside(lua_State *L, const Array *indices, size_t length) {
  int64_t room[INDEX_BATCH];
  for (size_t first = 0; first < indices->count; first += INDEX_BATCH)
    read_checked(L, indices, first, length, room);
}

/* A list is pushed as an array. */
static const Array *check_indices(lua_State *L, int argument) {
  const Array *indices = array_test(L, argument);
  if (!indices) return nested_to_array(L, argument, DTYPE_INT64);
  if (!dtype_is_integer(indices->layout.dtype))
    luaL_error(L, "indices must have an integer dtype, unlike %s; %s",
               array_describe(L, &indices->layout),
               indices->layout.dtype == DTYPE_BOOL ? "mask:nonzero() gives those of a mask"
                                                   : "convert them with astype");
  return indices;
}

/* The axes of `leading`, followed by those that `layout` has after its first `dropped`. */
static Layout join_axes(lua_State *L, const Layout *leading, const Layout *layout, int dropped) {
  Layout joined = *leading;
  joined.dtype = layout->dtype;
  if (leading->axes + layout->axes - dropped > LAYOUT_MAX_AXES)
    luaL_error(L, "an array has at most %d axes", LAYOUT_MAX_AXES);
  for (int axis = dropped; axis < layout->axes; axis++)
    joined.shape[joined.axes++] = layout->shape[axis];
  return joined;
}

static void take(lua_State *L, const Array *out, const Array *array, const Array *indices) {
  size_t row_bytes = array_row_bytes(array);
  int64_t room[INDEX_BATCH];
  for (size_t first = 0; first < indices->count; first += INDEX_BATCH)
    rows_gather((char *)out->data + first * row_bytes, array->data, row_bytes,
                read_checked(L, indices, first, array->layout.shape[0], room),
                batch_from(first, indices->count));
}

Array *rows_push_taken(lua_State *L, const Array *array, const Array *indices) {
  Layout layout = join_axes(L, &indices->layout, &array->layout, 1);
  Array *rows = array_new(L, &layout);
  take(L, rows, array, indices);
  return rows;
}

/* a:take(indices [, {out}]) -> array */
static int rows_take(lua_State *L) {
  lua_settop(L, 3);
  const Array *array = array_check(L, 1);
  const Array *indices = check_indices(L, 2);
  int given = options_read(L, 3, (const char *const[]){"out", NULL});
  Layout layout = join_axes(L, &indices->layout, &array->layout, 1);
  const Array *out = array_push_out(L, given, &layout);
  if (array_overlaps(out, array) || array_overlaps(out, indices)) {
    memcpy(out->data, rows_push_taken(L, array, indices)->data, out->bytes);
    lua_pop(L, 1);
    return 1;
  }
  if (!lua_isnil(L, given)) check_inside(L, indices, array->layout.shape[0]);
  take(L, out, array, indices);
  return 1;
}

/* Pushes a row that has the element at `argument` in every place. NULL if that is no element. */
static const Array *push_filled_row(lua_State *L, int argument, Dtype dtype, size_t width) {
  char element[LARGEST_ELEMENT];
  if (lua_istable(L, argument) || array_test(L, argument)) {
    if (!array_try_store_element(L, argument, dtype, element)) return NULL;
  } else {
    array_store_element(L, argument, dtype, element);
  }
  const Array *row = array_new(L, &(Layout){dtype, 1, {width}});
  bulk_repeat(row->data, row->bytes, element, dtype_size(dtype));
  return row;
}

/* For a complex array, a list of numbers is {re, im}. At another length it must not pass for real
 * values, since those would change their meaning whenever there were two. */
static void refuse_list_of_reals(lua_State *L, int argument, Dtype dtype) {
  if (!dtype_is_complex(dtype) || !lua_istable(L, argument)) return;
  if (lua_rawgeti(L, argument, 1) == LUA_TNUMBER)
    luaL_error(L, "put takes a list of numbers as one complex element, {re, im}; for several, "
                  "give an array, or {{re, im}, ...}");
  lua_pop(L, 1);
}

Put rows_check_put(lua_State *L) {
  const Array *target = array_check(L, 1);
  const Layout *layout = &target->layout;
  const Array *indices = check_indices(L, 2);
  size_t row_bytes = array_row_bytes(target);
  Put put = {target, bulk_apart_from(L, indices, target),
             .width = row_bytes / dtype_size(layout->dtype), .row_bytes = row_bytes};
  const Array *values = push_filled_row(L, 3, layout->dtype, put.width);
  if (!values) {
    refuse_list_of_reals(L, 3, layout->dtype);
    values = bulk_apart_from(L, bulk_check_source(L, 3, layout->dtype), target);
    Layout rows = join_axes(L, &indices->layout, layout, 1);
    Layout row = join_axes(L, &(Layout){0}, layout, 1);
    bool has_no_rows = indices->count == 0 && values->layout.shape[0] == 0;
    put.step = has_no_rows || layout_equal(&values->layout, &rows);
    if (!put.step && !layout_equal(&values->layout, &row))
      luaL_error(L, "put needs a number, one row, or a row for each index, which is %s, not %s",
                 array_describe(L, &rows), array_describe(L, &values->layout));
  }
  put.values = values->data;
  check_inside(L, put.indices, layout->shape[0]);
  return put;
}

static void combine_rows(const Put *put, Builtin builtin, const int64_t *indices,
                         const char *values, size_t count) {
  Dtype dtype = put->target->layout.dtype;
  if (put->width == 1) {
    kernel_scatter(builtin, dtype)(put->target->data, indices, values, put->step, count);
    return;
  }
  Kernel combine = kernel_for(builtin, dtype);
  for (size_t i = 0; i < count; i++) {
    char *row = (char *)put->target->data + ((size_t)indices[i] - 1) * put->row_bytes;
    combine(row, row, values + i * put->step * put->row_bytes, put->width);
  }
}

/* With `L`, it checks the indices as it goes. */
static void put_batches(lua_State *L, const Put *put, Builtin builtin) {
  int64_t room[INDEX_BATCH];
  for (size_t first = 0; first < put->indices->count; first += INDEX_BATCH) {
    size_t count = batch_from(first, put->indices->count);
    const int64_t *indices =
        L ? read_checked(L, put->indices, first, put->target->layout.shape[0], room)
          : read_indices(put->indices, first, count, room);
    const char *values = put->values + first * put->step * put->row_bytes;
    if (builtin == BUILTIN_COUNT)
      rows_scatter(put->target->data, put->row_bytes, indices, values, put->step, count);
    else
      combine_rows(put, builtin, indices, values, count);
  }
}

void rows_put(const Put *put, Builtin builtin) {
  put_batches(NULL, put, builtin);
}

/* Lists are of floats, and arrays are widened as for a sum. */
static const Array *check_weights(lua_State *L, int argument, const Array *indices) {
  const Array *given = array_test(L, argument);
  const Array *weights =
      bulk_check_source(L, argument, given ? cast_widest(given->layout.dtype) : DTYPE_FLOAT64);
  int axes = indices->layout.axes;
  if (weights->layout.axes < axes ||
      memcmp(weights->layout.shape, indices->layout.shape, (size_t)axes * sizeof(size_t)) != 0)
    luaL_error(L, "the indices %s need a weight or a row of weights each, not %s",
               array_describe(L, &indices->layout),
               array_describe(L, &(given ? given : weights)->layout));
  return weights;
}

/* indices:bincount(n [, weights]) -> array */
static int rows_bincount(lua_State *L) {
  static const int64_t one = 1;
  lua_settop(L, 3);
  Put put = {.indices = check_indices(L, 1), .values = (const char *)&one};
  lua_Integer bins = luaL_checkinteger(L, 2);
  luaL_argcheck(L, bins >= 0, 2, "the number of bins is negative");
  Layout layout = {DTYPE_INT64, 1, {(size_t)bins}};
  if (!lua_isnil(L, 3)) {
    const Array *weights = check_weights(L, 3, put.indices);
    layout = join_axes(L, &layout, &weights->layout, put.indices->layout.axes);
    put.values = weights->data;
    put.step = 1;
  }
  put.target = array_new(L, &layout);
  memset(put.target->data, 0, put.target->bytes);
  put.row_bytes = array_row_bytes(put.target);
  put.width = put.row_bytes / dtype_size(layout.dtype);
  put_batches(L, &put, BUILTIN_SUM);
  return 1;
}

static const Array *check_mask(lua_State *L, int argument) {
  const Array *mask = array_test(L, argument);
  if (!mask) mask = nested_to_array(L, argument, DTYPE_BOOL);
  if (mask->layout.dtype != DTYPE_BOOL || mask->layout.axes != 1)
    luaL_error(L, "a mask is a bool array of one axis, not %s; %s",
               array_describe(L, &mask->layout),
               mask->layout.axes == 1 ? "convert it with astype" : "reshape it");
  return mask;
}

SIMD_CLONED static size_t count_true(const uint8_t *mask, size_t length) {
  enum { RUN = 1 << 15 }; /* its count fits 16 bits */
  size_t total = 0;
  for (size_t first = 0; first < length; first += RUN) {
    size_t end = length - first < RUN ? length : first + RUN;
    uint16_t count = 0;
    for (size_t i = first; i < end; i++) count += mask[i] & 1;
    total += count;
  }
  return total;
}

/* Sets the indices of the true elements from `first` to before `end`, and returns their number.
 * They are packed into words of 64 bits, so that there is no branch for each one to mispredict. */
BITS_CLONED static size_t find_true(int64_t *indices, const uint8_t *mask, size_t first,
                                    size_t end) {
  size_t count = 0;
  for (; first + 64 <= end; first += 64) {
    uint64_t bits = 0;
    _Pragma("GCC unroll 8") for (size_t i = 0; i < 64; i += 8) {
      uint64_t eight = 0;
      memcpy(&eight, mask + first + i, sizeof eight);
      bits |= (le64toh(eight) & 0x0101010101010101U) * 0x0102040810204080U >> 56 << i;
    }
    SIMD_UNROLLED
    for (; bits; bits &= bits - 1) indices[count++] = (int64_t)first + 1 + __builtin_ctzll(bits);
  }
  for (; first < end; first++)
    if (mask[first] & 1) indices[count++] = (int64_t)first + 1;
  return count;
}

/* Pushes the rows of the array where the mask is true or, without an array, their indices. */
static int push_selection(lua_State *L, const Array *mask, const Array *array) {
  Layout layout = array ? array->layout : (Layout){DTYPE_INT64, 1, {0}};
  size_t rest = layout.shape[0] = count_true(mask->data, mask->count);
  const Array *result = array_new(L, &layout);
  size_t row_bytes = array_row_bytes(result);
  char *out = result->data;
  for (size_t first = 0; first < mask->count; first += INDEX_BATCH) {
    int64_t indices[INDEX_BATCH];
    bool is_direct = !array && rest >= INDEX_BATCH;
    size_t count = find_true(is_direct ? (int64_t *)out : indices, mask->data, first,
                             first + batch_from(first, mask->count));
    if (count > rest) count = rest; /* a finalizer, or another rank, may have changed the mask */
    if (array)
      rows_gather(out, array->data, row_bytes, indices, count);
    else if (!is_direct)
      memcpy(out, indices, count * row_bytes);
    out += count * row_bytes;
    rest -= count;
  }
  return 1;
}

/* a:compress(mask) -> array */
static int rows_compress(lua_State *L) {
  luaL_argcheck(L, lua_isnoneornil(L, 3), 3, "compress takes no axis; transpose first");
  lua_settop(L, 2);
  const Array *array = array_check(L, 1);
  const Array *mask = check_mask(L, 2);
  if (mask->count != array->layout.shape[0])
    return luaL_error(L, "the mask %s needs an element for each row of the array %s",
                      array_describe(L, &mask->layout), array_describe(L, &array->layout));
  return push_selection(L, mask, array);
}

/* mask:nonzero() -> indices */
static int rows_nonzero(lua_State *L) {
  array_check(L, 1);
  return push_selection(L, check_mask(L, 1), NULL);
}

const luaL_Reg rows_methods[] = {{"take", rows_take},
                                 {"bincount", rows_bincount},
                                 {"compress", rows_compress},
                                 {"nonzero", rows_nonzero},
                                 {NULL, NULL}};
