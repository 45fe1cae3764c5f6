#include "codec/copier.h"

#include <lauxlib.h>

#include "array/array.h"
#include "base/buffer.h"
#include "codec/format.h"
#include "codec/internals.h"
#include "codec/names.h"

/* A copy whose children are still the original's. */
typedef struct {
  RawTable *table;
  size_t depth;
} Unfinished;

typedef struct {
  lua_State *L;
  const RawTable *metatable; /* the last that was found to be shared */
  Seen copies;               /* the `offset` of an original is the address of its copy */
  Buffer unfinished;
} Copier;

static bool is_shared(uint8_t tag) {
  int type = cell_type(tag);
  return type == LUA_TNUMBER || type == LUA_TSTRING || type == LUA_TBOOLEAN || type == LUA_TNIL;
}

static bool is_registered(const Copier *copier, int entry) {
  return names_may_have(internals_stack(copier->L, -1)->word.table) &&
         names_has(copier->L, -1, entry);
}

static bool has_field(lua_State *L, const char *name) {
  lua_pushstring(L, name);
  bool has = lua_rawget(L, -2) != LUA_TNIL;
  lua_pop(L, 1);
  return has;
}

/* Setting it directly would hide a finalizer from the collector, and a weak table's entries come
 * and go. */
static bool shares_metatable(Copier *copier, RawTable *metatable) {
  if (metatable == copier->metatable) return true;
  lua_State *L = copier->L;
  internals_push(L, (Cell){{.table = metatable}, CELL_TABLE});
  bool shares = is_registered(copier, NAMES_NAME) && !is_registered(copier, NAMES_ENCODE) &&
                !has_field(L, "__gc") && !has_field(L, "__mode");
  internals_pop(L, 1);
  if (shares) copier->metatable = metatable;
  return shares;
}

typedef enum { CHILDREN_NONE, CHILDREN_SOME, CHILDREN_AS_KEYS } Children;

static Children find_children(const RawTable *table) {
  size_t cells = raw_table_cell_count(table), nodes = raw_table_node_count(table);
  Children children = CHILDREN_NONE;
  for (const Node *node = table->nodes; node < table->nodes + nodes; node++) {
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    if (!is_shared(node->key_tag)) return CHILDREN_AS_KEYS;
    if (!is_shared(node->value_tag)) children = CHILDREN_SOME;
  }
  for (size_t i = 0; i < cells && children == CHILDREN_NONE; i++)
    if (!is_shared(table->cells[i].tag)) children = CHILDREN_SOME;
  return children;
}

/* Replaces the table on top by a shallow copy. NULL if that will not do. */
static RawTable *copy_shallowly(Copier *copier) {
  lua_State *L = copier->L;
  const RawTable *original = internals_stack(L, -1)->word.table;
  RawTable *metatable = original->metatable;
  if (metatable && !shares_metatable(copier, metatable)) return NULL;
  RawTable *copy = raw_table_new_like(internals_state(L), original);
  if (!copy || original->metatable != metatable) return NULL;
  copy->metatable = metatable;
  internals_stack(L, -1)->word.table = copy;
  return copy;
}

static void note_unfinished(Copier *copier, RawTable *copy, size_t depth) {
  if (!buffer_append(&copier->unfinished, &(Unfinished){copy, depth}, sizeof(Unfinished)))
    luaL_error(copier->L, "not enough memory");
}

static SeenEntry *find_copy(Copier *copier, uintptr_t original) {
  if (!seen_reserve(&copier->copies, 1)) luaL_error(copier->L, "not enough memory");
  return seen_find(&copier->copies, original);
}

static bool copy_new_child(Copier *copier, size_t depth) {
  lua_State *L = copier->L;
  const Array *array = array_test(L, -1);
  if (array) {
    array_copy_as(L, array, array->layout.dtype);
    lua_replace(L, -2);
    return true;
  }
  RawTable *copy = lua_istable(L, -1) && depth < FORMAT_MAX_DEPTH ? copy_shallowly(copier) : NULL;
  Children children = copy ? find_children(copy) : CHILDREN_AS_KEYS;
  if (children == CHILDREN_SOME) note_unfinished(copier, copy, depth + 1);
  return children != CHILDREN_AS_KEYS;
}

static bool push_copy_of(Copier *copier, Cell child, size_t depth) {
  lua_State *L = copier->L;
  if (!(child.tag & CELL_COLLECTABLE)) return false;
  SeenEntry *entry = find_copy(copier, child.word.bits);
  internals_push(L, entry->address ? (Cell){{entry->offset}, child.tag} : child);
  if (entry->address) return true;
  if (!is_registered(copier, NAMES_NAME) && !copy_new_child(copier, depth)) return false;
  seen_fill(&copier->copies, entry, child.word.bits, internals_stack(L, -1)->word.bits);
  return true;
}

static bool replace_children(Copier *copier, Unfinished parent) {
  lua_State *L = copier->L;
  RawTable *table = parent.table;
  internals_push(L, (Cell){{.table = table}, CELL_TABLE});
  for (size_t i = 0; i < table->limit; i++) {
    if (is_shared(table->cells[i].tag)) continue;
    if (!push_copy_of(copier, table->cells[i], parent.depth)) return false;
    internals_set_entry(L, (lua_Integer)i + 1);
  }
  for (const Node *node = table->nodes; node < table->nodes + raw_table_node_count(table); node++) {
    if (is_shared(node->value_tag)) continue;
    internals_push(L, node_key(node));
    if (!push_copy_of(copier, node_value(node), parent.depth)) return false;
    lua_rawset(L, -3);
  }
  internals_pop(L, 1);
  return true;
}

/* finish(copier, original, copy) -> boolean */
static int finish(lua_State *L) {
  Copier *copier = lua_touserdata(L, 1);
  uintptr_t original = internals_stack(L, -2)->word.bits;
  RawTable *root = internals_stack(L, -1)->word.table;
  seen_fill(&copier->copies, find_copy(copier, original), original, (uintptr_t)root);
  bool goes_on = replace_children(copier, (Unfinished){root, 1});
  for (size_t i = 0; goes_on && i < copier->unfinished.size / sizeof(Unfinished); i++)
    goes_on = replace_children(copier, ((Unfinished *)(void *)copier->unfinished.data)[i]);
  lua_pushboolean(L, goes_on);
  return 1;
}

/* For the shallow copy on top of the stack. */
static bool copy_children(Copier *copier, int original) {
  lua_State *L = copier->L;
  seen_init(&copier->copies);
  copier->unfinished = (Buffer){0};
  lua_pushcfunction(L, finish);
  lua_pushlightuserdata(L, copier);
  lua_pushvalue(L, original);
  lua_pushvalue(L, -4);
  int status = lua_pcall(L, 3, 1, 0);
  seen_free(&copier->copies);
  buffer_free(&copier->unfinished);
  if (status != LUA_OK) lua_error(L);
  bool is_whole = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return is_whole;
}

bool copier_push(lua_State *L, int index) {
  luaL_checkstack(L, LUA_MINSTACK / 2, NULL);
  if (!lua_istable(L, index)) {
    const Array *array = array_test(L, index);
    return array && array_copy_as(L, array, array->layout.dtype);
  }
  if (!internals_are_known) return false;
  internals_collect_if_due(L);
  int top = lua_gettop(L);
  if (index < 0) index = lua_absindex(L, index);
  Copier copier; /* not zeroed: clearing its map would show in the cost of a small value */
  copier.L = L;
  copier.metatable = NULL;
  lua_pushvalue(L, index);
  RawTable *copy = is_registered(&copier, NAMES_NAME) ? NULL : copy_shallowly(&copier);
  Children children = copy ? find_children(copy) : CHILDREN_AS_KEYS;
  if (children == CHILDREN_NONE || (children == CHILDREN_SOME && copy_children(&copier, index)))
    return true;
  lua_settop(L, top);
  return false;
}
