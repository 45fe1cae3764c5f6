/* Writes tables, and the scalars and short strings that fill them, through Lua's API. */
#include <stdlib.h>

#include "codec/encoder.h"
#include "codec/scalar.h"

void encoder_make_recent_strings(Encoder *encoder) {
  encoder->recent_strings = calloc(1 << ENCODER_RECENT_BITS, sizeof(SeenEntry));
  if (!encoder->recent_strings) encoder_fail_for_memory(encoder);
}

static void put_string(Encoder *encoder, int index) {
  size_t length = 0;
  const char *text = lua_tolstring(encoder->L, index, &length);
  if (length > encoder->longest_short_string) {
    encoder_put_long_string(encoder, index);
    return;
  }
  unsigned char *out = encoder_room(encoder, 1 + FORMAT_LONGEST_SHORT_STRING);
  encoder_commit(encoder, encoder_write_short_string(encoder, out, text, length));
  if (*out != TAG_REFERENCE) encoder_anchor(encoder, index);
}

/* Writes a scalar or a string and leaves it on the stack. False for any other type. */
static inline bool put_plain(Encoder *encoder, int index, int type) {
  if (scalar_is(type))
    encoder_commit(encoder,
                   scalar_write(encoder->L, index, type, encoder_room(encoder, SCALAR_BYTES)));
  else if (type == LUA_TSTRING)
    put_string(encoder, index);
  else
    return false;
  return true;
}

void encoder_put_top(Encoder *encoder, void (*put_object)(Encoder *, int)) {
  int type = lua_type(encoder->L, -1);
  if (put_plain(encoder, -1, type))
    lua_pop(encoder->L, 1);
  else
    put_object(encoder, type);
}

static size_t count_entries(lua_State *L, int table) {
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, table); lua_settop(L, table + 1)) count++;
  return count;
}

/* Lua cannot say whether a list has other keys, but counting its entries is cheaper than looking at
 * each key. The count also unmasks a sparse table, whose border may be as far out as 2^62. */
void encoder_open_table(Encoder *encoder) {
  EncoderFrame *frame = encoder_open(encoder, WRITING_LIST);
  lua_Unsigned border = lua_rawlen(encoder->L, frame->slot);
  if (border > 0) frame->entries = count_entries(encoder->L, frame->slot);
  if (border / 2 <= frame->entries) frame->length = (lua_Integer)border;
  encoder_begin_table(encoder, (size_t)frame->length);
}

void encoder_begin_table(Encoder *encoder, size_t length) {
  unsigned char *out = encoder_room(encoder, 2 + FORMAT_COUNT_BYTES);
  out[0] = TAG_TABLE;
  out[1] = 0;
  encoder_commit(encoder, format_write_count(out + 2, length));
}

/* Here and below, a part that has handed a child to encoder_put_object returns false at once: the
 * child may have opened a frame, and moved this one. */
static bool write_list(Encoder *encoder, EncoderFrame *frame) {
  lua_State *L = encoder->L;
  while (frame->index < frame->length) {
    int type = lua_rawgeti(L, frame->slot, ++frame->index);
    if (type == LUA_TNIL) frame->entries++;
    if (!put_plain(encoder, frame->slot + 1, type)) {
      encoder_put_object(encoder, type);
      return false;
    }
    lua_settop(L, frame->slot);
  }
  return true;
}

static bool is_in_list(lua_State *L, int key, lua_Integer length) {
  return lua_isinteger(L, key) && (lua_Unsigned)lua_tointeger(L, key) - 1 < (lua_Unsigned)length;
}

static inline bool write_pair_value(Encoder *encoder, EncoderFrame *frame) {
  frame->writing = WRITING_VALUE;
  int value = frame->slot + 2, type = lua_type(encoder->L, value);
  if (!put_plain(encoder, value, type)) {
    encoder_put_object(encoder, type);
    return false;
  }
  lua_settop(encoder->L, value - 1);
  return true;
}

static bool write_pairs(Encoder *encoder, EncoderFrame *frame) {
  lua_State *L = encoder->L;
  if (frame->writing == WRITING_KEY && !write_pair_value(encoder, frame)) return false;
  while (lua_next(L, frame->slot)) {
    int type = lua_type(L, -2);
    if (type == LUA_TNUMBER && frame->length > 0 && is_in_list(L, -2, frame->length)) {
      lua_pop(L, 1);
      continue;
    }
    frame->pairs++;
    frame->writing = WRITING_KEY;
    if (!put_plain(encoder, -2, type)) {
      lua_pushvalue(L, -2);
      encoder_put_object(encoder, type);
      return false;
    }
    if (!write_pair_value(encoder, frame)) return false;
  }
  return true;
}

void encoder_end_table(Encoder *encoder, EncoderFrame *frame) {
  encoder->head->data[frame->offset + 1] = format_pair_class(frame->pairs);
  if (lua_getmetatable(encoder->L, frame->slot)) {
    frame->writing = WRITING_METATABLE;
    encoder_put_byte(encoder, TAG_END_WITH_METATABLE);
    encoder_put_context(encoder, LUA_TTABLE);
  } else {
    encoder_put_byte(encoder, TAG_END);
    encoder_close(encoder, frame);
  }
}

void encoder_resume_table(Encoder *encoder, EncoderFrame *frame) {
  bool has_pairs = true;
  if (frame->writing == WRITING_LIST) {
    if (!write_list(encoder, frame)) return;
    has_pairs = frame->length == 0 || frame->entries != (size_t)frame->length;
    if (has_pairs) lua_pushnil(encoder->L);
  }
  if (!has_pairs || write_pairs(encoder, frame)) encoder_end_table(encoder, frame);
}
