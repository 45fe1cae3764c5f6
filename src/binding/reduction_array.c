/* Reducing arrays element by element, with a kernel or an elementwise function. */
#include <lauxlib.h>

#include "binding/reduction.h"
#include "core/support/counters.h"

static void combine_in_lua(lua_State *L, void *context) {
  Reduction *reduction = context;
  operator_combine_elements(L, SLOT_OPERATOR, reduction->typed.dtype, reduction->piece.out,
                            reduction->piece.left, reduction->piece.right, reduction->piece.count);
}

static void combine(Typed *typed, void *out, const void *left, const void *right, size_t count) {
  Reduction *reduction = CONTAINER_OF(typed, Reduction, typed);
  double start = counters_begin_operator();
  if (reduction->kernel) {
    reduction->kernel(out, left, right, count);
  } else {
    reduction->piece.out = out;
    reduction->piece.left = left;
    reduction->piece.right = right;
    reduction->piece.count = count;
    collective_step(&reduction->collective, combine_in_lua);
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
  payload_check_overlap(L, out, initial);
  return initial->data;
}

static Array *make_result(lua_State *L, const Array *array) {
  Array *out = array_test(L, SLOT_OUT);
  if (out) {
    payload_check_fit(L, out, &array->layout);
    lua_pushvalue(L, SLOT_OUT);
  } else {
    out = array_new(L, &array->layout);
  }
  lua_replace(L, SLOT_RESULT);
  return out;
}

void reduction_prepare_array(lua_State *L, Reduction *reduction) {
  const Array *array = reduction->array;
  Builtin builtin = reduction->op.builtin;
  Array *result = reduction->has_result ? make_result(L, array) : NULL;
  reduction->kernel = builtin == BUILTIN_COUNT ? NULL : kernel_for(builtin, array->layout.dtype);
  reduction->typed = (Typed){.dtype = array->layout.dtype,
                             .count = array->count,
                             .input = array->data,
                             .output = result ? result->data : NULL,
                             .initial = read_initial(L, array, result),
                             .builtin = builtin,
                             .combine = combine};
}
