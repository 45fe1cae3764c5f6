/* Atomic replacement of a file, step by step, for Lua code in which several ranks write one. As in
 * Lua's io library, a failure of the system is returned, after nil, and not raised. */
#include <string.h>

#include "array/internal.h"
#include "array/replacement.h"

enum { MOST_PIECES = 8 };

static const char replacement_type[] = "mpilua.Replacement";

const char *file_check_path(lua_State *L, int argument) {
  luaL_checktype(L, argument, LUA_TSTRING);
  const char *path = lua_tostring(L, argument);
  luaL_argcheck(L, strlen(path) == lua_rawlen(L, argument), argument, "the path has a zero byte");
  return path;
}

void *file_new_resource(lua_State *L, size_t size, const char *name, lua_CFunction release) {
  void *resource = memset(lua_newuserdatauv(L, size, 0), 0, size);
  luaL_newmetatable(L, name);
  luaL_setfuncs(L, (luaL_Reg[]){{"__gc", release}, {"__close", release}, {NULL, NULL}}, 0);
  lua_setmetatable(L, -2);
  return resource;
}

static int push_outcome(lua_State *L, const char *cause) {
  lua_pushboolean(L, true);
  if (!cause) return 1;
  lua_pushnil(L);
  lua_pushstring(L, cause);
  return 2;
}

static int end_replacement(lua_State *L) {
  replacement_end(luaL_checkudata(L, 1, replacement_type));
  return 0;
}

static int commit_replacement(lua_State *L) {
  return push_outcome(L, replacement_commit(luaL_checkudata(L, 1, replacement_type)));
}

static int index_replacement(lua_State *L) {
  const Replacement *replacement = luaL_checkudata(L, 1, replacement_type);
  if (luaL_checkoption(L, 2, NULL, (const char *[]){"temporary", "commit", NULL}) == 0)
    lua_pushstring(L, replacement->temporary);
  else
    lua_pushcfunction(L, commit_replacement);
  return 1;
}

/* replacement(path) -> a value to be closed, with the path `temporary` and the method `commit` */
static int file_replacement(lua_State *L) {
  const char *path = file_check_path(L, 1);
  Replacement *replacement =
      file_new_resource(L, sizeof *replacement, replacement_type, end_replacement);
  lua_getmetatable(L, -1);
  lua_pushcfunction(L, index_replacement);
  lua_setfield(L, -2, "__index");
  lua_pop(L, 1);
  const char *cause = replacement_begin(replacement, path);
  return cause ? push_outcome(L, cause) : 1;
}

/* write_at(temporary, offset, string_or_array, ...) -> true */
static int file_write_at(lua_State *L) {
  const char *temporary = file_check_path(L, 1);
  lua_Integer offset = luaL_checkinteger(L, 2);
  int count = lua_gettop(L) - 2;
  luaL_argcheck(L, count <= MOST_PIECES, 3 + MOST_PIECES, "too many pieces");
  Span pieces[MOST_PIECES];
  for (int i = 0; i < count; i++) {
    const Array *array = array_test(L, 3 + i);
    if (array)
      pieces[i] = (Span){array->data, array->bytes};
    else
      pieces[i].data = (void *)luaL_checklstring(L, 3 + i, &pieces[i].size);
  }
  return push_outcome(L, replacement_write(temporary, (uint64_t)offset, pieces, (size_t)count));
}

/* byte_size(string_or_array) -> integer */
static int file_byte_size(lua_State *L) {
  const Array *array = array_test(L, 1);
  lua_pushinteger(L, array ? (lua_Integer)array->bytes : luaL_len(L, 1));
  return 1;
}

const luaL_Reg file_internals[] = {{"replacement", file_replacement},
                                   {"write_at", file_write_at},
                                   {"byte_size", file_byte_size},
                                   {NULL, NULL}};
