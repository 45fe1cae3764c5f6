/* The encoder's state, shared by its walk (encoder.c), its tables (encoder_table.c,
 * encoder_direct.c and encoder_flat.c), its other objects (encoder_object.c) and its errors
 * (encoder_error.c).
 *
 * Objects are told apart by their addresses, which is sound only while none is freed and its
 * address reused. So the walk first runs without ever giving the collector or a hook a turn. If it
 * meets a hook, it starts over and anchors every object it sees in a table. */
#ifndef MPILUA_CODEC_ENCODER_H
#define MPILUA_CODEC_ENCODER_H

#include <lua.h>

#include "base/payload.h"
#include "codec/format.h"
#include "codec/written.h"

/* The stack of the protected call in which the walk runs. */
enum { ENCODER_ANCHORS = 1, ENCODER_ROOT, ENCODER_REGISTRATIONS };

enum {
  ENCODER_FIRST_FRAMES = 8,
  ENCODER_RECENT_BITS = 9,
  /* Before this offset repeats are spelled out: for a small value that is faster on both sides. */
  ENCODER_FIRST_SHARED_STRING = 512,
  ENCODER_FIRST_SHAPE = 2048
};

/* Which part of a container is being written. */
typedef enum {
  WRITING_LIST,
  WRITING_KEY,
  WRITING_VALUE,
  WRITING_METATABLE,
  WRITING_UPVALUES,
  WRITING_STAND_IN /* what an encode hook returned */
} Writing;

/* An open container. In a table's pairs, the current key is in the slot above it. */
typedef struct {
  Writing writing;
  int slot;
  size_t offset;                /* of its tag */
  lua_Integer index;            /* of the current list entry or upvalue */
  lua_Integer length;           /* of the list */
  size_t entries;               /* of a table with a list, all told, plus the holes met so far */
  size_t pairs;                 /* written so far */
  const struct RawTable *table; /* if it is read directly */
} EncoderFrame;

typedef struct EncoderShape EncoderShape;

typedef struct {
  lua_State *L;
  Payload *payload;
  Buffer *head;
  size_t piece_threshold;
  size_t longest_short_string;
  bool stored;    /* for a file */
  bool is_direct; /* it reads tables through internals.h */
  bool anchoring;
  bool starting_over;
  bool has_names; /* something is registered */
  lua_Integer anchors;
  int depth;
  int frame_capacity;
  EncoderFrame *frames;
  SeenEntry *recent_strings;
  EncoderShape *shapes;
  Written written;
  Seen modules;
  EncoderFrame first_frames[ENCODER_FIRST_FRAMES];
} Encoder;

/* As codec_encode. It appends to the head, from whose start references count. */
void encoder_run(lua_State *L, int index, Payload *payload, size_t piece_threshold, bool stored);

/* Appends a small table of scalars and of strings up to `longest`, which needs no walk and cannot
 * raise. False, having done nothing, for any other or if memory runs out. */
bool encoder_write_small(Buffer *head, const struct RawTable *table, size_t longest);

/* False, having done nothing, for a table that needs a frame. */
bool encoder_put_flat(Encoder *encoder, const struct RawTable *table);

/* Opens a frame for the container on top of the stack, whose tag is the next byte to be written. */
EncoderFrame *encoder_open(Encoder *encoder, Writing writing);
void encoder_open_table(Encoder *encoder);
void encoder_open_directly(Encoder *encoder);
/* Writes on until the table is done or a child has had its turn. */
void encoder_resume_table(Encoder *encoder, EncoderFrame *frame);
void encoder_resume_directly(Encoder *encoder, EncoderFrame *frame);
/* What comes before a table's entries, and what comes after them. */
void encoder_begin_table(Encoder *encoder, size_t length);
void encoder_end_table(Encoder *encoder, EncoderFrame *frame);
/* Keeps the value at `index` alive for as long as the walk's result. */
void encoder_keep(Encoder *encoder, int index);
/* Starts the walk over, unless it is anchoring already. */
void encoder_require_anchors(Encoder *encoder);

/* Writes the table, function, userdata or thread on top of the stack and pops it, or else opens a
 * frame for it. */
void encoder_put_object(Encoder *encoder, int type);
/* The same for an upvalue or a metatable, where a loaded module goes by name. */
void encoder_put_context(Encoder *encoder, int type);
/* The same for any value, with one of those two for objects. */
void encoder_put_top(Encoder *encoder, void (*put_object)(Encoder *, int));
void encoder_put_long_string(Encoder *encoder, int index);
void encoder_make_recent_strings(Encoder *encoder);
/* If the address was seen before, writes a reference and returns true. Otherwise notes that the
 * next byte is its tag. `index` holds the value that keeps the address in use. */
bool encoder_refer(Encoder *encoder, uintptr_t address, int index);

/* Raises `what`, the path to the value being written, and `why` if it is not NULL. */
_Noreturn void encoder_fail(Encoder *encoder, const char *what, const char *why);
_Noreturn void encoder_fail_for_type(Encoder *encoder);
_Noreturn void encoder_fail_for_memory(Encoder *encoder);

static inline bool encoder_is_inside_metatable(const Encoder *encoder) {
  return encoder->depth >= 2 && encoder->frames[encoder->depth - 2].writing == WRITING_METATABLE;
}

static inline void encoder_close(Encoder *encoder, const EncoderFrame *frame) {
  lua_settop(encoder->L, frame->slot - 1);
  encoder->depth--;
}

/* Where up to `size` bytes may be written, for encoder_commit to keep. */
static inline unsigned char *encoder_room(Encoder *encoder, size_t size) {
  Buffer *head = encoder->head;
  if (head->capacity - head->size < size && !buffer_reserve(head, size))
    encoder_fail_for_memory(encoder);
  return head->data + head->size;
}

static inline void encoder_commit(Encoder *encoder, const unsigned char *end) {
  encoder->head->size = (size_t)(end - encoder->head->data);
}

static inline void encoder_put_byte(Encoder *encoder, unsigned byte) {
  encoder_commit(encoder, format_write_fixed(encoder_room(encoder, 1), byte, 1));
}

static inline void encoder_put_count(Encoder *encoder, size_t count) {
  encoder_commit(encoder, format_write_count(encoder_room(encoder, FORMAT_COUNT_BYTES), count));
}

static inline unsigned char *encoder_write_reference(Encoder *encoder, unsigned char *out,
                                                     size_t offset) {
  encoder->head->data[offset] |= TAG_SHARED;
  *out = TAG_REFERENCE;
  return format_write_count(out + 1, offset);
}

static inline void encoder_put_reference(Encoder *encoder, size_t offset) {
  unsigned char *out = encoder_room(encoder, 1 + FORMAT_COUNT_BYTES);
  encoder_commit(encoder, encoder_write_reference(encoder, out, offset));
}

static inline void encoder_anchor(Encoder *encoder, int index) {
  if (!encoder->anchoring) return;
  lua_pushvalue(encoder->L, index);
  lua_rawseti(encoder->L, ENCODER_ANCHORS, ++encoder->anchors);
}

/* Field names and other short strings that repeat are found in a small cache, which may forget. A
 * map of them all would cost a table of distinct words more than it saves any other. */
__attribute__((always_inline)) static inline unsigned char *
encoder_write_short_string(Encoder *encoder, unsigned char *out, const char *text, size_t length) {
  size_t offset = (size_t)(out - encoder->head->data);
  if (offset >= ENCODER_FIRST_SHARED_STRING) {
    if (!encoder->recent_strings) encoder_make_recent_strings(encoder);
    SeenEntry *entry = &encoder->recent_strings[seen_hash((uintptr_t)text, ENCODER_RECENT_BITS)];
    if (entry->address == (uintptr_t)text)
      return encoder_write_reference(encoder, out, entry->offset);
    *entry = (SeenEntry){(uintptr_t)text, offset};
  }
  return format_write_short_string(out, text, length);
}

#endif
