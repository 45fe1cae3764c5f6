#include "binding/payload.h"

#include <lauxlib.h>
#include <string.h>

#include "codec/codec.h"

void payload_encode(lua_State *L, int index, Parcel *parcel, const Comm *comm) {
  parcel->head.size = parcel->pieces.size = 0;
  parcel->fragile = false;
  codec_encode(L, index, parcel, comm->family->ride_limit);
}

Array *payload_out(lua_State *L, int index) {
  return lua_isnil(L, index) ? NULL : arguments_array(L, index, "out");
}

void payload_prepare_landing(lua_State *L, int index, Parcel *landing, const Comm *comm) {
  Array *out = payload_out(L, index);
  if (!out || out->bytes <= comm->family->ride_limit) return;
  payload_encode(L, index, landing, comm);
  lua_pop(L, 1);
}

void payload_check_fit(lua_State *L, const Array *out, const Layout *result) {
  if (layout_equal(&out->layout, result)) return;
  char texts[2][LAYOUT_TEXT_SIZE];
  entry_fail(L, "the result does not fit: out is %s, but the result is %s",
             layout_describe(&out->layout, texts[0]), layout_describe(result, texts[1]));
}

bool payload_check_overlap(lua_State *L, const Array *out, const Array *input) {
  if (!out || !input || !out->bytes || !input->bytes) return false;
  uintptr_t first = (uintptr_t)out->data;
  uintptr_t second = (uintptr_t)input->data;
  if (first == second && out->bytes == input->bytes) return true;
  if (first < second + input->bytes && second < first + out->bytes)
    entry_fail(L, "the output overlaps the input in part; it must be the same memory, or apart");
  return false;
}

static void fill(lua_State *L, int out_index, const Layout *layout, const void *elements) {
  Array *out = array_test(L, out_index);
  if (!elements) entry_fail(L, "the result does not fit out, since it is not an array");
  payload_check_fit(L, out, layout);
  if (elements && elements != out->data) memmove(out->data, elements, out->bytes);
  lua_pushvalue(L, out_index);
}

void payload_decode(lua_State *L, Parcel *parcel, int out_index) {
  if (lua_isnil(L, out_index)) {
    codec_decode(L, parcel);
    return;
  }
  Layout layout;
  const void *elements = NULL;
  fill(L, out_index, &layout, codec_peek_array(parcel, &layout, &elements) ? elements : NULL);
}

void payload_store(lua_State *L, int out_index) {
  if (lua_isnil(L, out_index)) return;
  const Array *array = array_test(L, -1);
  fill(L, out_index, array ? &array->layout : NULL, array ? array->data : NULL);
  lua_remove(L, -2);
}
