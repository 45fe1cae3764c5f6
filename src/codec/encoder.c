/* The walk over a value. It keeps its own frames, so the depth of a value costs no C stack. */
#include "codec/encoder.h"

#include <stdlib.h>

#include "codec/internals.h"
#include "codec/names.h"

enum {
  SLOTS_PER_FRAME = 3, /* a table, a key and a value */
  WORKING_SLOTS = 16
};

static void reserve_stack(Encoder *encoder, int frames) {
  if (!lua_checkstack(encoder->L, SLOTS_PER_FRAME * frames + WORKING_SLOTS))
    encoder_fail_for_memory(encoder);
}

static void grow_frames(Encoder *encoder) {
  if (encoder->depth == FORMAT_MAX_DEPTH) {
    const char *why = lua_pushfstring(encoder->L, "the limit is %d levels", FORMAT_MAX_DEPTH);
    encoder_fail(encoder, "cannot serialize a value nested so deeply", why);
  }
  int capacity = encoder->depth < FORMAT_MAX_DEPTH / 4 ? 4 * encoder->depth : FORMAT_MAX_DEPTH;
  reserve_stack(encoder, capacity - encoder->depth);
  EncoderFrame *frames = malloc((size_t)capacity * sizeof *frames);
  if (!frames) encoder_fail_for_memory(encoder);
  memcpy(frames, encoder->frames, (size_t)encoder->depth * sizeof *frames);
  if (encoder->frames != encoder->first_frames) free(encoder->frames);
  encoder->frames = frames;
  encoder->frame_capacity = capacity;
}

EncoderFrame *encoder_open(Encoder *encoder, Writing writing) {
  if (encoder->depth == encoder->frame_capacity) grow_frames(encoder);
  int slot = lua_gettop(encoder->L);
  EncoderFrame *frame = &encoder->frames[encoder->depth++];
  *frame = (EncoderFrame){.writing = writing, .slot = slot, .offset = encoder->head->size};
  return frame;
}

static void resume_function(Encoder *encoder, EncoderFrame *frame) {
  lua_State *L = encoder->L;
  int upvalue = (int)++frame->index;
  if (!lua_getupvalue(L, frame->slot, upvalue)) {
    encoder_close(encoder, frame);
  } else if (encoder_refer(encoder, (uintptr_t)lua_upvalueid(L, frame->slot, upvalue),
                           frame->slot)) {
    lua_pop(L, 1);
  } else {
    encoder_put_byte(encoder, TAG_UPVALUE);
    encoder_put_top(encoder, encoder_put_context);
  }
}

/* The tag is written last: until then a reference to the object is a cycle that cannot be rebuilt.
 */
static void resume_hooked(Encoder *encoder, EncoderFrame *frame) {
  if (frame->index++ == 0) {
    encoder_put_top(encoder, encoder_put_object);
  } else {
    encoder->head->data[frame->offset] = TAG_HOOKED;
    encoder_close(encoder, frame);
  }
}

/* Making a table can run the collector, and filling one cannot. So one is kept ready. */
static const char spare_key;

static void make_spare(lua_State *L) {
  lua_newtable(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &spare_key);
}

void encoder_keep(Encoder *encoder, int index) {
  lua_State *L = encoder->L;
  if (encoder->anchoring) return;
  if (encoder->anchors == 0) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &spare_key) != LUA_TTABLE)
      encoder_require_anchors(encoder);
    lua_replace(L, ENCODER_ANCHORS);
    lua_pushboolean(L, false);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &spare_key);
  }
  lua_pushvalue(L, index);
  lua_rawseti(L, ENCODER_ANCHORS, ++encoder->anchors);
}

/* walk(encoder, value) -> what keeps the pieces alive */
static int walk(lua_State *L) {
  Encoder *encoder = lua_touserdata(L, ENCODER_ANCHORS);
  reserve_stack(encoder, ENCODER_FIRST_FRAMES);
  if (encoder->anchoring) {
    lua_newtable(L);
    lua_replace(L, ENCODER_ANCHORS);
  }
  encoder->has_names = names_push_registrations(L);
  lua_pushvalue(L, ENCODER_ROOT);
  encoder_put_top(encoder, encoder_put_object);
  while (encoder->depth > 0) {
    EncoderFrame *frame = &encoder->frames[encoder->depth - 1];
    switch (frame->writing) {
    case WRITING_METATABLE: encoder_close(encoder, frame); break;
    case WRITING_UPVALUES: resume_function(encoder, frame); break;
    case WRITING_STAND_IN: resume_hooked(encoder, frame); break;
    default: (frame->table ? encoder_resume_directly : encoder_resume_table)(encoder, frame);
    }
  }
  lua_settop(L, encoder->anchors > 0 ? ENCODER_ANCHORS : ENCODER_ROOT);
  if (encoder->anchors > 0) make_spare(L);
  return 1;
}

void encoder_require_anchors(Encoder *encoder) {
  if (encoder->anchoring) return;
  encoder->starting_over = true;
  lua_pushnil(encoder->L);
  lua_error(encoder->L);
}

/* Leaves the walk's result or its error on the stack, and no memory in the encoder. */
static bool attempt(Encoder *encoder, int index, bool anchoring) {
  lua_State *L = encoder->L;
  encoder->anchoring = anchoring;
  encoder->starting_over = false;
  encoder->anchors = 0;
  encoder->depth = 0;
  encoder->frame_capacity = ENCODER_FIRST_FRAMES;
  encoder->frames = encoder->first_frames;
  encoder->recent_strings = NULL;
  encoder->shapes = NULL;
  written_init(&encoder->written);
  seen_init(&encoder->modules);
  lua_pushcfunction(L, walk);
  lua_pushlightuserdata(L, encoder);
  lua_pushvalue(L, index);
  int status = lua_pcall(L, 2, 1, 0);
  if (encoder->frames != encoder->first_frames) free(encoder->frames);
  free(encoder->recent_strings);
  free(encoder->shapes);
  written_free(&encoder->written);
  seen_free(&encoder->modules);
  return status == LUA_OK;
}

void encoder_run(lua_State *L, int index, Payload *payload, size_t piece_threshold, bool stored) {
  Encoder encoder; /* not zeroed: clearing its arrays would show in the cost of a small value */
  encoder.L = L;
  encoder.payload = payload;
  encoder.head = &payload->head;
  encoder.piece_threshold = piece_threshold;
  encoder.longest_short_string =
      piece_threshold < FORMAT_LONGEST_SHORT_STRING ? piece_threshold : FORMAT_LONGEST_SHORT_STRING;
  encoder.stored = stored;
  encoder.is_direct = internals_are_known && !stored;
  if (!lua_checkstack(L, 3)) encoder_fail_for_memory(&encoder);
  if (encoder.is_direct) {
    lua_pushvalue(L, index);
    const Cell *root = internals_stack(L, -1);
    if (root->tag == CELL_TABLE &&
        encoder_write_small(encoder.head, root->word.table, encoder.longest_short_string))
      return;
    internals_pop(L, 1);
  }
  index = lua_absindex(L, index);
  size_t start = payload->head.size;
  if (attempt(&encoder, index, false)) return;
  if (encoder.starting_over) {
    lua_pop(L, 1);
    payload->head.size = start;
    payload->pieces.size = 0;
    if (attempt(&encoder, index, true)) return;
  }
  lua_error(L);
}
