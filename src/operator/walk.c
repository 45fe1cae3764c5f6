#include "operator/walk.h"

#include <lauxlib.h>
#include <stdarg.h>
#include <stdlib.h>

#include "codec/path.h"

enum {
  WORKING_SLOTS = 16,
  PATH_END_KEYS = 6 /* shown at each end of a long path */
};

void walk_enter(Walk *walk) {
  if (!lua_checkstack(walk->L, WORKING_SLOTS))
    luaL_error(walk->L, "the operand is nested too deeply (%d levels)", walk->depth);
  lua_pushnil(walk->L);
  walk->depth++;
}

/* Raises the value on top of the stack. */
static _Noreturn void raise_with_path(const Walk *walk) {
  lua_State *L = walk->L;
  if (walk->depth > 0 && lua_type(L, -1) == LUA_TSTRING) {
    lua_pushliteral(L, " (at ");
    for (int level = 1; level <= walk->depth; level++) {
      if (level == PATH_END_KEYS + 1 && walk->depth > 2 * PATH_END_KEYS) {
        lua_pushliteral(L, " ... ");
        level = walk->depth - PATH_END_KEYS;
      } else {
        path_push_key(L, walk->base + level * walk->frame_size, level == 1);
      }
      lua_concat(L, 2);
    }
    lua_pushliteral(L, ")");
    lua_concat(L, 3);
  }
  lua_error(L);
  abort();
}

void walk_fail(const Walk *walk, const char *format, ...) {
  luaL_where(walk->L, 1);
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(walk->L, format, arguments);
  va_end(arguments);
  lua_concat(walk->L, 2);
  raise_with_path(walk);
}

void walk_call(const Walk *walk, int argument_count) {
  if (walk->depth == 0)
    lua_call(walk->L, argument_count, 1);
  else if (lua_pcall(walk->L, argument_count, 1, 0) != LUA_OK)
    raise_with_path(walk);
}
