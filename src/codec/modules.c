#include "codec/modules.h"

#include <lauxlib.h>
#include <string.h>

/* How sure it is that a name means the same on another rank, surest first. */
typedef enum { STANDARD, BASE_FUNCTION, OTHER_MODULE, OTHER_GLOBAL, NO_NAME } Standing;

/* The best name so far. It is in two stack slots, of which `field` is nil for a whole module. */
typedef struct {
  int value, module, field;
  Standing standing;
} Search;

static const char standard_modules[] =
    " coroutine debug io math mpilua os package string table utf8 ";
static const char base_functions[] =
    " assert collectgarbage dofile error getmetatable ipairs load loadfile next pairs pcall print"
    " rawequal rawget rawlen rawset require select setmetatable tonumber tostring type warn"
    " xpcall ";

static bool is_listed(const char *list, const char *word) {
  size_t length = strlen(word);
  for (const char *space = list; space[1]; space = strchr(space + 1, ' '))
    if (strncmp(space + 1, word, length) == 0 && space[1 + length] == ' ') return true;
  return false;
}

bool modules_push_loaded(lua_State *L) {
  if (lua_getfield(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE) == LUA_TTABLE) return true;
  lua_pop(L, 1);
  return false;
}

/* Shorter names first, then in byte order. */
static int compare_names(lua_State *L, int left, int right) {
  size_t left_length = 0, right_length = 0;
  const char *left_name = lua_tolstring(L, left, &left_length);
  const char *right_name = lua_tolstring(L, right, &right_length);
  if (left_length != right_length) return left_length < right_length ? -1 : 1;
  return left_length ? memcmp(left_name, right_name, left_length) : 0;
}

static void consider(lua_State *L, Search *search, Standing standing, int module, int field) {
  if (standing == NO_NAME || standing > search->standing) return;
  if (standing == search->standing) {
    int order = compare_names(L, module, search->module);
    if (order == 0) order = compare_names(L, field, search->field);
    if (order > 0) return;
  }
  search->standing = standing;
  lua_copy(L, module, search->module);
  lua_copy(L, field, search->field);
}

/* A global variable that holds a file or a coroutine.wrap is this rank's own state: its namesake on
 * the receiver is another thing. A C function without upvalues has no state. */
static Standing global_standing(lua_State *L, int value, const char *name) {
  if (!lua_iscfunction(L, value)) return NO_NAME;
  if (is_listed(base_functions, name)) return BASE_FUNCTION;
  if (!lua_getupvalue(L, value, 1)) return OTHER_GLOBAL;
  lua_pop(L, 1);
  return NO_NAME;
}

/* The module's name and the module are on top of the stack, here and in visit_module. */
static void visit_fields(lua_State *L, Search *search) {
  if (!lua_istable(L, -1)) return;
  int module = lua_gettop(L) - 1, field = module + 2;
  const char *name = lua_tostring(L, module);
  bool globals = strcmp(name, LUA_GNAME) == 0;
  Standing standing = is_listed(standard_modules, name) ? STANDARD : OTHER_MODULE;
  if ((globals ? BASE_FUNCTION : standing) > search->standing) return;
  for (lua_pushnil(L); lua_next(L, module + 1); lua_pop(L, 1)) {
    if (!lua_rawequal(L, -1, search->value) || lua_type(L, field) != LUA_TSTRING) continue;
    if (globals) standing = global_standing(L, search->value, lua_tostring(L, field));
    consider(L, search, standing, module, field);
  }
}

static void visit_module(lua_State *L, Search *search) {
  if (!lua_rawequal(L, -1, search->value)) return;
  bool standard = is_listed(standard_modules, lua_tostring(L, -2));
  consider(L, search, standard ? STANDARD : OTHER_MODULE, lua_gettop(L) - 1, search->field);
}

/* Searches afresh each time, since modules may be loaded, replaced and changed at any moment. */
static bool search_modules(lua_State *L, void (*visit)(lua_State *, Search *), int results) {
  int value = lua_gettop(L);
  Search search = {value, value + 1, value + 2, NO_NAME};
  lua_settop(L, search.field);
  if (modules_push_loaded(L))
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
      if (lua_type(L, -2) == LUA_TSTRING) visit(L, &search);
  lua_settop(L, search.standing == NO_NAME ? value : value + results);
  return search.standing != NO_NAME;
}

bool modules_find(lua_State *L) {
  return search_modules(L, visit_module, 1);
}

bool modules_find_field(lua_State *L) {
  return search_modules(L, visit_fields, 2);
}
