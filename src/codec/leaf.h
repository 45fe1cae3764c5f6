/* Reads a scalar or a string into a cell, through internals.h. It never raises or runs the
 * collector. Both functions return where the leaf ends, or NULL if there is none whole or it is
 * left to Lua. */
#ifndef MPILUA_CODEC_LEAF_H
#define MPILUA_CODEC_LEAF_H

#include "codec/internals.h"
#include "codec/scalar.h"

static inline const unsigned char *leaf_read_string(lua_State *L, const unsigned char *in,
                                                    const unsigned char *end, size_t length,
                                                    Cell *cell) {
  if (!in || length > (size_t)(end - in)) return NULL;
  RawString *string = raw_string_new(internals_state(L), (const char *)in, length);
  if (!string) return NULL;
  *cell = raw_string_cell(string);
  return in + length;
}

__attribute__((always_inline)) static inline const unsigned char *
leaf_read(lua_State *L, const unsigned char *in, const unsigned char *end, Cell *cell) {
  if (in == end) return NULL;
  unsigned tag = *in;
  if (tag - TAG_SHORT_STRING <= FORMAT_LONGEST_SHORT_STRING)
    return leaf_read_string(L, in + 1, end, tag - TAG_SHORT_STRING, cell);
  size_t size = scalar_read_number(in, (size_t)(end - in), &cell->word.bits);
  if (size > 0) {
    cell->tag = tag == TAG_FLOAT ? CELL_FLOAT : CELL_INTEGER;
    return in + size;
  }
  if (tag == TAG_STRING) {
    in = format_read_count(in + 1, end, &size);
    return leaf_read_string(L, in, end, size, cell);
  }
  if (tag > TAG_TRUE) return NULL;
  cell->tag = tag == TAG_TRUE ? CELL_TRUE : tag == TAG_FALSE ? CELL_FALSE : LUA_TNIL;
  return in + 1;
}

#endif
