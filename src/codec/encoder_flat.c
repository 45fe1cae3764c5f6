/* Writes flat tables, which are small and hold only leaves, in one step and without a frame. Most
 * tables are such. Those with the same keys as the last of their kind go as records, without keys.
 */
#include <stdlib.h>

#include "codec/encoder_leaf.h"
#include "codec/names.h"

enum { LARGEST_FLAT = FORMAT_MOST_FIELDS };

typedef struct {
  size_t length, pairs;
  bool has_other_keys; /* than short strings */
  uintptr_t hash;      /* of the keys */
  const Node *nodes[LARGEST_FLAT];
} Flat;

struct EncoderShape {
  size_t count;
  bool is_sent;
  const RawString *keys[FORMAT_MOST_FIELDS];
};

static inline bool survey(const Encoder *encoder, const RawTable *table, Flat *flat) {
  size_t cells = raw_table_cell_count(table), nodes = raw_table_node_count(table);
  if (cells + nodes > LARGEST_FLAT) return false;
  flat->length = flat->pairs = flat->hash = 0;
  flat->has_other_keys = false;
  for (size_t i = 0; i < cells; i++) {
    if (cell_type(table->cells[i].tag) == LUA_TNIL) continue;
    if (i != flat->length++ || !leaf_is(encoder, table->cells[i])) return false;
  }
  for (const Node *node = table->nodes, *end = node + nodes; node < end; node++) {
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    if (!leaf_is(encoder, node_key(node)) || !leaf_is(encoder, node_value(node))) return false;
    flat->has_other_keys |= node->key_tag != CELL_SHORT_STRING;
    flat->hash = 31 * flat->hash + node->key.bits;
    flat->nodes[flat->pairs++] = node;
  }
  return true;
}

/* Shapes are kept in a cache, which may forget. One is sent only when it is found there, so a value
 * of ever new shapes pays little for it. */
static inline EncoderShape *find_shape(Encoder *encoder, const Flat *flat) {
  if (flat->length > 0 || flat->pairs == 0 || flat->has_other_keys ||
      encoder->head->size < ENCODER_FIRST_SHAPE)
    return NULL;
  if (!encoder->shapes) encoder->shapes = calloc(FORMAT_SHAPES, sizeof *encoder->shapes);
  if (!encoder->shapes) encoder_fail_for_memory(encoder);
  EncoderShape *shape = &encoder->shapes[seen_hash(flat->hash, FORMAT_SHAPE_BITS)];
  size_t same = 0;
  while (same < flat->pairs && shape->keys[same] == flat->nodes[same]->key.string) same++;
  if (same == flat->pairs && same == shape->count) return shape;
  for (; same < flat->pairs; same++) shape->keys[same] = flat->nodes[same]->key.string;
  shape->count = flat->pairs;
  shape->is_sent = false;
  return NULL;
}

static inline void put_record(Encoder *encoder, const Flat *flat, EncoderShape *shape) {
  size_t leaves = 2 * flat->pairs;
  unsigned char *out = encoder_room(encoder, (1 + leaves) * LEAF_BYTES);
  *out++ = shape->is_sent ? TAG_RECORD : TAG_NEW_RECORD;
  *out++ = (unsigned char)(shape - encoder->shapes);
  if (!shape->is_sent) {
    shape->is_sent = true;
    *out++ = (unsigned char)flat->pairs;
    for (size_t i = 0; i < flat->pairs; i++)
      out = leaf_write(encoder, out, node_key(flat->nodes[i]), leaves);
  }
  for (size_t i = 0; i < flat->pairs; i++)
    out = leaf_write(encoder, out, node_value(flat->nodes[i]), leaves);
  encoder_commit(encoder, out);
}

static inline void put_table(Encoder *encoder, const Flat *flat, const Cell *cells) {
  size_t leaves = flat->length + 2 * flat->pairs;
  unsigned char *out = encoder_room(encoder, (1 + leaves) * LEAF_BYTES);
  *out++ = TAG_TABLE;
  *out++ = format_pair_class(flat->pairs);
  *out++ = (unsigned char)flat->length;
  for (size_t i = 0; i < flat->length; i++) out = leaf_write(encoder, out, cells[i], leaves);
  for (size_t i = 0; i < flat->pairs; i++) {
    out = leaf_write(encoder, out, node_key(flat->nodes[i]), leaves);
    out = leaf_write(encoder, out, node_value(flat->nodes[i]), leaves);
  }
  *out++ = TAG_END;
  encoder_commit(encoder, out);
}

bool encoder_put_flat(Encoder *encoder, const RawTable *table) {
  Flat flat;
  if (table->metatable || encoder->anchoring || names_may_have(table) ||
      encoder->depth == FORMAT_MAX_DEPTH || encoder_is_inside_metatable(encoder) ||
      !survey(encoder, table, &flat))
    return false;
  if (encoder_refer(encoder, (uintptr_t)table, 0)) return true;
  EncoderShape *shape = find_shape(encoder, &flat);
  if (shape)
    put_record(encoder, &flat, shape);
  else
    put_table(encoder, &flat, table->cells);
  return true;
}

/* NULL for what is no leaf. */
static inline unsigned char *write_small_leaf(unsigned char *out, Cell cell, size_t longest) {
  if (cell.tag != CELL_SHORT_STRING)
    return leaf_is_scalar(cell) ? leaf_write_scalar(out, cell) : NULL;
  size_t length = cell.word.string->length;
  if (length > longest) return NULL;
  return format_write_short_string(out, cell.word.string->text, length);
}

bool encoder_write_small(Buffer *head, const RawTable *table, size_t longest) {
  enum { HEADER = 3 };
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
