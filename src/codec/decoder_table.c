/* Making tables and giving them their metatables. */
#include "codec/decoder.h"

enum { LARGEST_PAIR_CLASS = 31 };

/* Every entry takes at least a byte, and every pair two, that no other table can count. Holding the
 * claims of all tables together to that keeps the memory they get in proportion to the input. */
lua_Integer decoder_push_table(Decoder *decoder) {
  unsigned pair_class = *decoder_take(decoder, 1);
  size_t length = decoder_take_count(decoder);
  size_t room = pair_class && pair_class <= LARGEST_PAIR_CLASS ? (size_t)1 << (pair_class - 1) : 0;
  size_t limit = decoder_available(decoder);
  if (limit > decoder->unclaimed) limit = decoder->unclaimed;
  if (pair_class > LARGEST_PAIR_CLASS || length > limit || room > limit - length)
    decoder_fail_as_damaged(decoder, "a table claims more entries than there are bytes");
  decoder->unclaimed -= length + room;
  internals_push_table(decoder->L, length, room);
  return (lua_Integer)length;
}

/* A finalizer made of tables that call each other would hang the collector. */
static void set_metatable(Decoder *decoder) {
  lua_State *L = decoder->L;
  if (!lua_istable(L, -1)) decoder_fail(L, "cannot rebuild a table: its metatable is no table");
  if (!decoder->source.trusted) {
    lua_pushliteral(L, "__gc");
    if (lua_rawget(L, -2) != LUA_TNIL)
      decoder_fail(L, "the value has a finalizer; pass {functions = true} if you trust it");
    lua_pop(L, 1);
  }
  lua_setmetatable(L, -2);
}

/* Lua looks for __gc only when a metatable is set. In a cycle that can be before the metatable is
 * complete, so such tables have it set again at the end. */
void decoder_set_metatable(Decoder *decoder) {
  set_metatable(decoder);
  if (decoder->open_shared == 0) return;
  int unsettled = decoder_own_table(decoder, DECODER_UNSETTLED);
  lua_pushvalue(decoder->L, -1);
  lua_rawseti(decoder->L, unsettled, ++decoder->unsettled);
}

void decoder_settle_metatables(Decoder *decoder) {
  for (lua_Integer i = 1; i <= decoder->unsettled; i++) {
    lua_rawgeti(decoder->L, decoder->base + DECODER_UNSETTLED, i);
    if (lua_getmetatable(decoder->L, -1)) set_metatable(decoder);
    lua_pop(decoder->L, 1);
  }
}
