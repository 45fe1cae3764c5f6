/* Writes tables as encoder_table.c does, but reads them through internals.h. A frame's `index` runs
 * over the table's cells and then its nodes, whose number is read anew after each child, since a
 * hook may have changed the table. */
#include "codec/encoder.h"
#include "codec/encoder_leaf.h"

enum { BATCH = 256, LOOKAHEAD = 8 };

/* False for all that needs a place on the stack. */
__attribute__((always_inline)) static inline bool put_plain(Encoder *encoder, Cell cell) {
  if (cell.tag == CELL_TABLE) return encoder_put_flat(encoder, cell.word.table);
  if (!leaf_is(encoder, cell)) return false;
  encoder_commit(encoder, leaf_write(encoder, encoder_room(encoder, LEAF_BYTES), cell, 0));
  return true;
}

/* Cache misses are most of what is left. An object is fetched first, and then what it points at. */
static inline void prefetch(const Cell *cells, size_t left) {
  if (left <= (size_t)2 * LOOKAHEAD) return;
  const Cell *near = cells + LOOKAHEAD, *far = near + LOOKAHEAD;
  if (far->tag & CELL_COLLECTABLE) {
    __builtin_prefetch(far->word.table);
    __builtin_prefetch((const char *)far->word.table + sizeof(RawTable));
  }
  if (near->tag != CELL_TABLE) return;
  __builtin_prefetch(near->word.table->nodes);
  __builtin_prefetch((const char *)near->word.table->nodes + 64);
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
  for (; index < end && leaf_is_scalar(cells[index]); index++)
    out = leaf_write_scalar(out, cells[index]);
  encoder_commit(encoder, out);
  return index;
}

static bool write_list(Encoder *encoder, EncoderFrame *frame, const RawTable *table) {
  size_t length = (size_t)frame->length, count = raw_table_cell_count(table);
  size_t end = length < count ? length : count;
  for (size_t index = (size_t)frame->index; index < length;) {
    Cell cell = index < end ? table->cells[index] : (Cell){.tag = LUA_TNIL};
    if (index < end && leaf_is_scalar(cell)) {
      index = put_scalars(encoder, table->cells, index, end);
      continue;
    }
    if (index < end) prefetch(table->cells + index, end - index);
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
    if (nodes - index > (size_t)2 * LOOKAHEAD)
      __builtin_prefetch(node[(size_t)2 * LOOKAHEAD].key.string);
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    frame->index = (lua_Integer)cells + (lua_Integer)index;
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
  encoder_begin_table(encoder, (size_t)frame->length);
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
