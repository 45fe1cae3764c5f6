/* Writes tables as encoder_table.c does, but reads them through internals.h. A frame's `index` runs
 * over the table's cells and then its nodes, whose number is read anew after each child, since a
 * hook may have changed the table. */
#include "codec/encoder.h"
#include "codec/internals.h"
#include "codec/scalar.h"

enum { BATCH = 256 };

static inline bool is_scalar(Cell cell) {
  return scalar_is(cell_type(cell.tag));
}

static inline unsigned char *write_scalar(unsigned char *out, Cell cell) {
  if (cell.tag == CELL_FLOAT) return scalar_write_tagged(out, TAG_FLOAT, cell.word.bits, 8);
  if (cell.tag == CELL_INTEGER) return scalar_write_integer(out, (int64_t)cell.word.bits);
  *out = cell.tag == CELL_TRUE ? TAG_TRUE : cell.tag == CELL_FALSE ? TAG_FALSE : TAG_NIL;
  return out + 1;
}

/* False for all that needs a place on the stack. */
__attribute__((always_inline)) static inline bool put_plain(Encoder *encoder, Cell cell) {
  if (is_scalar(cell)) {
    encoder_commit(encoder, write_scalar(encoder_room(encoder, SCALAR_BYTES), cell));
    return true;
  }
  if (cell.tag != CELL_SHORT_STRING || encoder->anchoring) return false;
  const RawString *string = cell.word.string;
  if (string->length > encoder->longest_short_string) return false;
  encoder_put_short_string(encoder, string->text, string->length, 0);
  return true;
}

/* Here and below, false means that a child has had its turn, and may have moved the frame. */
static bool put_top(Encoder *encoder) {
  bool is_string = cell_type(internals_stack(encoder->L, -1)->tag) == LUA_TSTRING;
  encoder_put_top(encoder, encoder_put_object);
  return is_string;
}

static size_t put_scalars(Encoder *encoder, const Cell *cells, size_t index, size_t end) {
  if (end - index > BATCH) end = index + BATCH;
  unsigned char *out = encoder_room(encoder, (end - index) * SCALAR_BYTES);
  for (; index < end && is_scalar(cells[index]); index++) out = write_scalar(out, cells[index]);
  encoder_commit(encoder, out);
  return index;
}

static bool write_list(Encoder *encoder, EncoderFrame *frame, const RawTable *table) {
  size_t length = (size_t)frame->length, count = raw_table_cell_count(table);
  size_t end = length < count ? length : count;
  for (size_t index = (size_t)frame->index; index < length;) {
    Cell cell = index < end ? table->cells[index] : (Cell){.tag = LUA_TNIL};
    if (index < end && is_scalar(cell)) {
      index = put_scalars(encoder, table->cells, index, end);
      continue;
    }
    frame->index = (lua_Integer)++index;
    if (put_plain(encoder, cell)) continue;
    internals_push(encoder->L, cell);
    if (!put_top(encoder)) return false;
  }
  frame->index = frame->length;
  frame->writing = WRITING_VALUE;
  return true;
}

/* A pair that needs the stack lies there as in encoder_table.c, for the path in an error. */
static bool put_value(Encoder *encoder, EncoderFrame *frame) {
  frame->writing = WRITING_VALUE;
  if (!put_top(encoder)) return false;
  internals_pop(encoder->L, 1);
  return true;
}

static inline bool put_pair(Encoder *encoder, EncoderFrame *frame, Cell key, Cell value) {
  frame->pairs++;
  bool has_key = put_plain(encoder, key);
  if (has_key && put_plain(encoder, value)) return true;
  internals_push(encoder->L, key);
  internals_push(encoder->L, value);
  if (!has_key) {
    frame->writing = WRITING_KEY;
    internals_push(encoder->L, key);
    if (!put_top(encoder)) return false;
  }
  return put_value(encoder, frame);
}

static bool write_pairs(Encoder *encoder, EncoderFrame *frame, const RawTable *table) {
  size_t cells = raw_table_cell_count(table), nodes = raw_table_node_count(table);
  while ((size_t)frame->index < cells) {
    Cell value = table->cells[frame->index++];
    Cell key = {{(uint64_t)frame->index}, CELL_INTEGER};
    if (cell_type(value.tag) != LUA_TNIL && !put_pair(encoder, frame, key, value)) return false;
  }
  for (size_t index = (size_t)frame->index - cells; index < nodes;) {
    const Node *node = &table->nodes[index++];
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    frame->index = (lua_Integer)(cells + index);
    if (!put_pair(encoder, frame, node_key(node), node_value(node))) return false;
  }
  return true;
}

void encoder_open_directly(Encoder *encoder) {
  const RawTable *table = internals_stack(encoder->L, -1)->word.table;
  EncoderFrame *frame = encoder_open(encoder, WRITING_LIST);
  size_t cells = raw_table_cell_count(table);
  size_t border = cells ? lua_rawlen(encoder->L, -1) : 0;
  frame->table = table;
  frame->length = (lua_Integer)(border < cells ? border : cells);
  encoder_begin_table(encoder, frame);
}

void encoder_resume_directly(Encoder *encoder, EncoderFrame *frame) {
  if (frame->writing == WRITING_VALUE) {
    internals_pop(encoder->L, 1);
  } else if (frame->writing == WRITING_KEY ? !put_value(encoder, frame)
                                           : !write_list(encoder, frame, frame->table)) {
    return;
  }
  if (write_pairs(encoder, frame, frame->table)) encoder_end_table(encoder, frame);
}
