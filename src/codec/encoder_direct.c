/* Writes tables as encoder_table.c does, but reads them through internals.h. A frame's `index` runs
 * over the table's cells and then its nodes, whose number is read anew after each child, since a
 * hook may have changed the table. */
#include "codec/encoder.h"
#include "codec/internals.h"
#include "codec/names.h"
#include "codec/scalar.h"

enum { BATCH = 256, LOOKAHEAD = 8, LARGEST_FLAT = 32 };

static inline bool is_scalar(Cell cell) {
  return scalar_is(cell_type(cell.tag));
}

static inline unsigned char *write_scalar(unsigned char *out, Cell cell) {
  if (cell.tag == CELL_FLOAT) return scalar_write_tagged(out, TAG_FLOAT, cell.word.bits, 8);
  if (cell.tag == CELL_INTEGER) return scalar_write_integer(out, (int64_t)cell.word.bits);
  *out = cell.tag == CELL_TRUE ? TAG_TRUE : cell.tag == CELL_FALSE ? TAG_FALSE : TAG_NIL;
  return out + 1;
}

/* A scalar, or a short string that needs no anchor. */
static inline bool is_leaf(const Encoder *encoder, Cell cell) {
  if (cell.tag != CELL_SHORT_STRING) return is_scalar(cell);
  return !encoder->anchoring && cell.word.string->length <= encoder->longest_short_string;
}

__attribute__((always_inline)) static inline void put_leaf(Encoder *encoder, Cell cell) {
  if (cell.tag == CELL_SHORT_STRING)
    encoder_put_short_string(encoder, cell.word.string->text, cell.word.string->length, 0);
  else
    encoder_commit(encoder, write_scalar(encoder_room(encoder, SCALAR_BYTES), cell));
}

static bool has_only_leaves(const Encoder *encoder, const RawTable *table, size_t *length) {
  size_t cells = raw_table_cell_count(table), nodes = raw_table_node_count(table);
  if (cells + nodes > LARGEST_FLAT) return false;
  for (size_t i = 0; i < cells; i++) {
    if (cell_type(table->cells[i].tag) == LUA_TNIL) continue;
    if (i != (*length)++ || !is_leaf(encoder, table->cells[i])) return false;
  }
  for (const Node *node = table->nodes; node < table->nodes + nodes; node++) {
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    if (!is_leaf(encoder, node_key(node)) || !is_leaf(encoder, node_value(node))) return false;
  }
  return true;
}

/* Most tables are small and hold only leaves, and so need no frame. */
static bool put_flat_table(Encoder *encoder, const RawTable *table) {
  size_t length = 0, pairs = 0;
  if (table->metatable || encoder->anchoring || names_may_have(table) ||
      encoder->depth == FORMAT_MAX_DEPTH || encoder_is_inside_metatable(encoder) ||
      !has_only_leaves(encoder, table, &length))
    return false;
  if (encoder_refer(encoder, (uintptr_t)table, 0)) return true;
  size_t offset = encoder->head->size;
  encoder_begin_table(encoder, length);
  for (size_t i = 0; i < length; i++) put_leaf(encoder, table->cells[i]);
  for (const Node *node = table->nodes; node < table->nodes + raw_table_node_count(table); node++) {
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    put_leaf(encoder, node_key(node));
    put_leaf(encoder, node_value(node));
    pairs++;
  }
  encoder->head->data[offset + 1] = format_pair_class(pairs);
  encoder_put_byte(encoder, TAG_END);
  return true;
}

static bool put_long_string(Encoder *encoder, Cell cell) {
  const RawString *string = cell.word.string;
  size_t length = cell.tag == CELL_SHORT_STRING ? string->length : string->long_length;
  if (encoder->anchoring || length > encoder->piece_threshold) return false;
  if (encoder_refer(encoder, (uintptr_t)string->text, 0)) return true;
  unsigned char *out = encoder_room(encoder, 1 + FORMAT_COUNT_BYTES + length);
  *out = TAG_STRING;
  out = format_write_count(out + 1, length);
  encoder_commit(encoder, out + length);
  memcpy(out, string->text, length);
  return true;
}

/* False for all that needs a place on the stack. */
__attribute__((always_inline)) static inline bool put_plain(Encoder *encoder, Cell cell) {
  if (cell.tag == CELL_TABLE) return put_flat_table(encoder, cell.word.table);
  if (!is_leaf(encoder, cell))
    return cell_type(cell.tag) == LUA_TSTRING && put_long_string(encoder, cell);
  put_leaf(encoder, cell);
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

/* NULL for what is no leaf. */
static inline unsigned char *write_small_leaf(unsigned char *out, Cell cell, size_t longest) {
  if (cell.tag != CELL_SHORT_STRING) return is_scalar(cell) ? write_scalar(out, cell) : NULL;
  size_t length = cell.word.string->length;
  if (length > longest) return NULL;
  *out = (unsigned char)(TAG_SHORT_STRING + length);
  memcpy(out + 1, cell.word.string->text, length);
  return out + 1 + length;
}

bool encoder_write_small(Buffer *head, const RawTable *table, size_t longest) {
  enum { HEADER = 3, LEAF_BYTES = 1 + FORMAT_LONGEST_SHORT_STRING };
  unsigned char bytes[HEADER + 2 * LARGEST_FLAT * LEAF_BYTES + 1], *out = bytes + HEADER;
  size_t length = raw_table_cell_count(table), nodes = raw_table_node_count(table), pairs = 0;
  if (table->metatable || length + nodes > LARGEST_FLAT || names_may_have(table)) return false;
  while (length > 0 && cell_type(table->cells[length - 1].tag) == LUA_TNIL) length--;
  for (size_t i = 0; out && i < length; i++) out = write_small_leaf(out, table->cells[i], longest);
  for (const Node *node = table->nodes; out && node < table->nodes + nodes; node++) {
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    out = write_small_leaf(out, node_key(node), longest);
    if (out) out = write_small_leaf(out, node_value(node), longest);
    pairs++;
  }
  if (!out) return false;
  bytes[0] = TAG_TABLE;
  bytes[1] = format_pair_class(pairs);
  bytes[2] = (unsigned char)length;
  *out++ = TAG_END;
  return buffer_append(head, bytes, (size_t)(out - bytes));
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
