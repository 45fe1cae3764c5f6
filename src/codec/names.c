#include "codec/names.h"

#include <lauxlib.h>
#include <string.h>

#include "array/array.h"
#include "array/options.h"

/* Their addresses are keys in Lua's registry. */
static char by_name, by_value;

atomic_bool names_filter[1 << NAMES_FILTER_BITS];

bool names_push_registrations(lua_State *L) {
  return lua_rawgetp(L, LUA_REGISTRYINDEX, &by_value) == LUA_TTABLE;
}

bool names_push_registration(lua_State *L, int index) {
  index = lua_absindex(L, index);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &by_name) != LUA_TTABLE) return false;
  lua_pushvalue(L, index);
  bool found = lua_rawget(L, -2) == LUA_TTABLE;
  lua_remove(L, -2);
  return found;
}

bool names_has(lua_State *L, int index, int entry) {
  int top = lua_gettop(L);
  bool found = lua_rawgetp(L, LUA_REGISTRYINDEX, &by_value) == LUA_TTABLE;
  lua_pushvalue(L, index < 0 ? index - 1 : index);
  found = found && lua_rawget(L, -2) == LUA_TTABLE && lua_rawgeti(L, -1, entry) != LUA_TNIL;
  lua_settop(L, top);
  return found;
}

static int push_index(lua_State *L, const char *key) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, key) != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
  }
  return lua_gettop(L);
}

/* Pushes any registration of the value at `value`, or nil. */
static void push_remaining(lua_State *L, int names, int value) {
  for (lua_pushnil(L); lua_next(L, names); lua_pop(L, 2)) {
    lua_rawgeti(L, -1, NAMES_VALUE);
    if (!lua_rawequal(L, -1, value)) continue;
    lua_pop(L, 1);
    lua_remove(L, -2);
    return;
  }
  lua_pushnil(L);
}

/* The value of a replaced registration goes back to another name that it has, or to none. */
static void retire(lua_State *L, int names, int values, int registration) {
  lua_rawgeti(L, registration, NAMES_VALUE);
  lua_pushvalue(L, -1);
  lua_rawget(L, values);
  if (!lua_rawequal(L, -1, registration)) return;
  lua_pop(L, 1);
  push_remaining(L, names, lua_gettop(L));
  lua_rawset(L, values);
}

static void add_hooks(lua_State *L, int argument) {
  static const char *const hooks[] = {"encode", "decode", NULL};
  luaL_argcheck(L, lua_istable(L, 2), 2, "only a metatable can have hooks");
  options_check(L, argument, hooks);
  for (int i = 0; hooks[i]; i++) {
    if (lua_getfield(L, argument, hooks[i]) != LUA_TFUNCTION)
      luaL_argerror(L, argument, lua_pushfstring(L, "'%s' must be a function", hooks[i]));
    lua_rawseti(L, -2, NAMES_ENCODE + i);
  }
}

enum { NAME = 1, VALUE, HOOKS, REGISTRATION };

int names_register_own(lua_State *L) {
  lua_settop(L, HOOKS);
  lua_createtable(L, NAMES_DECODE, 0);
  lua_pushvalue(L, NAME);
  lua_rawseti(L, REGISTRATION, NAMES_NAME);
  lua_pushvalue(L, VALUE);
  lua_rawseti(L, REGISTRATION, NAMES_VALUE);
  if (!lua_isnil(L, HOOKS)) add_hooks(L, HOOKS);
  int names = push_index(L, &by_name);
  int values = push_index(L, &by_value);
  *names_filter_entry(lua_topointer(L, VALUE)) = true;
  bool replaces = names_push_registration(L, NAME);
  for (int key = NAME; key <= VALUE; key++) {
    lua_pushvalue(L, key);
    lua_pushvalue(L, REGISTRATION);
    lua_rawset(L, key == NAME ? names : values);
  }
  if (replaces) retire(L, names, values, lua_gettop(L));
  return 0;
}

int names_register(lua_State *L) {
  static const char reserved[] = "mpilua.";
  luaL_checktype(L, NAME, LUA_TSTRING);
  luaL_argcheck(L, strncmp(lua_tostring(L, NAME), reserved, strlen(reserved)) != 0, NAME,
                "names that start with 'mpilua.' are reserved");
  luaL_argexpected(L, lua_istable(L, VALUE) || lua_isfunction(L, VALUE) || lua_isuserdata(L, VALUE),
                   VALUE, "table, function or userdata");
  /* The calls that join, cut and combine arrays go by their elements, and would ignore the name. */
  luaL_argcheck(L, !array_test(L, VALUE), VALUE,
                "an array always travels by value; register a table that holds it");
  return names_register_own(L);
}

static void push_name_of_position(lua_State *L, lua_Integer position) {
  lua_pushfstring(L, "mpilua.%I", position);
}

/* Takes the name off the stack. */
static void unregister(lua_State *L) {
  int name = lua_gettop(L);
  if (names_push_registration(L, name)) {
    int registration = lua_gettop(L);
    int names = push_index(L, &by_name);
    lua_pushvalue(L, name);
    lua_pushnil(L);
    lua_rawset(L, names);
    retire(L, names, push_index(L, &by_value), registration);
  }
  lua_settop(L, name - 1);
}

int names_call_with(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checkany(L, 2);
  lua_Integer count = (lua_Integer)lua_rawlen(L, 1);
  for (lua_Integer position = 1; position <= count; position++) {
    lua_pushcfunction(L, names_register_own);
    push_name_of_position(L, position);
    lua_rawgeti(L, 1, position);
    lua_call(L, 2, 0);
  }
  int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  for (lua_Integer position = 1; position <= count; position++) {
    push_name_of_position(L, position);
    unregister(L);
  }
  return status == LUA_OK ? lua_gettop(L) - 1 : lua_error(L);
}
