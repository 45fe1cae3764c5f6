#include "binding/call/values.h"

#include <lauxlib.h>
#include <string.h>

#include "codec/codec.h"

void values_encode(lua_State *L, int index, Payload *payload, const Comm *comm) {
  payload->head.size = payload->pieces.size = 0;
  payload->fragile = false;
  codec_encode(L, index, payload, comm->channel->eager_limit);
}

Array *values_out(lua_State *L, int index) {
  return lua_isnil(L, index) ? NULL : arguments_array(L, index, "out");
}

void values_prepare_landing(lua_State *L, int index, Payload *landing, const Comm *comm) {
  Array *out = values_out(L, index);
  if (!out || out->bytes <= comm->channel->eager_limit) return;
  values_encode(L, index, landing, comm);
  lua_pop(L, 1);
}

static void check_fit(lua_State *L, const Array *out, const Layout *result) {
  if (layout_equal(&out->layout, result)) return;
  char texts[2][LAYOUT_TEXT_SIZE];
  call_fail(L, "the result does not fit: out is %s, but the result is %s",
            layout_describe(&out->layout, texts[0]), layout_describe(result, texts[1]));
}

Array *values_make_result(lua_State *L, const Layout *layout) {
  Array *out = array_test(L, SLOT_OUT);
  if (out) {
    check_fit(L, out, layout);
    lua_pushvalue(L, SLOT_OUT);
  } else {
    out = array_new(L, layout);
  }
  lua_replace(L, SLOT_RESULT);
  return out;
}

bool values_check_overlap(lua_State *L, const Array *out, const Array *input) {
  if (!out || !input || !out->bytes || !input->bytes) return false;
  uintptr_t first = (uintptr_t)out->data;
  uintptr_t second = (uintptr_t)input->data;
  if (first == second && out->bytes == input->bytes) return true;
  if (first < second + input->bytes && second < first + out->bytes)
    call_fail(L, "the output overlaps the input in part; it must be the same memory, or apart");
  return false;
}

static void fill(lua_State *L, int out_index, const Layout *layout, const void *elements) {
  Array *out = array_test(L, out_index);
  if (!elements) call_fail(L, "the result does not fit out, since it is not an array");
  check_fit(L, out, layout);
  if (elements && elements != out->data) memmove(out->data, elements, out->bytes);
  lua_pushvalue(L, out_index);
}

void values_decode(lua_State *L, Payload *payload, int out_index) {
  if (lua_isnil(L, out_index)) {
    codec_decode(L, payload);
    return;
  }
  Layout layout;
  const void *elements = NULL;
  fill(L, out_index, &layout, codec_peek_array(payload, &layout, &elements) ? elements : NULL);
}

void values_store(lua_State *L, int out_index) {
  if (lua_isnil(L, out_index)) return;
  const Array *array = array_test(L, -1);
  fill(L, out_index, array ? &array->layout : NULL, array ? array->data : NULL);
  lua_remove(L, -2);
}
