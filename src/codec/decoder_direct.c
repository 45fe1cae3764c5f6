/* Fills tables through internals.h, in loops that keep their state in registers. The collector does
 * not run meanwhile, so what has been read needs no place on the stack. */
#include "codec/decoder.h"
#include "codec/scalar.h"

/* Here and below, the result is where the leaf ends, or NULL if there is none. */
static inline const unsigned char *read_string(const Decoder *decoder, const unsigned char *in,
                                               size_t length, Cell *cell) {
  if (!in || length > (size_t)(decoder->source.end - in)) return NULL;
  RawString *string = raw_string_new(internals_state(decoder->L), (const char *)in, length);
  if (!string) return NULL;
  *cell = raw_string_cell(string);
  return in + length;
}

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
  if (in == end) return NULL;
  unsigned tag = *in;
  if (tag == TAG_REFERENCE) return read_reference(decoder, in + 1, cell);
  size_t size = scalar_read_number(in, (size_t)(end - in), &cell->word.bits);
  if (size > 0) {
    cell->tag = tag == TAG_FLOAT ? CELL_FLOAT : CELL_INTEGER;
    return in + size;
  }
  if (tag - TAG_SHORT_STRING <= FORMAT_LONGEST_SHORT_STRING)
    return read_string(decoder, in + 1, tag - TAG_SHORT_STRING, cell);
  if (tag == TAG_STRING) {
    in = format_read_count(in + 1, end, &size);
    return read_string(decoder, in, size, cell);
  }
  if (tag > TAG_TRUE) return NULL;
  cell->tag = tag == TAG_TRUE ? CELL_TRUE : tag == TAG_FALSE ? CELL_FALSE : LUA_TNIL;
  return in + 1;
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
  internals_pop(decoder->L, -done);
  return count - done;
}
