#include "binding/coll/reduction_array.h"

#include <lauxlib.h>

#include "core/coll/array_reduce.h"
#include "core/coll/array_scan.h"
#include "core/support/counters.h"

static void combine_in_lua(lua_State *L, void *context) {
  const Reduction *reduction = context;
  const ArrayRound *piece = &reduction->piece;
  Dtype dtype = reduction->arrays.dtype;
  operator_combine_elements(L, SLOT_OPERATOR, dtype, piece->out.data, piece->left, piece->right,
                            piece->out.size / dtype_size(dtype));
}

static void combine(ArrayReduction *arrays, void *out, const void *left, const void *right,
                    size_t count) {
  Reduction *reduction = CONTAINER_OF(arrays, Reduction, arrays);
  double start = counters_begin_operator();
  if (reduction->kernel) {
    reduction->kernel(out, left, right, count);
  } else {
    reduction->piece = (ArrayRound){.out = {out, count * dtype_size(arrays->dtype)}, left, right};
    collective_step(&reduction->base, combine_in_lua);
  }
  counters_end_operator(start);
}

static const void *read_initial(lua_State *L, const Array *array, const Array *out) {
  if (lua_isnil(L, SLOT_EXTRA)) return NULL;
  const Array *initial = arguments_array(L, SLOT_EXTRA, "with an array as the value, initial");
  char texts[2][LAYOUT_TEXT_SIZE];
  if (!layout_equal(&initial->layout, &array->layout))
    luaL_error(L, "initial is %s, but the value is %s", layout_describe(&initial->layout, texts[0]),
               layout_describe(&array->layout, texts[1]));
  values_check_overlap(L, out, initial);
  return initial->data;
}

void reduction_array_prepare(lua_State *L, Reduction *reduction, const Array *array) {
  Builtin builtin = reduction->op.builtin;
  Array *result = reduction->has_result ? values_make_result(L, &array->layout) : NULL;
  ArrayReduction *arrays = &reduction->arrays;
  reduction->is_of_arrays = true;
  reduction->kernel = builtin == BUILTIN_COUNT ? NULL : kernel_for(builtin, array->layout.dtype);
  arrays->collective = &reduction->base.core;
  arrays->schedule = reduction->schedule;
  arrays->root = reduction->base.root;
  arrays->dtype = array->layout.dtype;
  arrays->bytes = array->bytes;
  arrays->input = array->data;
  arrays->output = result ? result->data : NULL;
  arrays->initial = read_initial(L, array, result);
  arrays->builtin = builtin;
  arrays->combine = combine;
}

bool reduction_array_run(Reduction *reduction) {
  if (reduction->schedule == SCHEDULE_REDUCE) return array_reduce_run(&reduction->arrays);
  return array_scan_run(&reduction->arrays);
}
