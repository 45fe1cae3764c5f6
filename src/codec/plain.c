#include "codec/plain.h"

#include "codec/copier.h"
#include "codec/encoder.h"
#include "codec/leaf.h"
#include "codec/names.h"

enum { MOST_ENTRIES = 32, TABLE_HEADER = 3, LARGEST_PAIR_CLASS = 6 };

bool plain_encode(lua_State *L, int index, Payload *payload, size_t piece_threshold) {
  int type = lua_type(L, index);
  Buffer *head = &payload->head;
  if (type == LUA_TTABLE) {
    size_t longest = FORMAT_LONGEST_SHORT_STRING;
    return internals_are_known &&
           encoder_write_small(head, lua_topointer(L, index),
                               piece_threshold < longest ? piece_threshold : longest);
  }
  if (!scalar_is(type) || !buffer_reserve(head, SCALAR_BYTES)) return false;
  head->size = (size_t)(scalar_write(L, index, type, head->data + head->size) - head->data);
  return true;
}

static bool may_make_table(lua_State *L) {
  return internals_are_known && !internals_collection_is_due(L);
}

static RawTable *new_table(lua_State *L, size_t cells, size_t nodes) {
  return may_make_table(L) ? raw_table_new(internals_state(L), cells, nodes) : NULL;
}

static bool push_table(lua_State *L, RawTable *table) {
  if (table) internals_push(L, (Cell){{.table = table}, CELL_TABLE});
  return table;
}

static RawTable *read_table(lua_State *L, const unsigned char *in, const unsigned char *end) {
  if (end - in <= TABLE_HEADER || *--end != TAG_END) return NULL;
  size_t pair_class = in[1], length = in[2];
  if (pair_class > LARGEST_PAIR_CLASS || length > MOST_ENTRIES) return NULL;
  RawTable *table = new_table(L, length, pair_class ? (size_t)1 << (pair_class - 1) : 0);
  if (!table) return NULL;
  in += TABLE_HEADER;
  Cell key = {0}, value = {0};
  for (size_t i = 0; i < length; i++) {
    in = leaf_read(L, in, end, &value);
    if (!in) return NULL;
    cell_set(&table->cells[i], value);
  }
  while (in != end) {
    in = leaf_read(L, in, end, &key);
    if (in) in = leaf_read(L, in, end, &value);
    if (!in || !raw_table_add(table, key, value)) return NULL;
  }
  return table;
}

bool plain_decode(lua_State *L, const Payload *payload) {
  const Buffer *head = &payload->head;
  if (head->size == 0) return false;
  if (*head->data != TAG_TABLE) return scalar_push(L, head->data, head->size) > 0;
  return push_table(L, read_table(L, head->data, head->data + head->size));
}

static RawTable *copy_table(lua_State *L, const RawTable *original) {
  size_t cells = raw_table_cell_count(original), nodes = raw_table_node_count(original);
  if (original->metatable || cells + nodes > MOST_ENTRIES || names_may_have(original)) return NULL;
  if (copier_survey(original) != COPY_IS_WHOLE) return NULL;
  return may_make_table(L) ? raw_table_new_like(internals_state(L), original) : NULL;
}

bool plain_copy(lua_State *L, int index) {
  int type = lua_type(L, index);
  if (type == LUA_TTABLE)
    return internals_are_known && push_table(L, copy_table(L, lua_topointer(L, index)));
  if (!scalar_is(type) && type != LUA_TSTRING) return false;
  lua_pushvalue(L, index);
  return true;
}

bool plain_new_list(lua_State *L, int length) {
  return push_table(L, new_table(L, (size_t)length, 0));
}
