/* All that mpilua knows of the private layout of Lua 5.4, with which the codec reads and fills
 * tables several times as fast as through Lua's API. Use none of it unless `internals_are_known`,
 * which internals.c sets after trying it all on the running Lua.
 *
 * A store into a table bypasses the collector's barrier. That is sound for a value that is not
 * collectable, and for any value while the table is not black.
 *
 * Making an object here never runs the collector: it only adds to the collector's debt. So whoever
 * makes some calls internals_collect_if_due first. */
#ifndef MPILUA_CODEC_INTERNALS_H
#define MPILUA_CODEC_INTERNALS_H

#include <lua.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern bool internals_are_known;

/* Sets that, once, unless MPILUA_TABLES=api forbids it. Raises for a bad setting. */
void internals_open(lua_State *L);
/* use_internals(boolean) -> whether they are now in use; for tests. */
int internals_lua_use(lua_State *L);

enum {
  CELL_FALSE = 1,
  CELL_TRUE = 17,
  CELL_INTEGER = 3,
  CELL_FLOAT = 19,
  CELL_COLLECTABLE = 64,
  CELL_SHORT_STRING = LUA_TSTRING | CELL_COLLECTABLE,
  CELL_LONG_STRING = CELL_SHORT_STRING | 16,
  CELL_TABLE = LUA_TTABLE | CELL_COLLECTABLE,
  CELL_USERDATA = LUA_TUSERDATA | CELL_COLLECTABLE,
  CELL_C_FUNCTION = LUA_TFUNCTION | 16,
  CELL_EMPTY = 16
};

enum { RAW_LONGEST_SHORT_STRING = 40, RAW_WHITES = 24, RAW_BLACK = 32 };

typedef struct RawString {
  void *next;
  uint8_t type, marked, extra, length; /* the length of a short one */
  unsigned hash;
  union {
    size_t long_length;
    struct RawString *next_in_bucket;
  };
  char text[];
} RawString;

/* Its memory follows at once or, if it has user values, after a link and those.
 * binding/elements.c tries this, and the tag of a C function. */
typedef struct {
  void *next;
  uint8_t type, marked;
  unsigned short value_count;
  size_t size;
  const void *metatable;
} RawUserdata;

typedef union {
  uint64_t bits;
  RawString *string;
  struct RawTable *table;
  RawUserdata *userdata;
} Word;

/* A value. Copy one field by field: in a node and on the stack, its padding is in use. */
typedef struct {
  Word word;
  uint8_t tag;
} Cell;

typedef struct {
  Word value;
  uint8_t value_tag, key_tag;
  int next; /* in its chain of collisions, as a distance */
  Word key;
} Node;

typedef struct RawTable {
  void *next;
  uint8_t type, marked, flags, node_bits;
  unsigned limit;
  Cell *cells;
  Node *nodes;
  Node *last_free; /* NULL if the nodes are Lua's shared dummy */
  struct RawTable *metatable;
  void *next_gray;
} RawTable;

/* What the threads of a state share. */
typedef struct {
  lua_Alloc allocate;
  void *allocator;
  ptrdiff_t paid, debt; /* together, the bytes in use */
  size_t estimates[2];
  RawString **buckets; /* of all short strings */
  int string_count, bucket_count;
  Cell registry, nil;
  unsigned seed;
  uint8_t white, collector_settings[10];
  void *objects;
} RawState;

typedef struct {
  void *next;
  uint8_t type, marked, status, allows_hook;
  unsigned short calls;
  Cell *top;
  RawState *state;
} RawThread;

/* The nodes of every table that has none. */
extern Node *internals_dummy_node;

static inline int cell_type(uint8_t tag) {
  return tag & 15;
}

static inline Cell node_key(const Node *node) {
  return (Cell){node->key, node->key_tag};
}

static inline Cell node_value(const Node *node) {
  return (Cell){node->value, node->value_tag};
}

static inline void cell_set(Cell *cell, Cell value) {
  cell->word = value.word;
  cell->tag = value.tag;
}

/* `index` is negative. */
static inline Cell *internals_stack(lua_State *L, int index) {
  return ((RawThread *)(void *)L)->top + index;
}

/* The caller has made room on the stack. */
static inline void internals_push(lua_State *L, Cell value) {
  cell_set(((RawThread *)(void *)L)->top++, value);
}

/* Over cells that have been written there. */
static inline void internals_raise_top(lua_State *L, int count) {
  ((RawThread *)(void *)L)->top += count;
}

static inline void internals_pop(lua_State *L, int count) {
  ((RawThread *)(void *)L)->top -= count;
}

static inline RawState *internals_state(lua_State *L) {
  return ((RawThread *)(void *)L)->state;
}

static inline bool internals_collection_is_due(lua_State *L) {
  return internals_state(L)->debt > 0;
}

static inline void internals_collect_if_due(lua_State *L) {
  if (!internals_collection_is_due(L)) return;
  lua_pushlstring(L, "", 0);
  internals_pop(L, 1);
}

/* These make what Lua would. They return NULL, and leave the job to Lua, if memory runs out. */
RawTable *raw_table_new(RawState *state, size_t cells, size_t nodes /* 0 or a power of two */);
/* With the same entries in the same places, and no metatable. */
RawTable *raw_table_new_like(RawState *state, const RawTable *original);
RawString *raw_string_new(RawState *state, const char *text, size_t length);

/* As lua_createtable and lua_pushlstring, with or without `internals_are_known`. */
void internals_push_table(lua_State *L, size_t cells, size_t nodes);
void internals_push_string(lua_State *L, const char *text, size_t length);

static inline Cell raw_string_cell(RawString *string) {
  return (Cell){{.string = string}, string->type | CELL_COLLECTABLE};
}

static inline const void *raw_userdata_memory(const RawUserdata *userdata) {
  size_t values = userdata->value_count;
  return (const char *)(userdata + 1) + (values ? sizeof(void *) + values * sizeof(Cell) : 0);
}

static inline bool raw_table_is_black(const RawTable *table) {
  return table->marked & RAW_BLACK;
}

/* The length operator may lower `limit`, to more than half of a size that is a power of two. */
static inline size_t raw_table_cell_count(const RawTable *table) {
  bool is_lowered = table->flags & 128 && (table->limit & (table->limit - 1));
  return is_lowered ? (size_t)2 << (31 - __builtin_clz(table->limit)) : table->limit;
}

static inline size_t raw_table_node_count(const RawTable *table) {
  return table->last_free ? (size_t)1 << table->node_bits : 0;
}

/* Lua caches in `flags` which metamethods a table lacks. */
static inline void raw_table_note_new_keys(RawTable *table) {
  table->flags &= 128;
}

static inline Node *raw_table_home_of(const RawTable *table, const RawString *key) {
  return table->nodes + (key->hash & (((size_t)1 << table->node_bits) - 1));
}

static inline Node *raw_table_take_free_node(RawTable *table) {
  while (table->last_free > table->nodes)
    if ((--table->last_free)->key_tag == LUA_TNIL) return table->last_free;
  return NULL;
}

/* Puts a node that is in the way of another key into `spare`, and mends its chain. */
static inline void raw_table_move_aside(Node *node, Node *previous, Node *spare) {
  while (previous + previous->next != node) previous += previous->next;
  previous->next = (int)(spare - previous);
  *spare = *node;
  if (node->next) spare->next += (int)(node - spare);
  node->next = 0;
}

/* The node for a short string that is a new key, as Lua would choose it. NULL for all that is left
 * to Lua: a key that is there, no room, or a collision with any other kind of key. */
static inline Node *raw_table_node_for(RawTable *table, const RawString *key) {
  if (!table->last_free) return NULL;
  Node *home = raw_table_home_of(table, key);
  if (home->key_tag == LUA_TNIL) return home;
  if (home->key_tag != CELL_SHORT_STRING || cell_type(home->value_tag) == LUA_TNIL) return NULL;
  Node *their_home = raw_table_home_of(table, home->key.string);
  for (const Node *node = home; their_home == home; node += node->next) {
    if (node->key.string == key) return NULL;
    if (!node->next) break;
  }
  Node *spare = raw_table_take_free_node(table);
  if (!spare) return NULL;
  if (their_home != home) {
    raw_table_move_aside(home, their_home, spare);
    return home;
  }
  spare->next = home->next ? (int)(home + home->next - spare) : 0;
  home->next = (int)(spare - home);
  return spare;
}

/* False, having done nothing, for a pair that is left to Lua. */
static inline bool raw_table_add(RawTable *table, Cell key, Cell value) {
  bool is_plain = key.tag == CELL_SHORT_STRING && cell_type(value.tag) != LUA_TNIL &&
                  !raw_table_is_black(table);
  Node *node = is_plain ? raw_table_node_for(table, key.word.string) : NULL;
  if (!node) return false;
  node->key = key.word;
  node->key_tag = CELL_SHORT_STRING;
  node->value = value.word;
  node->value_tag = value.tag;
  raw_table_note_new_keys(table);
  return true;
}

/* As lua_rawset(L, -3). */
static inline void internals_set(lua_State *L) {
  const Cell *table = internals_stack(L, -3);
  if (raw_table_add(table->word.table, table[1], table[2]))
    internals_pop(L, 2);
  else
    lua_rawset(L, -3);
}

/* As lua_rawseti(L, -2, index), for an index from 1. */
static inline void internals_set_entry(lua_State *L, lua_Integer index) {
  RawTable *table = internals_stack(L, -2)->word.table;
  const Cell *value = internals_stack(L, -1);
  if ((lua_Unsigned)index > table->limit || raw_table_is_black(table)) {
    lua_rawseti(L, -2, index);
    return;
  }
  cell_set(&table->cells[index - 1], *value);
  internals_pop(L, 1);
}

#endif
