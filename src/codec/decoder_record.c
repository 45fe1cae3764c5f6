/* Rebuilds records. The values of one are gathered on the stack, and then put into a copy of the
 * nodes of its shape's model, so no key is hashed. Each takes a byte at least, which keeps the
 * memory in proportion to the input. */
#include "codec/decoder.h"

_Static_assert(FORMAT_SHAPES <= 64, "a shape has a bit in known_shapes");

static void push_table_for(lua_State *L, int pairs) {
  internals_push_table(L, 0, (size_t)1 << (format_pair_class((size_t)pairs) - 1));
}

static void read_shape(Decoder *decoder, unsigned number) {
  lua_State *L = decoder->L;
  int count = *decoder_take(decoder, 1);
  if (number >= FORMAT_SHAPES || count < 1 || count > FORMAT_MOST_FIELDS)
    decoder_fail_as_damaged(decoder, "a record has an impossible shape");
  int models = decoder_own_table(decoder, DECODER_MODELS);
  push_table_for(L, count);
  for (int position = 0; position < count; position++) {
    decoder_push_field(decoder);
    if (lua_type(L, -1) != LUA_TSTRING) decoder_fail_as_damaged(decoder, "a field has no name");
    lua_pushinteger(L, position);
    lua_rawset(L, -3);
  }
  decoder->shapes[number].model = decoder->is_direct ? internals_stack(L, -1)->word.table : NULL;
  decoder->shapes[number].count = count;
  decoder->known_shapes |= UINT64_C(1) << number;
  lua_rawseti(L, models, number + 1);
}

/* These two replace the values on top of the stack by the record. */
static inline bool build_directly(lua_State *L, DecoderShape shape) {
  RawTable *record = raw_table_new_like(internals_state(L), shape.model);
  if (!record) return false;
  const Cell *values = internals_stack(L, -shape.count);
  for (Node *node = record->nodes, *end = node + raw_table_node_count(record); node < end; node++) {
    if (node->value_tag != CELL_INTEGER) continue;
    const Cell *value = &values[node->value.bits];
    node->value = value->word;
    node->value_tag = value->tag;
  }
  internals_pop(L, shape.count);
  internals_push(L, (Cell){{.table = record}, CELL_TABLE});
  return true;
}

static void build(const Decoder *decoder, unsigned number) {
  lua_State *L = decoder->L;
  int count = decoder->shapes[number].count, record = lua_gettop(L) + 1, first = record - count;
  push_table_for(L, count);
  lua_rawgeti(L, decoder->base + DECODER_MODELS, number + 1);
  for (lua_pushnil(L); lua_next(L, record + 1); lua_pop(L, 1)) {
    lua_pushvalue(L, -2);
    lua_pushvalue(L, first + (int)lua_tointeger(L, -2));
    lua_rawset(L, record);
  }
  lua_copy(L, record, first);
  lua_settop(L, first);
}

void decoder_push_record(Decoder *decoder, unsigned tag) {
  unsigned number = *decoder_take(decoder, 1);
  if (tag == TAG_NEW_RECORD) read_shape(decoder, number);
  if (number >= FORMAT_SHAPES || !(decoder->known_shapes >> number & 1))
    decoder_fail_as_damaged(decoder, "a record has an unknown shape");
  DecoderShape shape = decoder->shapes[number];
  for (int left = shape.count; left > 0; left--) {
    if (shape.model) left = decoder_push_leaves(decoder, left);
    if (left > 0) decoder_push_field(decoder);
  }
  if (!shape.model || !build_directly(decoder->L, shape)) build(decoder, number);
}
