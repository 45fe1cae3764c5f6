#include "text/lines.h"

#include <lauxlib.h>

#include "text/reader.h"

#define UPVALUE_WALK lua_upvalueindex(1)
#define UPVALUE_PORTIONS lua_upvalueindex(2)
#define UPVALUE_PATH lua_upvalueindex(3)

typedef struct {
  Reader reader;
  lua_Integer skip;
  lua_Integer portions_begun;
  bool is_over;
} Walk;

static const char walk_type[] = "mpilua.lines";

static int push_complaint(lua_State *L, const char *path, const Complaint *complaint) {
  lua_pushfstring(L, "'%s' %s", path, complaint->text);
  return 1;
}

int lines_file_size(lua_State *L) {
  const char *path = luaL_checkstring(L, 1);
  int64_t size;
  Complaint complaint;
  if (reader_measure(path, &size, &complaint)) {
    lua_pushinteger(L, size);
    return 1;
  }
  lua_pushnil(L);
  return 1 + push_complaint(L, path, &complaint);
}

static void end_walk(Walk *walk) {
  walk->is_over = true;
  reader_free(&walk->reader);
}

static int close_walk(lua_State *L) {
  end_walk(luaL_checkudata(L, 1, walk_type));
  return 0;
}

static void fail(lua_State *L, Walk *walk) {
  end_walk(walk);
  push_complaint(L, lua_tostring(L, UPVALUE_PATH), &walk->reader.complaint);
  luaL_error(L, "lines failed: %s", lua_tostring(L, -1));
}

static int64_t integer_entry(lua_State *L, int position) {
  lua_rawgeti(L, -1, position);
  int64_t value = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

static void begin_next_portion(lua_State *L, Walk *walk) {
  if (lua_rawgeti(L, UPVALUE_PORTIONS, ++walk->portions_begun) == LUA_TTABLE) {
    Portion portion = {integer_entry(L, 2), integer_entry(L, 3), integer_entry(L, 4), walk->skip};
    lua_rawgeti(L, -1, 1);
    lua_replace(L, UPVALUE_PATH);
    if (!reader_open(&walk->reader, lua_tostring(L, UPVALUE_PATH), portion)) fail(L, walk);
  } else {
    end_walk(walk);
  }
  lua_pop(L, 1);
}

static int next_line(lua_State *L) {
  Walk *walk = lua_touserdata(L, UPVALUE_WALK);
  while (!walk->is_over) {
    Line line;
    ReaderStatus status = walk->reader.is_open ? reader_next(&walk->reader, &line) : READER_END;
    if (status == READER_LINE) {
      lua_pushlstring(L, line.text, line.length);
      lua_pushvalue(L, UPVALUE_PATH);
      lua_pushinteger(L, line.offset);
      return 3;
    }
    if (status == READER_FAILED) fail(L, walk);
    begin_next_portion(L, walk);
  }
  lua_pushnil(L);
  return 1;
}

static void push_walk(lua_State *L, lua_Integer skip) {
  static const luaL_Reg metamethods[] = {
      {"__close", close_walk}, {"__gc", close_walk}, {NULL, NULL}};
  Walk *walk = lua_newuserdatauv(L, sizeof *walk, 0);
  *walk = (Walk){.skip = skip};
  if (luaL_newmetatable(L, walk_type)) luaL_setfuncs(L, metamethods, 0);
  lua_setmetatable(L, -2);
}

int lines_iterate(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 2);
  push_walk(L, luaL_checkinteger(L, 2));
  lua_pushvalue(L, 3);
  lua_pushvalue(L, 1);
  lua_pushnil(L);
  lua_pushcclosure(L, next_line, 3);
  lua_pushnil(L);
  lua_pushnil(L);
  lua_pushvalue(L, 3);
  return 4;
}
