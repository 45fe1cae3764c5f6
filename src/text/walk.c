#include "text/walk.h"

#include <lauxlib.h>
#include <string.h>

#define WALK_ITSELF lua_upvalueindex(1)

static const char walk_type[] = "mpilua.Walk";

const char *walk_push_complaint(lua_State *L, const char *path, const Complaint *complaint) {
  return lua_pushfstring(L, "'%s' %s", path, complaint->text);
}

int walk_file_size(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  int64_t size;
  Complaint complaint;
  if (input_measure(path, &size, &complaint)) {
    lua_pushinteger(L, size);
    return 1;
  }
  lua_pushnil(L);
  walk_push_complaint(L, path, &complaint);
  return 2;
}

int walk_knows_encoding(lua_State *L) {
  Encoding encoding = {0};
  lua_pushboolean(L, encoding_open(&encoding, luaL_checkstring(L, 1)));
  encoding_close(&encoding);
  return 1;
}

Walk *walk_check(lua_State *L, int argument) {
  return luaL_checkudata(L, argument, walk_type);
}

void walk_end(Walk *walk) {
  walk->is_over = true;
  reader_free(&walk->reader);
  if (walk->methods->release) walk->methods->release(walk);
}

static int close_walk(lua_State *L) {
  walk_end(walk_check(L, 1));
  return 0;
}

Walk *walk_new(lua_State *L, const WalkMethods *methods, int encoding) {
  static const luaL_Reg metamethods[] = {
      {"__close", close_walk}, {"__gc", close_walk}, {NULL, NULL}};
  const char *name = luaL_optstring(L, encoding, NULL);
  Walk *walk = memset(lua_newuserdatauv(L, methods->size, WALK_OWN_VALUE), 0, methods->size);
  walk->methods = methods;
  if (luaL_newmetatable(L, walk_type)) luaL_setfuncs(L, metamethods, 0);
  lua_setmetatable(L, -2);
  if (!name) return walk;
  lua_pushvalue(L, encoding);
  lua_setiuservalue(L, -2, WALK_ENCODING_NAME);
  if (!encoding_open(&walk->reader.encoding, name)) luaL_error(L, "iconv cannot read %s", name);
  return walk;
}

int64_t walk_integer(lua_State *L, const char *name) {
  lua_getfield(L, -1, name);
  int64_t value = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

bool walk_open(lua_State *L, Walk *walk) {
  Portion portion = {walk_integer(L, "from"), walk_integer(L, "to"), walk_integer(L, "size")};
  lua_getfield(L, -1, "path");
  bool is_open = reader_open(&walk->reader, luaL_checkstring(L, -1), portion);
  lua_pop(L, 1);
  return is_open;
}

static void fail(lua_State *L, Walk *walk) {
  walk_end(walk);
  luaL_error(L, "%s failed: %s", walk->methods->name,
             walk_push_complaint(L, lua_tostring(L, WALK_PATH), &walk->reader.complaint));
}

static void begin_next_portion(lua_State *L, Walk *walk) {
  if (lua_rawgeti(L, WALK_PORTIONS, ++walk->portions_begun) == LUA_TTABLE) {
    lua_getfield(L, -1, "path");
    lua_replace(L, WALK_PATH);
    if (!walk_open(L, walk)) fail(L, walk);
    if (walk->reader.end == 0)
      reader_close(&walk->reader);
    else if (!walk->methods->begin(L, walk))
      fail(L, walk);
  } else {
    walk_end(walk);
  }
  lua_pop(L, 1);
}

static int next_item(lua_State *L) {
  Walk *walk = lua_touserdata(L, WALK_ITSELF);
  while (!walk->is_over) {
    int64_t offset;
    ReaderStatus status =
        walk->reader.file.is_open ? walk->methods->next(L, walk, &offset) : READER_END;
    if (status == READER_MORE) {
      lua_pushvalue(L, WALK_PATH);
      lua_pushinteger(L, offset);
      return 3;
    }
    if (status == READER_FAILED) fail(L, walk);
    begin_next_portion(L, walk);
  }
  lua_pushnil(L);
  return 1;
}

int walk_iterate(lua_State *L, const WalkMethods *methods) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 3);
  walk_new(L, methods, 2);
  lua_pushvalue(L, 4);
  lua_pushvalue(L, 1);
  lua_pushnil(L);
  lua_pushvalue(L, 3);
  lua_pushnil(L);
  lua_pushcclosure(L, next_item, 5);
  lua_pushnil(L);
  lua_pushnil(L);
  lua_pushvalue(L, 4);
  return 4;
}
