/* Sums, extremes and the other built-in reductions. Rows are combined into a batch of partial
 * results, which is then folded in halves. The order is thus fixed by the shape alone, whatever
 * vectors the CPU has. */
#include "array/fold.h"

#include <string.h>

#include "array/extreme.h"
#include "array/internal.h"
#include "array/options.h"
#include "base/cast.h"
#include "base/simd.h"

enum { NARROWEST_SCANNED_ROW = 4 };

/* Kernels whose right operand is narrower than the sum, and ones that add products to it. Integers
 * are summed without sign, where they wrap around. */
#define WIDENING_KERNELS(name, Type, Sum)                                                          \
  SIMD_CLONED static void add_##name(void *out, const void *left, const void *right,               \
                                     size_t count) {                                               \
    SIMD_INDEPENDENT for (size_t i = 0; i < count; i++)((Sum *)out)[i] =                           \
        ((const Sum *)left)[i] + (Sum)((const Type *)right)[i];                                    \
  }                                                                                                \
  SIMD_CLONED static void add_products_##name(void *out, const void *left, const void *right,      \
                                              size_t count) {                                      \
    enum { LINE = CACHE_LINE / sizeof(Type) };                                                     \
    const Type *a = left;                                                                          \
    const Type *b = right;                                                                         \
    size_t first = 0;                                                                              \
    for (; first + LINE <= count; first += LINE) {                                                 \
      simd_prefetch(a + first, BATCH_BYTES);                                                       \
      simd_prefetch(b + first, BATCH_BYTES);                                                       \
      SIMD_UNROLLED SIMD_INDEPENDENT for (size_t i = 0; i < LINE; i++)((Sum *)out)[first + i] +=   \
          (Sum)a[first + i] * (Sum)b[first + i];                                                   \
    }                                                                                              \
    for (size_t i = first; i < count; i++) ((Sum *)out)[i] += (Sum)a[i] * (Sum)b[i];               \
  }

#define COMPLEX_WIDENING_KERNELS(name, Type, part)                                                 \
  static void add_##name(void *out, const void *left, const void *right, size_t count) {           \
    add_##part(out, left, right, 2 * count);                                                       \
  }                                                                                                \
  SIMD_CLONED static void add_products_##name(void *out, const void *left, const void *right,      \
                                              size_t count) {                                      \
    const Type *a = left;                                                                          \
    const Type *b = right;                                                                         \
    SIMD_INDEPENDENT for (size_t re = 0, im = 1; re < 2 * count; re += 2, im += 2) {               \
      ((double *)out)[re] += (double)a[re] * b[re] - (double)a[im] * b[im];                        \
      ((double *)out)[im] += (double)a[re] * b[im] + (double)a[im] * b[re];                        \
    }                                                                                              \
  }

#define OF_INTEGERS(name, Type, dtype) WIDENING_KERNELS(name, Type, uint64_t)
#define OF_FLOATS(name, Type, dtype) WIDENING_KERNELS(name, Type, double)
FOR_INTEGER_DTYPES(OF_INTEGERS)
FOR_FLOAT_DTYPES(OF_FLOATS)
COMPLEX_WIDENING_KERNELS(complex64, float, float32)
COMPLEX_WIDENING_KERNELS(complex128, double, float64)

#define ENTRY(name, Type, dtype) [dtype] = {add_##name, add_products_##name},

static const struct {
  Kernel add, add_products;
} widening[DTYPE_COUNT] = {FOR_REAL_DTYPES(ENTRY) ENTRY(complex64, float, DTYPE_COMPLEX64) ENTRY(
    complex128, double, DTYPE_COMPLEX128) ENTRY(uint8, bool, DTYPE_BOOL)};

typedef struct {
  Dtype from, to;
  Extreme extreme; /* or NULL */
  Kernel take_in;  /* combines partial results with elements of the array */
  Kernel combine;  /* and with each other */
  char *out;
} Fold;

static Fold fold_of(Builtin builtin, Dtype from, Dtype to, void *out) {
  Kernel combine = kernel_for(builtin, to);
  return (Fold){from,    to, extreme_for(builtin, from), from == to ? combine : widening[from].add,
                combine, out};
}

static void fold_in_halves(const Fold *fold, char *partial, size_t rows, size_t inner) {
  while (rows > 1) {
    size_t folded = rows / 2;
    rows -= folded;
    fold->combine(partial, partial, partial + rows * inner * dtype_size(fold->to), folded * inner);
  }
}

static void fold_slab(void *context, const char *slab, size_t length, size_t inner,
                      size_t position) {
  const Fold *fold = context;
  size_t row_bytes = inner * dtype_size(fold->to);
  char *out = fold->out + position * dtype_size(fold->to);
  if (inner == 1 && fold->extreme && fold->extreme(out, slab, length)) return;
  size_t rows = length * row_bytes <= BATCH_BYTES ? length : BATCH_BYTES / row_bytes;
  if (rows == 0) rows = 1;
  Batch batch;
  char *partial = rows > 1 ? batch.bytes : out;
  bool starts_with_pair = fold->from == fold->to && length >= 2 * rows;
  if (starts_with_pair)
    fold->combine(partial, slab, slab + rows * row_bytes, rows * inner);
  else
    cast_elements(fold->to, partial, fold->from, slab, rows * inner);
  for (size_t done = starts_with_pair ? 2 * rows : rows; done < length; done += rows) {
    size_t count = (length - done < rows ? length - done : rows) * inner;
    fold->take_in(partial, partial, slab + done * inner * dtype_size(fold->from), count);
  }
  fold_in_halves(fold, partial, rows, inner);
  if (partial != out) memcpy(out, partial, row_bytes);
}

void fold_elements(Builtin builtin, Dtype dtype, void *out, const void *elements, size_t count) {
  Fold fold = fold_of(builtin, dtype, dtype, out);
  fold_slab(&fold, elements, count, 1, 0);
}

static int push_fold(lua_State *L, const Axis *axis, Builtin builtin, Dtype dtype) {
  const Array *result = axis_new_result(L, axis, dtype);
  if (axis->array->count > 0) {
    Fold fold = fold_of(builtin, axis->array->layout.dtype, dtype, result->data);
    axis_visit_slabs(axis, fold_slab, &fold);
  } else {
    _Alignas(LARGEST_ELEMENT) char identity[LARGEST_ELEMENT];
    kernel_identity(builtin, dtype, identity);
    bulk_repeat(result->data, result->bytes, identity, dtype_size(dtype));
  }
  axis_finish_result(L, axis);
  return 1;
}

void fold_check_extreme(lua_State *L, const Axis *axis, bool is_ordered, const char *name) {
  if (is_ordered && axis->length > 0) return;
  const char *cause = !is_ordered                ? "its elements have no order"
                      : axis->number == ALL_AXES ? "it is empty"
                                                 : "the axis is empty";
  luaL_error(L, "the array %s has no %s: %s", array_describe(L, &axis->array->layout), name, cause);
}

void fold_push_reduction(lua_State *L, const Axis *axis, Builtin builtin) {
  Dtype dtype = axis->array->layout.dtype;
  if (builtin == BUILTIN_MIN || builtin == BUILTIN_MAX)
    fold_check_extreme(L, axis, kernel_for(builtin, dtype),
                       builtin == BUILTIN_MIN ? "minimum" : "maximum");
  push_fold(L, axis, builtin, dtype);
}

/* Wide rows go one after the other, and narrow ones column by column. */
void fold_push_scan(lua_State *L, const Axis *axis, Builtin builtin) {
  const Array *array = axis->array;
  char *out = array_new(L, &array->layout)->data;
  const char *in = array->data;
  Kernel combine = kernel_for(builtin, array->layout.dtype);
  ScanKernel scan = kernel_scan(builtin, array->layout.dtype);
  size_t size = dtype_size(array->layout.dtype);
  size_t row_bytes = axis->inner * size;
  size_t slab_bytes = axis->length * row_bytes;
  for (size_t slab = 0; slab < array->bytes; slab += slab_bytes) {
    if (axis->inner < NARROWEST_SCANNED_ROW) {
      for (size_t at = slab; at < slab + row_bytes; at += size)
        scan(out + at, in + at, axis->length, axis->inner);
      continue;
    }
    memcpy(out + slab, in + slab, row_bytes);
    for (size_t at = slab + row_bytes; at < slab + slab_bytes; at += row_bytes)
      combine(out + at, out + at - row_bytes, in + at, axis->inner);
  }
}

/* For the methods that ignored their argument before they took an axis. */
static Axis check_axis_if_given(lua_State *L, const char *method, const char *advice) {
  const Array *array = array_check(L, 1);
  if (options_given(L, 2)) return axis_check(L, array, 2, ALL_AXES);
  bool is_empty_table = lua_istable(L, 2) && lua_rawlen(L, 2) == 0 && !lua_getmetatable(L, 2);
  if (!is_empty_table) options_warn_dropped(L, 2, method, advice);
  return axis_of(array, ALL_AXES);
}

/* a:sum([{axis}]) -> number or array */
static int fold_sum(lua_State *L) {
  Axis axis = check_axis_if_given(L, "sum", "for one axis, write a:sum{axis = k}, counting from 1");
  return push_fold(L, &axis, BUILTIN_SUM, cast_widest(axis.array->layout.dtype));
}

/* a:min([{axis}]) -> number or array */
static int fold_min(lua_State *L) {
  Axis axis = check_axis_if_given(
      L, "min", "for one axis, write a:min{axis = k}, and for two arrays mpi.MIN(a, b)");
  fold_push_reduction(L, &axis, BUILTIN_MIN);
  return 1;
}

/* a:max([{axis}]) -> number or array */
static int fold_max(lua_State *L) {
  Axis axis = check_axis_if_given(
      L, "max", "for one axis, write a:max{axis = k}, and for two arrays mpi.MAX(a, b)");
  fold_push_reduction(L, &axis, BUILTIN_MAX);
  return 1;
}

static void dot_elements(Dtype dtype, void *out, const char *left, const char *right,
                         size_t count) {
  Dtype wide = cast_widest(dtype);
  Fold fold = fold_of(BUILTIN_SUM, wide, wide, out);
  size_t size = dtype_size(wide);
  size_t lanes = count < BATCH_BYTES / size ? count : BATCH_BYTES / size;
  /* Adding to -0.0 keeps the sign of a zero. */
  const double zero = dtype_is_integer(wide) ? 0.0 : -0.0;
  Batch partial;
  memset(&partial, 0, LARGEST_ELEMENT);
  bulk_repeat(&partial, lanes * size, &zero, sizeof zero);
  for (size_t done = 0; done < count; done += lanes) {
    size_t offset = done * dtype_size(dtype);
    widening[dtype].add_products(&partial, left + offset, right + offset,
                                 count - done < lanes ? count - done : lanes);
  }
  fold_in_halves(&fold, partial.bytes, lanes, 1);
  memcpy(out, &partial, size);
}

/* a:dot(b) -> number */
static int fold_dot(lua_State *L) {
  const Array *array = array_check(L, 1);
  const Array *factors = array_check(L, 2);
  if (!layout_equal(&array->layout, &factors->layout))
    return luaL_error(L, "dot needs arrays of one dtype and shape, not %s and %s%s",
                      array_describe(L, &array->layout), array_describe(L, &factors->layout),
                      array->layout.axes == 2 || factors->layout.axes == 2
                          ? "; the matrix product is a:matmul(b)"
                          : "");
  options_warn_dropped(L, 3, "dot", "it sums over all elements; the matrix product is a:matmul(b)");
  char sum[LARGEST_ELEMENT];
  dot_elements(array->layout.dtype, sum, array->data, factors->data, array->count);
  array_push_element(L, cast_widest(array->layout.dtype), sum);
  return 1;
}

const luaL_Reg fold_methods[] = {
    {"sum", fold_sum}, {"dot", fold_dot}, {"min", fold_min}, {"max", fold_max}, {NULL, NULL}};
