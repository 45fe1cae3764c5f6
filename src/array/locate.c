/* argmin and argmax: where the first least or greatest element is, or else the first NaN. */
#include <math.h>
#include <string.h>

#include "array/fold.h"
#include "array/internal.h"
#include "base/simd.h"

enum { SHORTEST_FOLDED = 32, BLOCK_BYTES = 256 << 10, SEARCH_RUN = 32 };

/* Where an element of the row beats the best so far, it becomes the best, found at `index`. */
typedef void (*Challenge)(void *best, int64_t *found, const void *row, int64_t index, size_t count);

#define CHALLENGE(name, Type, order)                                                               \
  SIMD_CLONED static void name(void *best, int64_t *found, const void *row, int64_t index,         \
                               size_t count) {                                                     \
    SIMD_INDEPENDENT for (size_t i = 0; i < count; i++) {                                          \
      Type old = ((Type *)best)[i];                                                                \
      Type x = ((const Type *)row)[i];                                                             \
      int64_t beats = -(int64_t)(!(old order x) & !isnan((double)old));                            \
      ((Type *)best)[i] = beats ? x : old;                                                         \
      found[i] ^= (found[i] ^ index) & beats;                                                      \
    }                                                                                              \
  }

#define CHALLENGES(name, Type, dtype)                                                              \
  CHALLENGE(challenge_min_##name, Type, <=)                                                        \
  CHALLENGE(challenge_max_##name, Type, >=)

FOR_REAL_DTYPES(CHALLENGES)

#define ENTRY(name, Type, dtype) [dtype] = {challenge_min_##name, challenge_max_##name},

static const struct { Challenge min, max; } kernels[DTYPE_COUNT] = {FOR_REAL_DTYPES(ENTRY)};

/* The place of the first element with the same bits. It looks at whole runs without a branch. */
#define FIND(bits)                                                                                 \
  SIMD_CLONED static size_t find_##bits(const void *elements, size_t count, const void *element) { \
    typedef uint##bits##_t __attribute__((may_alias)) Bits;                                        \
    size_t first = 0;                                                                              \
    for (; first + SEARCH_RUN < count; first += SEARCH_RUN) {                                      \
      Bits hits = 0;                                                                               \
      SIMD_UNROLLED for (size_t i = 0; i < SEARCH_RUN; i++) hits |=                                \
          -(Bits)(((const Bits *)elements)[first + i] == *(const Bits *)element);                  \
      if (hits) break;                                                                             \
    }                                                                                              \
    while (first + 1 < count && ((const Bits *)elements)[first] != *(const Bits *)element)         \
      first++;                                                                                     \
    return first;                                                                                  \
  }

FIND(8)
FIND(16)
FIND(32)
FIND(64)

static double float_at(Dtype dtype, const void *elements, size_t i) {
  return dtype == DTYPE_FLOAT32 ? ((const float *)elements)[i] : ((const double *)elements)[i];
}

/* For an element that is there. Only zeros and NaNs are equal without having the same bits. */
static size_t find(Dtype dtype, const void *elements, size_t count, const void *element) {
  if (dtype_is_float(dtype) && !islessgreater(float_at(dtype, element, 0), 0)) {
    bool is_zero = float_at(dtype, element, 0) == 0;
    size_t i = 0;
    while (i + 1 < count &&
           !(is_zero ? float_at(dtype, elements, i) == 0 : isnan(float_at(dtype, elements, i))))
      i++;
    return i;
  }
  switch (dtype_size(dtype)) {
  case 1: return find_8(elements, count, element);
  case 2: return find_16(elements, count, element);
  case 4: return find_32(elements, count, element);
  default: return find_64(elements, count, element);
  }
}

typedef struct {
  Builtin builtin;
  Dtype dtype;
  Challenge challenge;
  int64_t *out;
} Search;

/* Finds the block that holds the best element by folding each, and then searches only that. */
static int64_t locate_in_line(const Search *search, const char *line, size_t length) {
  size_t size = dtype_size(search->dtype);
  size_t block = BLOCK_BYTES >> __builtin_ctzl(size);
  _Alignas(LARGEST_ELEMENT) char best[LARGEST_ELEMENT];
  _Alignas(LARGEST_ELEMENT) char extreme[LARGEST_ELEMENT];
  memcpy(best, line, size);
  int64_t start = 0;
  for (size_t first = 0; first < length; first += block) {
    fold_elements(search->builtin, search->dtype, extreme, line + first * size,
                  length - first < block ? length - first : block);
    search->challenge(best, &start, extreme, (int64_t)first, 1);
  }
  return start + 1 +
         (int64_t)find(search->dtype, line + (size_t)start * size, length - (size_t)start, best);
}

static void locate_in_slab(void *context, const char *slab, size_t length, size_t inner,
                           size_t position) {
  const Search *search = context;
  int64_t *found = search->out + position;
  if (inner == 1 && length >= SHORTEST_FOLDED) {
    *found = locate_in_line(search, slab, length);
    return;
  }
  size_t size = dtype_size(search->dtype);
  size_t columns = BATCH_BYTES / size;
  for (size_t first = 0; first < inner; first += columns) {
    size_t count = inner - first < columns ? inner - first : columns;
    Batch best;
    memcpy(&best, slab + first * size, count * size);
    for (size_t i = first; i < first + count; i++) found[i] = 1;
    for (size_t row = 1; row < length; row++)
      search->challenge(&best, found + first, slab + (row * inner + first) * size, (int64_t)row + 1,
                        count);
  }
}

static int push_location(lua_State *L, Builtin builtin) {
  const Array *array = array_check(L, 1);
  Axis axis = axis_check(L, array, 2, ALL_AXES);
  Dtype dtype = array->layout.dtype == DTYPE_BOOL ? DTYPE_UINT8 : array->layout.dtype;
  bool least = builtin == BUILTIN_MIN;
  fold_check_extreme(L, &axis, !dtype_is_complex(dtype), least ? "minimum" : "maximum");
  Search search = {builtin, dtype, least ? kernels[dtype].min : kernels[dtype].max,
                   axis_new_result(L, &axis, DTYPE_INT64)->data};
  if (array->count > 0) axis_visit_slabs(&axis, locate_in_slab, &search);
  axis_finish_result(L, &axis);
  return 1;
}

/* a:argmin([{axis}]) -> index or array */
static int locate_argmin(lua_State *L) {
  return push_location(L, BUILTIN_MIN);
}

/* a:argmax([{axis}]) -> index or array */
static int locate_argmax(lua_State *L) {
  return push_location(L, BUILTIN_MAX);
}

const luaL_Reg locate_methods[] = {
    {"argmin", locate_argmin}, {"argmax", locate_argmax}, {NULL, NULL}};
