#include "workflow/random.h"

#include <errno.h>
#include <lauxlib.h>
#include <string.h>
#include <unistd.h>

/* random_bytes() -> 8 bytes from the system */
static int random_bytes(lua_State *L) {
  char bytes[8];
  if (getentropy(bytes, sizeof bytes) != 0) luaL_error(L, "no random bytes: %s", strerror(errno));
  lua_pushlstring(L, bytes, sizeof bytes);
  return 1;
}

/* random_state(math.random [, earlier]) -> the generator's state, after going back to an earlier
 * one if given; nil for a function that does not keep it as Lua's does, in its first upvalue */
static int random_state(lua_State *L) {
  size_t earlier_size = 0;
  const char *earlier = luaL_optlstring(L, 2, "", &earlier_size);
  if (!lua_iscfunction(L, 1) || !lua_getupvalue(L, 1, 1) || lua_type(L, -1) != LUA_TUSERDATA)
    return 0;
  void *state = lua_touserdata(L, -1);
  size_t size = lua_rawlen(L, -1);
  if (earlier_size == size) memcpy(state, earlier, size);
  lua_pushlstring(L, state, size);
  return 1;
}

void random_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"random_bytes", random_bytes}, {"random_state", random_state}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
