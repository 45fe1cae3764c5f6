/* The walk over encoded bytes. It keeps its own frames, so the depth of a value costs no C stack.
 */
#include "codec/decoder.h"

#include <lauxlib.h>

#include "codec/names.h"
#include "codec/scalar.h"

enum { FIRST_FRAMES = 8, SLOTS_PER_FRAME = 2, WORKING_SLOTS = 12 + FORMAT_MOST_FIELDS };

/* Which part of a container the next value is. */
typedef enum {
  READING_LIST,
  READING_KEY,
  READING_VALUE,
  READING_METATABLE,
  READING_UPVALUES,
  READING_STAND_IN,
  READING_NOTHING
} Reading;

struct DecoderFrame {
  Reading reading;
  bool shared;
  size_t offset;      /* of its tag */
  lua_Integer index;  /* how many list entries or upvalues are done */
  lua_Integer length; /* and how many there are */
};

static void reserve_stack(lua_State *L, int frames) {
  if (!lua_checkstack(L, DECODER_OWN_SLOTS + SLOTS_PER_FRAME * frames + WORKING_SLOTS))
    decoder_fail(L, "not enough memory");
}

static void grow_frames(Decoder *decoder) {
  if (decoder->depth == FORMAT_MAX_DEPTH) decoder_fail_as_damaged(decoder, "it nests too deeply");
  int capacity = decoder->depth < FORMAT_MAX_DEPTH / 4 ? 4 * decoder->depth : FORMAT_MAX_DEPTH;
  reserve_stack(decoder->L, capacity - decoder->depth);
  DecoderFrame *frames = lua_newuserdatauv(decoder->L, (size_t)capacity * sizeof *frames, 0);
  decoder->frames = memcpy(frames, decoder->frames, (size_t)decoder->depth * sizeof *frames);
  decoder->frame_capacity = capacity;
  lua_replace(decoder->L, decoder->base + DECODER_FRAMES);
}

static void share_top(Decoder *decoder, size_t offset) {
  int shared = decoder_own_table(decoder, DECODER_SHARED);
  lua_pushvalue(decoder->L, -1);
  lua_rawseti(decoder->L, shared, (lua_Integer)offset);
  for (int i = 0; !decoder->has_shared && i < DECODER_REFERENTS; i++)
    decoder->referents[i].offset = SIZE_MAX;
  decoder->has_shared = true;
}

static inline lua_Integer push_referent(Decoder *decoder) {
  size_t offset = decoder_take_count(decoder);
  bool may_exist = decoder->has_shared && offset <= LUA_MAXINTEGER;
  Referent *cached = &decoder->referents[offset % DECODER_REFERENTS];
  if (may_exist && cached->offset == offset) {
    internals_push(decoder->L, cached->value);
    return (lua_Integer)offset;
  }
  if (!may_exist ||
      lua_rawgeti(decoder->L, decoder->base + DECODER_SHARED, (lua_Integer)offset) == LUA_TNIL)
    decoder_fail_as_damaged(decoder, "a reference points at nothing");
  if (decoder->is_direct) {
    cached->offset = offset;
    cell_set(&cached->value, *internals_stack(decoder->L, -1));
  }
  return (lua_Integer)offset;
}

static lua_Integer count_upvalues(lua_State *L, int function) {
  lua_Debug info;
  lua_pushvalue(L, function);
  lua_getinfo(L, ">u", &info);
  return info.nups;
}

static void open_frame(Decoder *decoder, unsigned tag, bool shared, size_t offset) {
  if (decoder->depth == decoder->frame_capacity) grow_frames(decoder);
  DecoderFrame *frame = &decoder->frames[decoder->depth++];
  *frame = (DecoderFrame){.shared = shared, .offset = offset};
  decoder->open_shared += shared;
  if (tag == TAG_TABLE) {
    frame->length = decoder_push_table(decoder);
    frame->reading = READING_LIST;
  } else if (tag == TAG_FUNCTION) {
    decoder_push_function(decoder);
    frame->length = count_upvalues(decoder->L, -1);
    frame->reading = READING_UPVALUES;
  } else {
    decoder_push_hooks(decoder);
    frame->reading = READING_STAND_IN;
  }
  if (shared && tag != TAG_HOOKED) share_top(decoder, offset);
}

/* What no reference can point at. False, having read nothing, for all else. */
__attribute__((always_inline)) static inline bool read_unshared(Decoder *decoder) {
  const unsigned char *in = decoder->source.cursor;
  size_t available = decoder_available(decoder);
  if (available == 0) return false;
  if (*in == TAG_REFERENCE) {
    decoder->source.cursor++;
    push_referent(decoder);
    return true;
  }
  size_t size = scalar_push(decoder->L, in, available);
  decoder->source.cursor = in + size;
  return size > 0;
}

void decoder_push_field(Decoder *decoder) {
  if (read_unshared(decoder)) return;
  size_t offset = decoder_position(decoder);
  unsigned byte = *decoder_take(decoder, 1);
  decoder_push_leaf(decoder, byte & ~(unsigned)TAG_SHARED);
  if (byte & TAG_SHARED) share_top(decoder, offset);
}

/* Pushes the next value and returns true, or opens a frame for it, which may move the others. */
static inline bool read_value(Decoder *decoder) {
  size_t offset = decoder_position(decoder);
  unsigned byte = decoder_available(decoder) ? *decoder->source.cursor : TAG_NIL;
  unsigned tag = byte & ~(unsigned)TAG_SHARED;
  if (tag == TAG_TABLE || tag == TAG_FUNCTION || tag == TAG_HOOKED) {
    decoder->source.cursor++;
    open_frame(decoder, tag, byte != tag, offset);
    return false;
  }
  if ((tag == TAG_RECORD || tag == TAG_NEW_RECORD) && decoder->source.payload) {
    decoder->source.cursor++;
    decoder_push_record(decoder, tag);
    if (byte != tag) share_top(decoder, offset);
  } else {
    decoder_push_field(decoder);
  }
  return true;
}

/* Replaces a registration and the stand-in above it by the object. */
static void call_hook(lua_State *L) {
  lua_rawgeti(L, -2, NAMES_DECODE);
  lua_insert(L, -2);
  const char *why = NULL;
  if (lua_pcall(L, 1, 1, 0) != LUA_OK)
    why = luaL_tolstring(L, -1, NULL);
  else if (lua_isnil(L, -1))
    why = lua_pushliteral(L, "it returned nil");
  if (why) {
    lua_rawgeti(L, -3, NAMES_NAME);
    decoder_fail(L, "the decode hook of '%s' failed: %s", lua_tostring(L, -1), why);
  }
  lua_replace(L, -2);
}

static inline void store_entry(const Decoder *decoder, DecoderFrame *frame) {
  if (decoder->is_direct)
    internals_set_entry(decoder->L, ++frame->index);
  else
    lua_rawseti(decoder->L, -2, ++frame->index);
}

static inline void store_pair(const Decoder *decoder) {
  if (decoder->is_direct)
    internals_set(decoder->L);
  else
    lua_rawset(decoder->L, -3);
}

/* Moves the finished value on top of the stack into its container. */
static inline void deliver(Decoder *decoder, DecoderFrame *frame) {
  lua_State *L = decoder->L;
  switch (frame->reading) {
  case READING_LIST: store_entry(decoder, frame); break;
  case READING_KEY: frame->reading = READING_VALUE; break;
  case READING_VALUE:
    store_pair(decoder);
    frame->reading = READING_KEY;
    break;
  case READING_METATABLE:
    decoder_set_metatable(decoder);
    frame->reading = READING_NOTHING;
    break;
  case READING_UPVALUES: lua_setupvalue(L, -2, (int)++frame->index); break;
  default:
    call_hook(L);
    if (frame->shared) share_top(decoder, frame->offset);
    frame->reading = READING_NOTHING;
  }
}

/* These read on in a container, and return false as soon as a child has opened a frame. */
static bool read_list(Decoder *decoder, DecoderFrame *frame) {
  while (frame->index < frame->length) {
    if (decoder->is_direct) frame->index = decoder_fill_list(decoder, frame->index, frame->length);
    if (frame->index == frame->length) break;
    if (!read_value(decoder)) return false;
    store_entry(decoder, frame);
  }
  frame->reading = READING_KEY;
  return true;
}

static inline bool take_end(Decoder *decoder, DecoderFrame *frame) {
  const unsigned char *in = decoder->source.cursor;
  if (in == decoder->source.end || (*in != TAG_END && *in != TAG_END_WITH_METATABLE)) return false;
  frame->reading = *in == TAG_END ? READING_NOTHING : READING_METATABLE;
  decoder->source.cursor++;
  return true;
}

static bool read_pairs(Decoder *decoder, DecoderFrame *frame) {
  for (;;) {
    bool has_key = decoder->is_direct && decoder_fill_pairs(decoder);
    if (!has_key && take_end(decoder, frame)) return true;
    if (!has_key && !read_value(decoder)) return false;
    frame->reading = READING_VALUE;
    if (!read_value(decoder)) return false;
    store_pair(decoder);
    frame->reading = READING_KEY;
  }
}

static bool read_child(Decoder *decoder, DecoderFrame *frame) {
  if (!read_value(decoder)) return false;
  deliver(decoder, frame);
  return true;
}

static void join_upvalue(Decoder *decoder, int upvalue) {
  lua_State *L = decoder->L;
  lua_Integer offset = push_referent(decoder);
  if (offset == 0 || lua_rawgeti(L, decoder->base + DECODER_SHARED, -offset) != LUA_TNUMBER)
    decoder_fail_as_damaged(decoder, "a reference points at no upvalue");
  lua_upvaluejoin(L, -3, upvalue, -2, (int)lua_tointeger(L, -1));
  lua_pop(L, 2);
}

static bool read_upvalue(Decoder *decoder, DecoderFrame *frame) {
  if (frame->index == frame->length) {
    frame->reading = READING_NOTHING;
    return true;
  }
  size_t offset = decoder_position(decoder);
  unsigned byte = *decoder_take(decoder, 1);
  if (byte == TAG_REFERENCE) {
    join_upvalue(decoder, (int)++frame->index);
    return true;
  }
  if (byte == (TAG_UPVALUE | TAG_SHARED)) {
    share_top(decoder, offset);
    lua_pushinteger(decoder->L, frame->index + 1);
    lua_rawseti(decoder->L, decoder->base + DECODER_SHARED, -(lua_Integer)offset);
  } else if (byte != TAG_UPVALUE) {
    decoder_fail_as_damaged(decoder, "a function lacks an upvalue");
  }
  return read_child(decoder, frame);
}

static void resume(Decoder *decoder, DecoderFrame *frame) {
  if (frame->reading == READING_LIST && !read_list(decoder, frame)) return;
  if (frame->reading == READING_KEY && !read_pairs(decoder, frame)) return;
  if (frame->reading == READING_UPVALUES) {
    read_upvalue(decoder, frame);
  } else if (frame->reading != READING_NOTHING) {
    read_child(decoder, frame);
  } else {
    decoder->open_shared -= frame->shared;
    if (--decoder->depth > 0) deliver(decoder, frame - 1);
  }
}

void decoder_run(lua_State *L, const Source *source) {
  DecoderFrame first_frames[FIRST_FRAMES];
  Referent referents[DECODER_REFERENTS];
  DecoderShape shapes[FORMAT_SHAPES];
  Decoder decoder = {.L = L,
                     .source = *source,
                     .is_direct = internals_are_known,
                     .unclaimed = (size_t)(source->end - source->cursor),
                     .base = lua_gettop(L),
                     .frame_capacity = FIRST_FRAMES,
                     .frames = first_frames,
                     .referents = referents,
                     .shapes = shapes};
  reserve_stack(L, FIRST_FRAMES);
  if (decoder.is_direct) internals_collect_if_due(L);
  lua_settop(L, decoder.base + DECODER_OWN_SLOTS);
  read_value(&decoder);
  while (decoder.depth > 0) resume(&decoder, &decoder.frames[decoder.depth - 1]);
  if (decoder_available(&decoder) > 0) decoder_fail_as_damaged(&decoder, "bytes follow the value");
  if (decoder.unsettled) decoder_settle_metatables(&decoder);
  lua_copy(L, -1, decoder.base + 1);
  lua_settop(L, decoder.base + 1);
}
