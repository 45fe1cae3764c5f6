#include "array/options.h"

#include <lauxlib.h>
#include <stdarg.h>
#include <string.h>

#include "array/array.h"
#include "array/caller.h"

static const char *push_not_a_table(lua_State *L, int index) {
  const char *kind = lua_type(L, index) == LUA_TNUMBER ? luaL_tolstring(L, index, NULL)
                     : array_test(L, index)            ? "an array"
                                            : lua_pushfstring(L, "a %s", luaL_typename(L, index));
  return lua_pushfstring(L, "the options must be a table, not %s", kind);
}

static const char *push_unknown(lua_State *L, int key, const char *const names[]) {
  lua_pushfstring(L, "unknown option '%s'; this call takes %s", luaL_tolstring(L, key, NULL),
                  *names ? *names++ : "none");
  for (; *names; names++) {
    lua_pushfstring(L, ", %s", *names);
    lua_concat(L, 2);
  }
  return lua_tostring(L, -1);
}

/* -1 if the key is none of the names. */
static int position_of(lua_State *L, int key, const char *const names[]) {
  if (lua_type(L, key) != LUA_TSTRING) return -1;
  const char *name = lua_tostring(L, key);
  for (int i = 0; names[i]; i++)
    if (strcmp(name, names[i]) == 0) return i;
  return -1;
}

const char *options_push(lua_State *L, int index, const char *const names[]) {
  int type = lua_type(L, index);
  int first = lua_gettop(L) + 1;
  if (index < 0) index += first;
  for (const char *const *name = names; *name; name++) lua_pushnil(L);
  if (type <= LUA_TNIL) return NULL;
  if (type != LUA_TTABLE) return push_not_a_table(L, index);
  for (lua_pushnil(L); lua_next(L, index);) {
    int position = position_of(L, -2, names);
    if (position < 0) return push_unknown(L, -2, names);
    lua_replace(L, first + position);
  }
  return NULL;
}

int options_read(lua_State *L, int argument, const char *const names[]) {
  int first = lua_gettop(L) + 1;
  const char *cause = options_push(L, argument, names);
  if (cause) luaL_argerror(L, argument, cause);
  return first;
}

void options_check(lua_State *L, int argument, const char *const names[]) {
  luaL_checktype(L, argument, LUA_TTABLE);
  lua_settop(L, options_read(L, argument, names) - 1);
}

bool options_given(lua_State *L, int index) {
  if (!lua_istable(L, index)) return false;
  int top = lua_gettop(L);
  index = lua_absindex(L, index);
  bool named = false;
  if (luaL_getmetafield(L, index, "__call") == LUA_TNIL)
    for (lua_pushnil(L); !named && lua_next(L, index); lua_pop(L, 1))
      named = lua_type(L, -2) == LUA_TSTRING;
  lua_settop(L, top);
  return named;
}

bool options_is_called_by_user(lua_State *L) {
  lua_Debug frame;
  return lua_getstack(L, 1, &frame) && caller_is_user(L, &frame);
}

/* Replaces the key on top by its entry in the table below it, which is made a table if it is nil.
 */
static void push_subtable(lua_State *L) {
  lua_pushvalue(L, -1);
  if (lua_rawget(L, -3) == LUA_TNIL) {
    lua_newtable(L);
    lua_replace(L, -2);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
  }
  lua_remove(L, -2);
}

/* Adds the string on top to the set of warnings given. False if it was there. A main chunk has a
 * set of its own, since at the prompt every statement is one, and is at line 1. */
static bool note_warning(lua_State *L) {
  int text = lua_gettop(L);
  if (luaL_newmetatable(L, "mpilua.Warnings")) {
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_pushvalue(L, -1);
    lua_setmetatable(L, -2);
  }
  lua_Debug frame;
  if (caller_find(L, 0, &frame, NULL) && strcmp(frame.what, "main") == 0)
    lua_getinfo(L, "f", &frame);
  else
    lua_pushboolean(L, true);
  push_subtable(L);
  lua_pushvalue(L, text);
  bool is_new = lua_rawget(L, -2) == LUA_TNIL;
  lua_pushvalue(L, text);
  lua_pushboolean(L, true);
  lua_rawset(L, -4);
  lua_settop(L, text);
  return is_new;
}

void options_warn(lua_State *L, const char *format, ...) {
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  caller_push_place(L);
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  lua_concat(L, 2);
  if (note_warning(L)) lua_warning(L, lua_tostring(L, -1), false);
  lua_pop(L, 1);
}

static int warn_dropped(lua_State *L) {
  options_warn_dropped(L, 1, luaL_checkstring(L, 2), luaL_optstring(L, 3, NULL));
  return 0;
}

static int are_given(lua_State *L) {
  lua_pushboolean(L, options_given(L, 1));
  return 1;
}

void options_open(lua_State *L) {
  luaL_setfuncs(L,
                (const luaL_Reg[]){
                    {"options_given", are_given}, {"warn_dropped", warn_dropped}, {NULL, NULL}},
                0);
}
