/* Fills tables through internals.h, in loops that keep their state in registers. The collector does
 * not run meanwhile, so what has been read needs no place on the stack. */
#include "codec/decoder.h"
#include "codec/leaf.h"

/* Here and below, the result is where the leaf ends, or NULL if there is none. */
static inline const unsigned char *read_reference(const Decoder *decoder, const unsigned char *in,
                                                  Cell *cell) {
  size_t offset = 0;
  in = format_read_count(in, decoder->source.end, &offset);
  const Referent *cached = &decoder->referents[offset % DECODER_REFERENTS];
  if (!decoder->has_shared || offset > LUA_MAXINTEGER || cached->offset != offset) return NULL;
  cell_set(cell, cached->value);
  return in;
}

__attribute__((always_inline)) static inline const unsigned char *
read_leaf(const Decoder *decoder, const unsigned char *in, const unsigned char *end, Cell *cell) {
  if (in < end && *in == TAG_REFERENCE) return read_reference(decoder, in + 1, cell);
  return leaf_read(decoder->L, in, end, cell);
}

/* Returns how many it has read. */
static size_t read_leaves(Decoder *decoder, Cell *cells, size_t count) {
  const unsigned char *in = decoder->source.cursor, *end = decoder->source.end;
  size_t done = 0;
  for (; done < count; done++) {
    Cell cell = {0};
    const unsigned char *next = read_leaf(decoder, in, end, &cell);
    if (!next) break;
    cell_set(&cells[done], cell);
    in = next;
  }
  decoder->source.cursor = in;
  return done;
}

lua_Integer decoder_fill_list(Decoder *decoder, lua_Integer done, lua_Integer length) {
  const RawTable *table = internals_stack(decoder->L, -1)->word.table;
  if (length > table->limit) length = table->limit;
  if (raw_table_is_black(table) || done >= length) return done;
  return done + (lua_Integer)read_leaves(decoder, table->cells + done, (size_t)(length - done));
}

bool decoder_fill_pairs(Decoder *decoder) {
  lua_State *L = decoder->L;
  RawTable *table = internals_stack(L, -1)->word.table;
  const unsigned char *in = decoder->source.cursor, *end = decoder->source.end;
  for (;;) {
    Cell key = {0}, value = {0};
    const unsigned char *middle = read_leaf(decoder, in, end, &key);
    if (!middle) {
      decoder->source.cursor = in;
      return false;
    }
    in = read_leaf(decoder, middle, end, &value);
    if (in && raw_table_add(table, key, value)) continue;
    internals_push(L, key);
    if (!in) {
      decoder->source.cursor = middle;
      return true;
    }
    internals_push(L, value);
    lua_rawset(L, -3);
  }
}

int decoder_push_leaves(Decoder *decoder, int count) {
  int done = (int)read_leaves(decoder, internals_stack(decoder->L, 0), (size_t)count);
  internals_raise_top(decoder->L, done);
  return count - done;
}
