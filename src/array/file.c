/* Atomic replacement of a file, step by step, for Lua code in which several ranks write one. As in
 * Lua's io library, a failure of the system is returned, after nil, and not raised. */
#include <string.h>

#include "array/internal.h"
#include "array/replacement.h"
#include "array/writer.h"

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

static Span check_bytes(lua_State *L, int index) {
  const Array *array = array_test(L, index);
  if (array) return (Span){array->data, array->bytes};
  Span bytes;
  bytes.data = (void *)luaL_checklstring(L, index, &bytes.size);
  return bytes;
}

static void put_in_equal_parts(lua_State *L, Writer *writer, const Array *offsets, Span bytes) {
  size_t size = offsets->count ? bytes.size / offsets->count : 0;
  if (offsets->layout.dtype != DTYPE_INT64 || size * offsets->count != bytes.size)
    luaL_error(L, "the offsets must be int64, and divide the bytes evenly");
  for (size_t i = 0; i < offsets->count; i++)
    writer_put(writer, ((const uint64_t *)offsets->data)[i],
               (Span){(char *)bytes.data + i * size, size});
}

/* Writes the run on top of the stack. */
static void put_run(lua_State *L, Writer *writer) {
  int run = lua_gettop(L);
  lua_getfield(L, run, "at");
  const Array *offsets = array_test(L, -1);
  uint64_t offset = offsets ? 0 : (uint64_t)luaL_checkinteger(L, -1);
  for (lua_Integer i = 1; lua_geti(L, run, i) != LUA_TNIL; i++) {
    Span bytes = check_bytes(L, -1);
    if (offsets)
      put_in_equal_parts(L, writer, offsets, bytes);
    else
      writer_put(writer, offset, bytes);
    offset += bytes.size;
    lua_pop(L, 1);
  }
  lua_settop(L, run);
}

static int close_writer(lua_State *L) {
  writer_close(lua_touserdata(L, 1));
  return 0;
}

/* write_runs(temporary, runs) -> true. shared_file.lua says what a run is. */
static int file_write_runs(lua_State *L) {
  const char *temporary = file_check_path(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  Writer *writer = file_new_resource(L, sizeof *writer, "mpilua.Writer", close_writer);
  lua_toclose(L, -1);
  writer_open(writer, temporary);
  for (lua_Integer i = 1; lua_geti(L, 2, i) != LUA_TNIL; i++) {
    luaL_checktype(L, -1, LUA_TTABLE);
    put_run(L, writer);
    lua_pop(L, 1);
  }
  return push_outcome(L, writer_close(writer));
}

/* byte_size(list_of_strings_and_arrays) -> integer */
static int file_byte_size(lua_State *L) {
  size_t size = 0;
  for (lua_Integer i = 1; lua_geti(L, 1, i) != LUA_TNIL; i++) {
    size += check_bytes(L, -1).size;
    lua_pop(L, 1);
  }
  lua_pushinteger(L, (lua_Integer)size);
  return 1;
}

const luaL_Reg file_internals[] = {{"replacement", file_replacement},
                                   {"write_runs", file_write_runs},
                                   {"byte_size", file_byte_size},
                                   {NULL, NULL}};
