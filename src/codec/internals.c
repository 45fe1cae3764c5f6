/* Makes tables and strings as Lua does, but for the turn that it would give the collector. */
#include "codec/internals.h"

#include <limits.h>
#include <string.h>

enum { LARGEST_PART = 1 << 30 };

static void *allocate(RawState *state, int type, size_t size) {
  void *block = state->allocate(state->allocator, NULL, (size_t)type, size);
  if (block) state->debt += (ptrdiff_t)size;
  return block;
}

static void release(RawState *state, void *block, size_t size) {
  if (!block) return;
  state->allocate(state->allocator, block, size, 0);
  state->debt -= (ptrdiff_t)size;
}

/* The caller fills the cells and the nodes. */
static inline RawTable *make_table(RawState *state, size_t cell_count, size_t node_count) {
  if (cell_count > LARGEST_PART || node_count > LARGEST_PART) return NULL;
  RawTable *table = allocate(state, LUA_TTABLE, sizeof *table);
  Cell *cells = cell_count ? allocate(state, 0, cell_count * sizeof *cells) : NULL;
  Node *nodes = node_count ? allocate(state, 0, node_count * sizeof *nodes) : internals_dummy_node;
  if (!table || (cell_count && !cells) || !nodes) {
    release(state, table, sizeof *table);
    release(state, cells, cell_count * sizeof *cells);
    if (node_count) release(state, nodes, node_count * sizeof *nodes);
    return NULL;
  }
  *table = (RawTable){.next = state->objects,
                      .type = LUA_TTABLE,
                      .marked = state->white,
                      .node_bits = node_count ? (uint8_t)__builtin_ctzll(node_count) : 0,
                      .limit = (unsigned)cell_count,
                      .cells = cells,
                      .nodes = nodes,
                      .last_free = node_count ? nodes + node_count : NULL};
  return state->objects = table;
}

RawTable *raw_table_new(RawState *state, size_t cells, size_t nodes) {
  RawTable *table = make_table(state, cells, nodes);
  if (!table) return NULL;
  for (size_t i = 0; i < cells; i++) table->cells[i].tag = CELL_EMPTY;
  for (size_t i = 0; i < nodes; i++) table->nodes[i] = (Node){.value_tag = CELL_EMPTY};
  return table;
}

RawTable *raw_table_new_like(RawState *state, const RawTable *original) {
  size_t cells = raw_table_cell_count(original), nodes = raw_table_node_count(original);
  RawTable *table = make_table(state, cells, nodes);
  if (table && cells) memcpy(table->cells, original->cells, cells * sizeof(Cell));
  if (table && nodes) {
    memcpy(table->nodes, original->nodes, nodes * sizeof(Node));
    table->last_free = table->nodes + (original->last_free - original->nodes);
  }
  return table;
}

static RawString *make_string(RawState *state, const char *text, size_t length, unsigned hash) {
  RawString *string = allocate(state, LUA_TSTRING, sizeof *string + length + 1);
  if (!string) return NULL;
  bool is_short = length <= RAW_LONGEST_SHORT_STRING;
  *string =
      (RawString){.next = state->objects,
                  .type = (is_short ? CELL_SHORT_STRING : CELL_LONG_STRING) ^ CELL_COLLECTABLE,
                  .marked = state->white,
                  .length = is_short ? (uint8_t)length : UINT8_MAX,
                  .hash = hash,
                  .long_length = length};
  state->objects = string;
  string->text[length] = '\0';
  memcpy(string->text, text, length);
  return string;
}

static unsigned hash_of(const RawState *state, const char *text, size_t length) {
  unsigned hash = state->seed ^ (unsigned)length;
  while (length > 0) hash ^= (hash << 5) + (hash >> 2) + (unsigned char)text[--length];
  return hash;
}

/* Growing the buckets is left to Lua too. */
RawString *raw_string_new(RawState *state, const char *text, size_t length) {
  if (length > RAW_LONGEST_SHORT_STRING) return make_string(state, text, length, state->seed);
  unsigned hash = hash_of(state, text, length);
  RawString **bucket = &state->buckets[hash & ((unsigned)state->bucket_count - 1)];
  for (RawString *old = *bucket; old; old = old->next_in_bucket) {
    if (old->hash != hash || old->length != length || memcmp(old->text, text, length) != 0)
      continue;
    bool awaits_sweep = old->marked & (state->white ^ RAW_WHITES);
    if (awaits_sweep) old->marked ^= RAW_WHITES;
    return old;
  }
  if (state->string_count >= state->bucket_count) return NULL;
  RawString *string = make_string(state, text, length, hash);
  if (!string) return NULL;
  string->next_in_bucket = *bucket;
  state->string_count++;
  return *bucket = string;
}

void internals_push_table(lua_State *L, size_t cells, size_t nodes) {
  RawTable *table = internals_are_known ? raw_table_new(internals_state(L), cells, nodes) : NULL;
  if (table)
    internals_push(L, (Cell){{.table = table}, CELL_TABLE});
  else
    lua_createtable(L, cells < INT_MAX ? (int)cells : INT_MAX, (int)nodes);
}

void internals_push_string(lua_State *L, const char *text, size_t length) {
  RawString *string = internals_are_known ? raw_string_new(internals_state(L), text, length) : NULL;
  if (string)
    internals_push(L, raw_string_cell(string));
  else
    lua_pushlstring(L, text, length);
}
