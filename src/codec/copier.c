#include "codec/copier.h"

#include <lauxlib.h>
#include <string.h>

#include "array/array.h"
#include "base/buffer.h"
#include "codec/format.h"
#include "codec/names.h"

enum { ROOM_NOT_WORTH_SAVING = 32 };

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
  bool has_passed_over; /* a child that is no table */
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
  internals_push_string(L, name, strlen(name));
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

ShallowCopy copier_survey(const RawTable *table) {
  size_t cells = raw_table_cell_count(table), nodes = raw_table_node_count(table);
  size_t listed = 0, others = 0, last = 0;
  bool has_children = false;
  for (size_t i = 0; i < cells; i++) {
    if (cell_type(table->cells[i].tag) == LUA_TNIL) continue;
    has_children |= !is_shared(table->cells[i].tag);
    listed++;
    last = i + 1;
  }
  for (const Node *node = table->nodes; node < table->nodes + nodes; node++) {
    if (cell_type(node->value_tag) == LUA_TNIL) continue;
    if (!is_shared(node->key_tag)) return COPY_WILL_NOT_DO;
    has_children |= !is_shared(node->value_tag);
    if (node->key_tag == CELL_INTEGER && (lua_Integer)node->key.bits > 0) {
      listed++;
      if (node->key.bits > last) last = node->key.bits;
    } else {
      others++;
    }
  }
  if (listed != last || cells + nodes > ROOM_NOT_WORTH_SAVING + 4 * (listed + others))
    return COPY_WILL_NOT_DO;
  return has_children ? COPY_HAS_CHILDREN : COPY_IS_WHOLE;
}

/* Replaces the table on top by a shallow copy, unless that will not do. */
static ShallowCopy copy_shallowly(Copier *copier) {
  lua_State *L = copier->L;
  const RawTable *original = internals_stack(L, -1)->word.table;
  RawTable *metatable = original->metatable;
  if (metatable && !shares_metatable(copier, metatable)) return COPY_WILL_NOT_DO;
  ShallowCopy kind = copier_survey(original);
  if (kind == COPY_WILL_NOT_DO) return kind;
  RawTable *copy = raw_table_new_like(internals_state(L), original);
  if (!copy) return COPY_WILL_NOT_DO;
  copy->metatable = metatable;
  internals_stack(L, -1)->word.table = copy;
  return kind;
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
  if (!lua_istable(L, -1) || depth >= FORMAT_MAX_DEPTH) return false;
  ShallowCopy kind = copy_shallowly(copier);
  if (kind == COPY_HAS_CHILDREN)
    note_unfinished(copier, internals_stack(L, -1)->word.table, depth + 1);
  return kind != COPY_WILL_NOT_DO;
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

static bool is_due(Copier *copier, uint8_t tag, bool takes_tables) {
  if (is_shared(tag)) return false;
  copier->has_passed_over |= tag != CELL_TABLE;
  return (tag == CELL_TABLE) == takes_tables;
}

/* Those that are tables, or else all others. */
static bool replace_children(Copier *copier, Unfinished parent, bool takes_tables) {
  lua_State *L = copier->L;
  RawTable *table = parent.table;
  internals_push(L, (Cell){{.table = table}, CELL_TABLE});
  for (size_t i = 0; i < raw_table_cell_count(table); i++) {
    if (!is_due(copier, table->cells[i].tag, takes_tables)) continue;
    if (!push_copy_of(copier, table->cells[i], parent.depth)) return false;
    internals_set_entry(L, (lua_Integer)i + 1);
  }
  for (const Node *node = table->nodes; node < table->nodes + raw_table_node_count(table); node++) {
    if (!is_due(copier, node->value_tag, takes_tables)) continue;
    internals_push(L, node_key(node));
    if (!push_copy_of(copier, node_value(node), parent.depth)) return false;
    lua_rawset(L, -3);
  }
  internals_pop(L, 1);
  return true;
}

static bool replace_in_all(Copier *copier, RawTable *root, bool takes_tables) {
  const Buffer *unfinished = &copier->unfinished;
  bool goes_on = replace_children(copier, (Unfinished){root, 1}, takes_tables);
  for (size_t i = 0; goes_on && i < unfinished->size / sizeof(Unfinished); i++)
    goes_on = replace_children(copier, ((Unfinished *)(void *)unfinished->data)[i], takes_tables);
  return goes_on;
}

/* finish(copier, original, copy) -> boolean */
static int finish(lua_State *L) {
  Copier *copier = lua_touserdata(L, 1);
  uintptr_t original = internals_stack(L, -2)->word.bits;
  RawTable *root = internals_stack(L, -1)->word.table;
  seen_fill(&copier->copies, find_copy(copier, original), original, (uintptr_t)root);
  lua_pushboolean(L, replace_in_all(copier, root, true) &&
                         (!copier->has_passed_over || replace_in_all(copier, root, false)));
  return 1;
}

/* For the shallow copy on top of the stack. */
static bool copy_children(Copier *copier, int original) {
  lua_State *L = copier->L;
  seen_init(&copier->copies);
  copier->unfinished = (Buffer){0};
  copier->has_passed_over = false;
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
  ShallowCopy kind =
      is_registered(&copier, NAMES_NAME) ? COPY_WILL_NOT_DO : copy_shallowly(&copier);
  if (kind == COPY_IS_WHOLE || (kind == COPY_HAS_CHILDREN && copy_children(&copier, index)))
    return true;
  lua_settop(L, top);
  return false;
}
