/* Tries internals.h on the running Lua, in a state of its own. It follows no pointer before the
 * plain fields around it have been found where they should be. */
#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "codec/internals.h"

enum { KEYS = 64 };

bool internals_are_known;
Node *internals_dummy_node;

static bool top_is(lua_State *L, uint8_t tag, uint64_t bits) {
  const Cell *cell = internals_stack(L, -1);
  return cell->tag == tag && (cell_type(tag) == LUA_TBOOLEAN || cell->word.bits == bits);
}

static bool knows_stack(lua_State *L) {
  const Cell *before = internals_stack(L, 0);
  lua_pushinteger(L, -7);
  if (internals_stack(L, -1) != before || !top_is(L, CELL_INTEGER, (uint64_t)-7)) return false;
  lua_pushnumber(L, -0.0);
  bool knows = top_is(L, CELL_FLOAT, UINT64_C(1) << 63);
  lua_pushboolean(L, true);
  knows &= top_is(L, CELL_TRUE, 0);
  lua_pushboolean(L, false);
  knows &= top_is(L, CELL_FALSE, 0);
  const char *text = lua_pushliteral(L, "key");
  if (!knows || !top_is(L, CELL_SHORT_STRING, (uintptr_t)text - offsetof(RawString, text)))
    return false;
  return internals_stack(L, -1)->word.string->length == strlen(text);
}

static RawTable *push_table(lua_State *L, int cells, int nodes) {
  lua_createtable(L, cells, nodes);
  return top_is(L, CELL_TABLE, (uintptr_t)lua_topointer(L, -1)) ? internals_stack(L, -1)->word.table
                                                                : NULL;
}

/* The length operator lowers the limit of a list that ends just before it. */
static bool knows_lists(lua_State *L) {
  const RawTable *table = push_table(L, 8, 0);
  if (!table || table->limit != 8 || table->node_bits || table->metatable || !table->cells ||
      raw_table_node_count(table) != 0 || table->cells[7].tag != CELL_EMPTY)
    return false;
  for (int i = 1; i <= 7; i++) {
    lua_pushinteger(L, i);
    internals_set_entry(L, i);
  }
  if (lua_rawlen(L, -1) != 7 || raw_table_cell_count(table) != 8) return false;
  lua_pushvalue(L, -1);
  lua_setmetatable(L, -2);
  return table->metatable == table && lua_rawgeti(L, -1, 7) == LUA_TNUMBER &&
         lua_tointeger(L, -1) == 7;
}

/* Two full tables, one filled by Lua and one by us, must come out the same. */
static bool knows_pairs(lua_State *L) {
  const RawTable *tables[2];
  for (int ours = 0; ours < 2; ours++) {
    const RawTable *table = tables[ours] = push_table(L, 0, KEYS);
    if (!table || raw_table_node_count(table) != KEYS || table->last_free != table->nodes + KEYS)
      return false;
    for (int i = 0; i < KEYS; i++) {
      lua_pushfstring(L, "key%d", i);
      lua_pushinteger(L, i);
      if (ours)
        internals_set(L);
      else
        lua_rawset(L, -3);
    }
    for (const Node *node = table->nodes; node < table->nodes + KEYS; node++)
      if (node->key_tag != CELL_SHORT_STRING || node->value_tag != CELL_INTEGER) return false;
  }
  for (int i = 0; i < KEYS; i++) {
    const Node *theirs = tables[0]->nodes + i, *mine = tables[1]->nodes + i;
    if (theirs->key.bits != mine->key.bits || theirs->value.bits != mine->value.bits ||
        theirs->next != mine->next)
      return false;
  }
  return tables[0]->flags == tables[1]->flags;
}

static ptrdiff_t bytes_in_use(lua_State *L) {
  return (ptrdiff_t)lua_gc(L, LUA_GCCOUNT) * 1024 + lua_gc(L, LUA_GCCOUNTB);
}

/* The main thread and the shared state are one block. */
static bool knows_state(lua_State *L) {
  const RawState *state = internals_state(L);
  void *allocator = NULL;
  if ((uintptr_t)state - (uintptr_t)L > 1024 || state->allocate != lua_getallocf(L, &allocator) ||
      state->allocator != allocator)
    return false;
  ptrdiff_t debt = state->debt;
  const RawTable *table = push_table(L, 0, 0);
  internals_dummy_node = table->nodes;
  return state->objects == table && state->debt == debt + (ptrdiff_t)sizeof *table &&
         state->paid + state->debt == bytes_in_use(L) && table->marked == state->white &&
         (state->white == 8 || state->white == 16) &&
         state->registry.word.table == lua_topointer(L, LUA_REGISTRYINDEX);
}

static bool makes_tables(lua_State *L) {
  ptrdiff_t before = bytes_in_use(L);
  const RawTable *theirs = push_table(L, 3, 4);
  ptrdiff_t size = bytes_in_use(L) - before;
  const RawTable *mine = raw_table_new(internals_state(L), 3, 4);
  return mine && bytes_in_use(L) == before + 2 * size && mine->type == theirs->type &&
         mine->nodes->value_tag == theirs->nodes->value_tag &&
         mine->nodes->key_tag == theirs->nodes->key_tag;
}

/* Each side makes a string, and must find the other's if that is short. */
static bool makes_strings(lua_State *L, size_t length) {
  static const char text[] = "\xFF bytes of all kinds, \0 and enough of them for a long string";
  RawState *state = internals_state(L);
  bool is_short = length <= RAW_LONGEST_SHORT_STRING;
  int count = state->string_count;
  ptrdiff_t before = bytes_in_use(L);
  lua_pushlstring(L, text, length);
  ptrdiff_t size = bytes_in_use(L) - before;
  const RawString *theirs = internals_stack(L, -1)->word.string;
  if (state->string_count != count + is_short || state->bucket_count <= count + 2) return false;
  RawString *mine = raw_string_new(state, text + 1, length);
  if (!mine || bytes_in_use(L) != before + 2 * size || mine->type != theirs->type) return false;
  lua_pushlstring(L, text + 1, length);
  internals_push(L, raw_string_cell(mine));
  bool is_same = lua_rawequal(L, -1, -2) && lua_rawlen(L, -1) == length;
  lua_pop(L, 3);
  return is_same && (is_short ? raw_string_new(state, text, length) == theirs
                              : mine->hash == theirs->hash && mine->extra == theirs->extra);
}

/* What survives the switch to generational mode is old, and so black until something is stored. */
static bool knows_colors(lua_State *L) {
  const RawTable *table = push_table(L, 0, 0);
  if (raw_table_is_black(table)) return false;
  lua_gc(L, LUA_GCGEN, 0, 0);
  if (!raw_table_is_black(table)) return false;
  lua_newtable(L);
  lua_rawseti(L, -2, 1);
  return !raw_table_is_black(table);
}

static int check(lua_State *L) {
  lua_gc(L, LUA_GCSTOP);
  luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
  lua_pushboolean(L, lua_version(L) == 504 && knows_stack(L) && knows_lists(L) && knows_state(L) &&
                         makes_tables(L) && makes_strings(L, RAW_LONGEST_SHORT_STRING) &&
                         makes_strings(L, RAW_LONGEST_SHORT_STRING + 1) && knows_pairs(L) &&
                         knows_colors(L));
  return 1;
}

static bool passes_check(void) {
  lua_State *L = luaL_newstate();
  if (!L) return false;
  lua_pushcfunction(L, check);
  bool passes = lua_pcall(L, 0, 1, 0) == LUA_OK && lua_toboolean(L, -1);
  lua_close(L);
  return passes;
}

void internals_open(lua_State *L) {
  static bool is_open;
  if (is_open) return;
  const char *choice = getenv("MPILUA_TABLES");
  bool is_allowed = !choice || !*choice || strcmp(choice, "direct") == 0;
  if (!is_allowed && strcmp(choice, "api") != 0)
    luaL_error(L, "MPILUA_TABLES is '%s', not 'direct' or 'api'", choice);
  internals_are_known = is_allowed && passes_check();
  is_open = true;
}

int internals_lua_use(lua_State *L) {
  if (!lua_isnone(L, 1)) internals_are_known = lua_toboolean(L, 1) && passes_check();
  lua_pushboolean(L, internals_are_known);
  return 1;
}
