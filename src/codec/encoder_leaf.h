/* Writes leaves from their cells: scalars, and strings that need no anchor and are no pieces. The
 * place to write at is passed along, so that it can stay in a register. */
#ifndef MPILUA_CODEC_ENCODER_LEAF_H
#define MPILUA_CODEC_ENCODER_LEAF_H

#include "codec/encoder.h"
#include "codec/internals.h"
#include "codec/scalar.h"

enum { LEAF_BYTES = 1 + FORMAT_LONGEST_SHORT_STRING /* at most, but for a long string */ };

static inline bool leaf_is_scalar(Cell cell) {
  return scalar_is(cell_type(cell.tag));
}

static inline unsigned char *leaf_write_scalar(unsigned char *out, Cell cell) {
  if (cell.tag == CELL_FLOAT) return scalar_write_tagged(out, TAG_FLOAT, cell.word.bits, 8);
  if (cell.tag == CELL_INTEGER) return scalar_write_integer(out, (int64_t)cell.word.bits);
  *out = cell.tag == CELL_TRUE ? TAG_TRUE : cell.tag == CELL_FALSE ? TAG_FALSE : TAG_NIL;
  return out + 1;
}

static inline size_t leaf_string_length(Cell cell) {
  return cell.tag == CELL_SHORT_STRING ? cell.word.string->length : cell.word.string->long_length;
}

static inline bool leaf_is(const Encoder *encoder, Cell cell) {
  if (cell_type(cell.tag) != LUA_TSTRING) return leaf_is_scalar(cell);
  return !encoder->anchoring && leaf_string_length(cell) <= encoder->piece_threshold;
}

/* There is room at `out` for this leaf and `more` others, and so there is at the result for those.
 */
__attribute__((always_inline)) static inline unsigned char *
leaf_write(Encoder *encoder, unsigned char *out, Cell cell, size_t more) {
  if (cell_type(cell.tag) != LUA_TSTRING) return leaf_write_scalar(out, cell);
  const char *text = cell.word.string->text;
  size_t length = leaf_string_length(cell);
  if (length <= FORMAT_LONGEST_SHORT_STRING)
    return encoder_write_short_string(encoder, out, text, length);
  encoder_commit(encoder, out);
  if (!encoder_refer(encoder, (uintptr_t)text, 0)) {
    out = encoder_room(encoder, 1 + FORMAT_COUNT_BYTES + length);
    *out = TAG_STRING;
    out = format_write_count(out + 1, length);
    encoder_commit(encoder, (unsigned char *)memcpy(out, text, length) + length);
  }
  return encoder_room(encoder, more * LEAF_BYTES);
}

#endif
