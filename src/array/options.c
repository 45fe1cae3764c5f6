#include "array/options.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>

static bool is_known(lua_State *L, int key, const char *const known[]) {
  if (lua_type(L, key) != LUA_TSTRING) return false;
  while (*known && strcmp(*known, lua_tostring(L, key)) != 0) known++;
  return *known != NULL;
}

void options_check(lua_State *L, int argument, const char *const known[]) {
  luaL_checktype(L, argument, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, argument); lua_pop(L, 1)) {
    if (is_known(L, -2, known)) continue;
    luaL_argerror(L, argument,
                  lua_pushfstring(L, "unknown option '%s'", luaL_tolstring(L, -2, NULL)));
  }
}
