#include "codec/path.h"

#include <lauxlib.h>
#include <string.h>

enum { LONGEST_KEY = 60 };

static bool is_identifier(const char *text, size_t length) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  return length > 0 && length <= LONGEST_KEY && (*text < '0' || *text > '9') &&
         strspn(text, letters) == length;
}

static void push_quoted_key(lua_State *L, const char *text, size_t length) {
  luaL_Buffer quoted;
  luaL_buffinit(L, &quoted);
  luaL_addstring(&quoted, "[\"");
  for (size_t i = 0; i < length && i < LONGEST_KEY; i++) {
    unsigned char byte = (unsigned char)text[i];
    if (byte < ' ' || byte == 0x7F) {
      lua_pushfstring(L, "\\%d%d%d", byte / 100, byte / 10 % 10, byte % 10);
      luaL_addvalue(&quoted);
      continue;
    }
    if (byte == '"' || byte == '\\') luaL_addchar(&quoted, '\\');
    luaL_addchar(&quoted, text[i]);
  }
  luaL_addstring(&quoted, length > LONGEST_KEY ? "...\"]" : "\"]");
  luaL_pushresult(&quoted);
}

static void push_string_key(lua_State *L, int key, bool first) {
  size_t length = 0;
  const char *text = lua_tolstring(L, key, &length);
  if (is_identifier(text, length))
    lua_pushfstring(L, first ? "%s" : ".%s", text);
  else
    push_quoted_key(L, text, length);
}

void path_push_key(lua_State *L, int key, bool first) {
  if (lua_type(L, key) == LUA_TSTRING)
    push_string_key(L, key, first);
  else if (lua_isinteger(L, key))
    lua_pushfstring(L, "[%I]", lua_tointeger(L, key));
  else if (lua_type(L, key) == LUA_TNUMBER)
    lua_pushfstring(L, "[%f]", lua_tonumber(L, key));
  else if (lua_isboolean(L, key))
    lua_pushstring(L, lua_toboolean(L, key) ? "[true]" : "[false]");
  else
    lua_pushfstring(L, "[<%s>]", luaL_typename(L, key));
}
