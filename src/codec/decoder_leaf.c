/* What the decoder rebuilds in one step: strings, arrays, code and names. */
#include <lauxlib.h>
#include <stdlib.h>

#include "array/array.h"
#include "base/allocate.h"
#include "codec/decoder.h"
#include "codec/modules.h"
#include "codec/names.h"

void decoder_fail(lua_State *L, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  lua_error(L);
  abort(); /* not reached, but lua_error is not declared so */
}

void decoder_fail_as_damaged(const Decoder *decoder, const char *what) {
  decoder_fail(decoder->L, "the encoded value is damaged near byte %I: %s",
               (lua_Integer)decoder_position(decoder), what);
}

static void require_trust(const Decoder *decoder, const char *what) {
  if (!decoder->source.trusted)
    decoder_fail(decoder->L, "the value holds %s; pass {functions = true} if you trust it", what);
}

static void push_bytes(Decoder *decoder, size_t size) {
  internals_push_string(decoder->L, (const char *)decoder_take(decoder, size), size);
}

static const char *push_text(Decoder *decoder) {
  push_bytes(decoder, decoder_take_count(decoder));
  return lua_tostring(decoder->L, -1);
}

static Span *take_piece(Decoder *decoder) {
  const Payload *payload = decoder->source.payload;
  if (!payload || decoder->next_piece == payload_piece_count(payload) ||
      !payload_pieces(payload)[decoder->next_piece].data)
    decoder_fail_as_damaged(decoder, "a piece is missing");
  return &payload_pieces(payload)[decoder->next_piece++];
}

/* Lua must copy a string. Freeing its piece at once keeps a value of many from needing twice its
 * size. */
static void push_string_piece(Decoder *decoder) {
  Span *piece = take_piece(decoder);
  lua_pushlstring(decoder->L, piece->data, piece->size);
  if (!decoder->source.payload->owns_pieces) return;
  free(piece->data);
  piece->data = NULL;
}

const unsigned char *decoder_read_layout(const unsigned char *in, const unsigned char *end,
                                         Layout *layout, size_t *bytes) {
  if (end - in < 2 || in[0] >= DTYPE_COUNT || in[1] < 1 || in[1] > LAYOUT_MAX_AXES) return NULL;
  layout->dtype = (Dtype)*in++;
  layout->axes = *in++;
  for (int axis = 0; in && axis < layout->axes; axis++)
    in = format_read_count(in, end, &layout->shape[axis]);
  return in && layout_bytes(layout, bytes) ? in : NULL;
}

static size_t take_layout(Decoder *decoder, Layout *layout) {
  size_t bytes = 0;
  Source *source = &decoder->source;
  const unsigned char *end = decoder_read_layout(source->cursor, source->end, layout, &bytes);
  if (!end) decoder_fail_as_damaged(decoder, "an array has an impossible dtype or shape");
  source->cursor = end;
  return bytes;
}

static void check_booleans(const Decoder *decoder, const unsigned char *elements, size_t count) {
  unsigned bits = 0;
  for (size_t i = 0; i < count; i++) bits |= elements[i];
  if (bits > 1) decoder_fail_as_damaged(decoder, "a bool element is neither 0 nor 1");
}

static void push_array(Decoder *decoder) {
  Layout layout;
  size_t bytes = take_layout(decoder, &layout);
  const unsigned char *elements = decoder_take(decoder, bytes);
  bool stored = !decoder->source.payload;
  if (stored && layout.dtype == DTYPE_BOOL) check_booleans(decoder, elements, bytes);
  void *data = memcpy(array_new(decoder->L, &layout)->data, elements, bytes);
  if (stored) format_order_elements(data, bytes, layout.dtype);
}

static void push_array_piece(Decoder *decoder) {
  Layout layout;
  size_t bytes = take_layout(decoder, &layout);
  Span *piece = take_piece(decoder);
  if (piece->size != bytes) decoder_fail_as_damaged(decoder, "a piece has the wrong size");
  if (decoder->source.payload->owns_pieces)
    array_adopt(decoder->L, &layout, &piece->data);
  else
    memcpy(array_new(decoder->L, &layout)->data, piece->data, bytes);
}

void decoder_push_function(Decoder *decoder) {
  require_trust(decoder, "a function");
  uint64_t size = format_read_fixed(decoder_take(decoder, 8), 8);
  const char *code = (const char *)decoder_take(decoder, size < SIZE_MAX ? size : SIZE_MAX);
  if (luaL_loadbufferx(decoder->L, code, size, "=its code", "b") != LUA_OK)
    decoder_fail(decoder->L, "cannot rebuild a function: %s", lua_tostring(decoder->L, -1));
}

/* Pushes a name and its registration. */
static const char *push_registration(Decoder *decoder) {
  require_trust(decoder, "a registered name");
  const char *name = push_text(decoder);
  if (!names_push_registration(decoder->L, -1))
    decoder_fail(decoder->L, "cannot rebuild '%s': that name is not registered", name);
  return name;
}

/* The functions below leave their result on top of whatever else they pushed. */
static void keep_only_top(lua_State *L, int below) {
  lua_copy(L, -1, below + 1);
  lua_settop(L, below + 1);
}

void decoder_push_hooks(Decoder *decoder) {
  lua_State *L = decoder->L;
  int below = lua_gettop(L);
  const char *name = push_registration(decoder);
  if (lua_rawgeti(L, -1, NAMES_DECODE) == LUA_TNIL)
    decoder_fail(L, "cannot rebuild '%s': that name is registered without hooks", name);
  lua_pop(L, 1);
  keep_only_top(L, below);
}

static const char *push_module(Decoder *decoder) {
  lua_State *L = decoder->L;
  require_trust(decoder, "the name of a module");
  const char *name = push_text(decoder);
  if (modules_push_loaded(L)) {
    lua_pushvalue(L, -2);
    lua_rawget(L, -2);
    if (lua_toboolean(L, -1)) return name;
  }
  decoder_fail(L, "cannot rebuild a value from module '%s': that module is not loaded", name);
}

static void push_field(Decoder *decoder) {
  lua_State *L = decoder->L;
  const char *module = push_module(decoder);
  const char *field = push_text(decoder);
  lua_pushvalue(L, -1);
  if (!lua_istable(L, -3) || lua_gettable(L, -3) == LUA_TNIL)
    decoder_fail(L, "cannot rebuild '%s.%s': the module has no such field", module, field);
}

static void push_named(Decoder *decoder, unsigned tag) {
  lua_State *L = decoder->L;
  int below = lua_gettop(L);
  if (tag == TAG_GLOBALS) {
    require_trust(decoder, "the name _G");
    lua_pushglobaltable(L);
  } else if (tag == TAG_MODULE) {
    push_module(decoder);
  } else if (tag == TAG_FIELD) {
    push_field(decoder);
  } else {
    push_registration(decoder);
    lua_rawgeti(L, -1, NAMES_VALUE);
  }
  keep_only_top(L, below);
}

void decoder_push_leaf(Decoder *decoder, unsigned tag) {
  switch (tag) {
  case TAG_STRING: push_text(decoder); break;
  case TAG_STRING_PIECE: push_string_piece(decoder); break;
  case TAG_ARRAY: push_array(decoder); break;
  case TAG_ARRAY_PIECE: push_array_piece(decoder); break;
  case TAG_GLOBALS:
  case TAG_MODULE:
  case TAG_FIELD:
  case TAG_REGISTERED: push_named(decoder, tag); break;
  default:
    if (tag - TAG_SHORT_STRING > FORMAT_LONGEST_SHORT_STRING)
      decoder_fail_as_damaged(decoder, "no whole value starts there");
    push_bytes(decoder, tag - TAG_SHORT_STRING);
  }
}
