/* The decoder's state, shared by its walk (decoder.c), its tables (decoder_table.c,
 * decoder_direct.c and decoder_record.c) and what it rebuilds in one step (decoder_leaf.c). It
 * trusts no byte, and all its memory is the collector's. */
#ifndef MPILUA_CODEC_DECODER_H
#define MPILUA_CODEC_DECODER_H

#include <lua.h>

#include "base/payload.h"
#include "codec/format.h"
#include "codec/internals.h"

typedef struct {
  const unsigned char *start; /* from which references count */
  const unsigned char *cursor;
  const unsigned char *end;
  Payload *payload; /* which has the pieces; NULL for a stored value */
  bool trusted;     /* may hold functions and names */
} Source;

/* Stack slots above the base, each nil until it is needed. */
enum {
  /* Values by offset; for an upvalue its function, and at minus the offset its index. */
  DECODER_SHARED = 1,
  DECODER_FRAMES,    /* a userdata, once the first frames are outgrown */
  DECODER_MODELS,    /* of the shapes, by their numbers from 1 */
  DECODER_UNSETTLED, /* a list of the tables whose metatables may have been incomplete when set */
  DECODER_OWN_SLOTS = DECODER_UNSETTLED
};

/* Field names are referred to again and again. The table of shared values keeps them alive. */
enum { DECODER_REFERENTS = 128 };

typedef struct {
  size_t offset;
  Cell value;
} Referent;

/* The model maps each key of a shape to its position among them. */
typedef struct {
  const RawTable *model; /* if the decoder is direct */
  int count;
} DecoderShape;

typedef struct DecoderFrame DecoderFrame;

typedef struct {
  lua_State *L;
  Source source;
  size_t next_piece;
  size_t unclaimed; /* bytes that no table has yet claimed for its entries */
  lua_Integer unsettled;
  bool is_direct; /* it fills tables through internals.h */
  bool has_shared;
  int base; /* of the stack */
  int depth;
  int open_shared; /* frames that a reference may point at */
  int frame_capacity;
  DecoderFrame *frames;
  Referent *referents;   /* a cache, valid once it has shared values */
  uint64_t known_shapes; /* a bit for each */
  DecoderShape *shapes;
} Decoder;

/* Pushes the one value that fills the source from its cursor to its end. */
void decoder_run(lua_State *L, const Source *source);

/* Pushes an empty table, whose tag has been read, and returns the length of its list. */
lua_Integer decoder_push_table(Decoder *decoder);
/* Pops a metatable and gives it to the table below. */
void decoder_set_metatable(Decoder *decoder);
void decoder_settle_metatables(Decoder *decoder);

/* These read on in the table on top of the stack, directly, while they find leaves: scalars,
 * strings and references in the cache. They leave all else to the walk, damaged input too. */
/* Returns how many entries of the list are now done. */
lua_Integer decoder_fill_list(Decoder *decoder, lua_Integer done, lua_Integer length);
/* True if it has pushed a key, whose value is next. */
bool decoder_fill_pairs(Decoder *decoder);
/* Pushes up to so many in the same way, and returns how many are left. */
int decoder_push_leaves(Decoder *decoder, int count);

/* Pushes a value that is no container. */
void decoder_push_field(Decoder *decoder);
/* Pushes a whole record, whose tag has been read. */
void decoder_push_record(Decoder *decoder, unsigned tag);

/* Pushes a string, an array or a named value, whose tag has been read. */
void decoder_push_leaf(Decoder *decoder, unsigned tag);
/* Pushes a function with its upvalues still to be set. */
void decoder_push_function(Decoder *decoder);
/* Reads a name and pushes its registration, which has hooks. */
void decoder_push_hooks(Decoder *decoder);

/* Returns where the layout ends, or NULL if it is cut short or impossible. */
const unsigned char *decoder_read_layout(const unsigned char *in, const unsigned char *end,
                                         Layout *layout, size_t *bytes);

/* Formats as lua_pushfstring does. */
_Noreturn void decoder_fail(lua_State *L, const char *format, ...);
_Noreturn void decoder_fail_as_damaged(const Decoder *decoder, const char *what);

/* Returns the stack index of the table in one of the slots above the base. */
static inline int decoder_own_table(Decoder *decoder, int which) {
  int slot = decoder->base + which;
  if (lua_isnil(decoder->L, slot)) {
    internals_push_table(decoder->L, 0, 0);
    lua_replace(decoder->L, slot);
  }
  return slot;
}

static inline size_t decoder_position(const Decoder *decoder) {
  return (size_t)(decoder->source.cursor - decoder->source.start);
}

static inline size_t decoder_available(const Decoder *decoder) {
  return (size_t)(decoder->source.end - decoder->source.cursor);
}

static inline const unsigned char *decoder_take(Decoder *decoder, size_t size) {
  if (size > decoder_available(decoder)) decoder_fail_as_damaged(decoder, "it ends inside a value");
  const unsigned char *bytes = decoder->source.cursor;
  decoder->source.cursor += size;
  return bytes;
}

static inline size_t decoder_take_count(Decoder *decoder) {
  size_t count = 0;
  const unsigned char *end = format_read_count(decoder->source.cursor, decoder->source.end, &count);
  if (!end) decoder_fail_as_damaged(decoder, "a count is cut short or too large");
  decoder->source.cursor = end;
  return count;
}

#endif
