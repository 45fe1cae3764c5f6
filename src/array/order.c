/* sorted, argsort, unique and searchsorted. To be sorted, elements become unsigned keys in the same
 * order, in which both zeros are equal and all NaNs are equal and last. Integers that lie
 * close together are counted instead. */
#include <math.h>
#include <string.h>

#include "array/fold.h"
#include "array/internal.h"
#include "array/radix.h"
#include "array/rows.h"
#include "base/cast.h"
#include "base/simd.h"

enum { RUN = BATCH_BYTES / sizeof(uint64_t) };

/* For the dtypes of one size, which may be converted in place. Flipping the sign bit orders signed
 * integers, and floats if the other bits of the negative ones are flipped too. */
#define DEFINE_KEYS(bits, Float, infinity)                                                         \
  typedef uint##bits##_t __attribute__((may_alias)) Key##bits;                                     \
  static const Key##bits sign_##bits = (Key##bits)1 << ((bits)-1);                                 \
                                                                                                   \
  /* Returns whether some key stands for several floats. */                                        \
  SIMD_CLONED static bool to_keys_##bits(Dtype dtype, Key##bits *keys, const Key##bits *in,        \
                                         size_t count) {                                           \
    Key##bits merged = 0;                                                                          \
    if (!dtype_is_float(dtype)) {                                                                  \
      Key##bits flip = dtype <= DTYPE_INT64 ? sign_##bits : 0;                                     \
      SIMD_INDEPENDENT for (size_t i = 0; i < count; i++) keys[i] = in[i] ^ flip;                  \
      return false;                                                                                \
    }                                                                                              \
    SIMD_INDEPENDENT for (size_t i = 0; i < count; i++) {                                          \
      int##bits##_t magnitude = (int##bits##_t)(in[i] & ~sign_##bits);                             \
      Key##bits negative = 0 - (in[i] >> ((bits)-1));                                              \
      Key##bits is_nan = 0 - (Key##bits)(magnitude > (infinity));                                  \
      merged |= is_nan | (0 - (Key##bits)(in[i] == sign_##bits));                                  \
      keys[i] = (sign_##bits + (((Key##bits)magnitude ^ negative) - negative)) | is_nan;           \
    }                                                                                              \
    return merged;                                                                                 \
  }                                                                                                \
                                                                                                   \
  SIMD_CLONED static void from_keys_##bits(Dtype dtype, Key##bits *keys, size_t count) {           \
    Key##bits flip = dtype <= DTYPE_INT64 || dtype_is_float(dtype) ? sign_##bits : 0;              \
    Key##bits is_float = 0 - (Key##bits)dtype_is_float(dtype);                                     \
    for (size_t i = 0; i < count; i++) {                                                           \
      Key##bits number = keys[i] ^ flip;                                                           \
      keys[i] = is_float & number & sign_##bits ? (0 - number) | sign_##bits : number;             \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  /* Puts the zeros and NaNs back as they were, in their old order. */                             \
  static void restore_merged_##bits(void *sorted, const void *original, size_t count) {            \
    const Float *in = original;                                                                    \
    size_t zero = 0;                                                                               \
    size_t nan = 0;                                                                                \
    for (size_t i = 0; i < count; i++) {                                                           \
      zero += in[i] < 0;                                                                           \
      nan += !isnan(in[i]);                                                                        \
    }                                                                                              \
    for (size_t i = 0; i < count; i++) {                                                           \
      if (in[i] == 0 && zero < count) ((Float *)sorted)[zero++] = in[i];                           \
      if (isnan(in[i]) && nan < count) ((Float *)sorted)[nan++] = in[i];                           \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  static void sort_##bits(Dtype dtype, void *out, const void *in, void *spare, size_t count) {     \
    bool merged = to_keys_##bits(dtype, out, in, count);                                           \
    radix_sort_##bits(out, spare, count);                                                          \
    from_keys_##bits(dtype, out, count);                                                           \
    if (merged) restore_merged_##bits(out, in, count);                                             \
  }

DEFINE_KEYS(32, float, 0x7f800000)
DEFINE_KEYS(64, double, 0x7ff0000000000000)

static const Array *check_line(lua_State *L, const char *method, int arguments) {
  const Array *array = array_check(L, 1);
  if (dtype_is_complex(array->layout.dtype))
    luaL_error(L, "%s: complex numbers have no order", method);
  if (array->layout.axes != 1)
    luaL_error(L, "%s needs an array of one axis, not %s; reshape it, or take a column with block",
               method, array_describe(L, &array->layout));
  if (!lua_isnoneornil(L, arguments + 1))
    luaL_argerror(L, arguments + 1, "it takes no order and no options");
  return array;
}

/* For elements of 32 or 64 bits. `in` may be the elements of `out`, if the keys tell all. */
static void sort_into(lua_State *L, const Array *out, const void *in) {
  Dtype dtype = out->layout.dtype;
  void *spare = array_new(L, &out->layout)->data;
  (dtype_size(dtype) == sizeof(uint64_t) ? sort_64 : sort_32)(dtype, out->data, in, spare,
                                                              out->count);
  lua_pop(L, 1);
}

/* a:sorted() -> array */
static int order_sorted(lua_State *L) {
  const Array *array = check_line(L, "sorted", 1);
  Dtype dtype = array->layout.dtype;
  bool is_narrow = dtype_size(dtype) < sizeof(uint32_t);
  const Array *sorted =
      is_narrow ? array_copy_as(L, array, DTYPE_INT32) : array_new(L, &array->layout);
  sort_into(L, sorted, (is_narrow ? sorted : array)->data);
  if (is_narrow) array_copy_as(L, sorted, dtype);
  return 1;
}

/* Without a negative zero or a NaN, sorting needs nothing but the keys. */
static bool keys_tell_all(const Array *array) {
  Dtype dtype = array->layout.dtype;
  for (size_t first = 0; dtype_is_float(dtype) && first < array->count; first += RUN) {
    size_t count = array->count - first < RUN ? array->count - first : RUN;
    Batch keys;
    if (dtype == DTYPE_FLOAT64
            ? to_keys_64(dtype, (Key64 *)&keys, (const Key64 *)array->data + first, count)
            : to_keys_32(dtype, (Key32 *)&keys, (const Key32 *)array->data + first, count))
      return false;
  }
  return true;
}

/* sort_own(array) -> array; as a:sorted(), but in the array's own memory where it can */
static int order_sort_own(lua_State *L) {
  const Array *array = check_line(L, "sort", 1);
  if (dtype_size(array->layout.dtype) < sizeof(uint32_t) || !keys_tell_all(array))
    return order_sorted(L);
  sort_into(L, array, array->data);
  lua_settop(L, 1);
  return 1;
}

/* Sets the keys of up to RUN elements from `first` on, and returns their number. */
static size_t read_keys(const Array *array, size_t first, uint64_t keys[RUN]) {
  Dtype dtype = array->layout.dtype;
  size_t count = array->count - first < RUN ? array->count - first : RUN;
  const char *elements = (char *)array->data + first * dtype_size(dtype);
  Batch room;
  to_keys_64(cast_widest(dtype), keys,
             cast_if_needed(cast_widest(dtype), &room, dtype, elements, count), count);
  return count;
}

static int64_t *push_integers(lua_State *L, size_t count) {
  return array_new(L, &(Layout){DTYPE_INT64, 1, {count}})->data;
}

/* Pushes an array that holds the records. */
static const IndexedKey *push_sorted_records(lua_State *L, const Array *array) {
  Layout layout = {DTYPE_UINT64, 2, {array->count, sizeof(IndexedKey) / sizeof(uint64_t)}};
  IndexedKey *records = array_new(L, &layout)->data;
  IndexedKey *spare = array_new(L, &layout)->data;
  uint64_t keys[RUN];
  for (size_t first = 0; first < array->count; first += RUN)
    for (size_t i = 0, count = read_keys(array, first, keys); i < count; i++)
      records[first + i] = (IndexedKey){keys[i], (int64_t)(first + i) + 1};
  radix_sort_indexed(records, spare, array->count);
  lua_pop(L, 1);
  return records;
}

/* The keys of an integer array lie in the `length` from `least` on. */
typedef struct {
  uint64_t least;
  size_t length;
} KeyRange;

/* A length of 0 unless the keys are close enough together for a table with a place for each. */
static KeyRange find_dense_range(const Array *array) {
  enum { MOST_PLACES_AN_ELEMENT = 2 };
  Dtype dtype = array->layout.dtype;
  if (!dtype_is_integer(dtype) || array->count == 0) return (KeyRange){0};
  _Alignas(LARGEST_ELEMENT) char extremes[2 * LARGEST_ELEMENT];
  fold_elements(BUILTIN_MIN, dtype, extremes, array->data, array->count);
  fold_elements(BUILTIN_MAX, dtype, extremes + dtype_size(dtype), array->data, array->count);
  uint64_t keys[RUN];
  read_keys(&(Array){extremes, 2, 2 * dtype_size(dtype), {dtype, 1, {2}}}, 0, keys);
  uint64_t distance = keys[1] - keys[0];
  return (KeyRange){keys[0], distance / MOST_PLACES_AN_ELEMENT < array->count ? distance + 1 : 0};
}

/* As read_keys, but counted from the least. They are kept inside the range even if another rank
 * is changing a shared array. */
SIMD_CLONED static size_t read_places(const Array *array, size_t first, KeyRange range,
                                      uint64_t places[RUN]) {
  size_t count = read_keys(array, first, places);
  for (size_t i = 0; i < count; i++)
    places[i] = places[i] - range.least < range.length ? places[i] - range.least : 0;
  return count;
}

/* Pushes a table of how often each key occurs. */
static int64_t *push_histogram(lua_State *L, const Array *array, KeyRange range) {
  int64_t *table = memset(push_integers(L, range.length), 0, range.length * sizeof *table);
  uint64_t places[RUN];
  for (size_t first = 0; first < array->count; first += RUN)
    for (size_t i = 0, count = read_places(array, first, range, places); i < count; i++)
      table[places[i]]++;
  return table;
}

static void push_order_by_counting(lua_State *L, const Array *array, KeyRange range) {
  int64_t *next = push_histogram(L, array, range);
  int64_t *indices = push_integers(L, array->count);
  for (int64_t place = 0, start = 0; place < (int64_t)range.length; place++) {
    int64_t size = next[place];
    next[place] = start;
    start += size;
  }
  uint64_t places[RUN];
  for (size_t first = 0; first < array->count; first += RUN)
    for (size_t i = 0, count = read_places(array, first, range, places); i < count; i++) {
      size_t slot = (size_t)next[places[i]]++;
      if (slot < array->count) indices[slot] = (int64_t)(first + i) + 1;
    }
}

/* a:argsort() -> indices */
static int order_argsort(lua_State *L) {
  const Array *array = check_line(L, "argsort", 1);
  enum { MOST_STREAMS = 4096 }; /* of stores, that the cache serves */
  KeyRange range = find_dense_range(array);
  if (range.length > 0 && range.length <= MOST_STREAMS) {
    push_order_by_counting(L, array, range);
    return 1;
  }
  const IndexedKey *records = push_sorted_records(L, array);
  int64_t *indices = push_integers(L, array->count);
  for (size_t i = 0; i < array->count; i++) indices[i] = records[i].index;
  return 1;
}

static void push_unique_by_sorting(lua_State *L, const Array *array) {
  enum { AHEAD = 16 };
  const IndexedKey *records = push_sorted_records(L, array);
  size_t distinct = array->count > 0;
  for (size_t i = 1; i < array->count; i++) distinct += records[i].key != records[i - 1].key;
  void *values = array_new(L, &(Layout){array->layout.dtype, 1, {distinct}})->data;
  int64_t *inverse = push_integers(L, array->count);
  int64_t *counts = push_integers(L, distinct);
  /* From the end, so that `counts` is left with the first record of each value. */
  for (size_t i = array->count, value = distinct; i-- > 0;) {
    if (i >= AHEAD) simd_prefetch(&inverse[records[i - AHEAD].index - 1], 0);
    inverse[records[i].index - 1] = (int64_t)value;
    counts[value - 1] = (int64_t)i;
    value -= i > 0 && records[i].key != records[i - 1].key;
  }
  size_t size = dtype_size(array->layout.dtype);
  for (size_t first = 0, count = 0; first < distinct; first += count) {
    int64_t indices[RUN];
    for (count = 0; count < RUN && first + count < distinct; count++) {
      size_t value = first + count;
      indices[count] = records[counts[value]].index;
      counts[value] =
          (value + 1 < distinct ? counts[value + 1] : (int64_t)array->count) - counts[value];
    }
    rows_gather((char *)values + first * size, array->data, size, indices, count);
  }
}

static void push_unique_by_counting(lua_State *L, const Array *array, KeyRange range) {
  int64_t *table = push_histogram(L, array, range);
  size_t distinct = 0;
  for (size_t place = 0; place < range.length; place++) distinct += table[place] != 0;
  Dtype dtype = array->layout.dtype;
  const Array *wide = array_new(L, &(Layout){cast_widest(dtype), 1, {distinct}});
  int values = lua_gettop(L);
  int64_t *inverse = push_integers(L, array->count);
  int64_t *counts = push_integers(L, distinct);
  for (size_t place = 0, value = 0; value < distinct; place++) {
    ((uint64_t *)wide->data)[value] = range.least + place;
    counts[value] = table[place];
    value += table[place] != 0;
    table[place] = (int64_t)value;
  }
  uint64_t places[RUN];
  for (size_t first = 0; first < array->count; first += RUN)
    for (size_t i = 0, count = read_places(array, first, range, places); i < count; i++)
      inverse[first + i] = table[places[i]];
  from_keys_64(wide->layout.dtype, wide->data, distinct);
  if (wide->layout.dtype == dtype) return;
  array_copy_as(L, wide, dtype);
  lua_replace(L, values);
}

/* a:unique() -> values, inverse, counts */
static int order_unique(lua_State *L) {
  const Array *array = check_line(L, "unique", 1);
  KeyRange range = find_dense_range(array);
  if (range.length > 0)
    push_unique_by_counting(L, array, range);
  else
    push_unique_by_sorting(L, array);
  return 3;
}

/* A run of binary searches takes each step together, so that their loads overlap. */
#define DEFINE_SEARCH(name, Type, dtype)                                                           \
  static void search_##name(const void *sorted, size_t length, const void *values, int64_t *found, \
                            size_t count) {                                                        \
    for (size_t i = 0; i < count; i++) found[i] = 1;                                               \
    for (size_t rest = length + 1; rest > 1; rest -= rest / 2) {                                   \
      int64_t half = (int64_t)(rest / 2);                                                          \
      for (size_t i = 0; i < count; i++) {                                                         \
        Type probe = ((const Type *)sorted)[found[i] + half - 2];                                  \
        found[i] +=                                                                                \
            half & -(int64_t)(!(probe >= ((const Type *)values)[i]) & !isnan((double)probe));      \
      }                                                                                            \
    }                                                                                              \
  }

FOR_REAL_DTYPES(DEFINE_SEARCH)

#define ENTRY(name, Type, dtype) [dtype] = search_##name,

typedef void (*Search)(const void *sorted, size_t length, const void *values, int64_t *found,
                       size_t count);

static const Search searches[DTYPE_COUNT] = {[DTYPE_BOOL] = search_uint8, FOR_REAL_DTYPES(ENTRY)};

static void search(const Array *sorted, const char *values, int64_t *found, size_t count) {
  Dtype dtype = sorted->layout.dtype;
  for (size_t first = 0; searches[dtype] && first < count; first += RUN)
    searches[dtype](sorted->data, sorted->count, values + first * dtype_size(dtype), found + first,
                    count - first < RUN ? count - first : RUN);
}

/* A float32 is not less than x just if it is not less than x rounded up. */
static float round_up(double x) {
  float nearest = (float)x;
  return nearest < x ? nextafterf(nearest, INFINITY) : nearest;
}

static const Array *check_sought(lua_State *L, Dtype dtype) {
  const Array *given = array_test(L, 2);
  if (dtype != DTYPE_FLOAT32 || (given && given->layout.dtype == dtype))
    return bulk_check_source(L, 2, dtype);
  const Array *wide = bulk_check_source(L, 2, DTYPE_FLOAT64);
  Layout layout = wide->layout;
  layout.dtype = dtype;
  const Array *values = array_new(L, &layout);
  for (size_t i = 0; i < values->count; i++)
    ((float *)values->data)[i] = round_up(((const double *)wide->data)[i]);
  return values;
}

/* a:searchsorted(values) -> index or indices */
static int order_searchsorted(lua_State *L) {
  const Array *sorted = check_line(L, "searchsorted", 2);
  Dtype dtype = sorted->layout.dtype;
  const Array *values = array_test(L, 2);
  if (!values && !lua_istable(L, 2)) {
    _Alignas(LARGEST_ELEMENT) char element[LARGEST_ELEMENT];
    lua_settop(L, 2);
    array_store_element(L, 2, dtype, element);
    if (dtype == DTYPE_FLOAT32)
      memcpy(element, &(float){round_up(lua_tonumber(L, 2))}, sizeof(float));
    int64_t found = 0;
    search(sorted, element, &found, 1);
    lua_pushinteger(L, found);
    return 1;
  }
  values = check_sought(L, dtype);
  Layout layout = values->layout;
  layout.dtype = DTYPE_INT64;
  search(sorted, values->data, array_new(L, &layout)->data, values->count);
  return 1;
}

const luaL_Reg order_internals[] = {{"sort_own", order_sort_own}, {NULL, NULL}};
const luaL_Reg order_methods[] = {{"sorted", order_sorted},
                                  {"argsort", order_argsort},
                                  {"unique", order_unique},
                                  {"searchsorted", order_searchsorted},
                                  {NULL, NULL}};
