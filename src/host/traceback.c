#include "host/traceback.h"

#include <lauxlib.h>
#include <stdbool.h>

static void push_error_text(lua_State *L) {
  if (lua_isstring(L, 1))
    lua_pushvalue(L, 1);
  else if (!luaL_callmeta(L, 1, "__tostring") || !lua_isstring(L, -1))
    lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
}

static void add_error_text(luaL_Buffer *result, const char *text, size_t size) {
  if (size == 0) luaL_addstring(result, "(error with an empty message)");
  for (size_t i = 0; i < size; i++)
    if (text[i])
      luaL_addchar(result, text[i]);
    else
      luaL_addstring(result, "\\0");
}

int traceback_attach(lua_State *L) {
  push_error_text(L);
  size_t size = 0;
  const char *text = lua_tolstring(L, -1, &size);
  /* Level 1 raised the error. With no level 2 it is the host itself, which failed to load code. */
  lua_Debug frame;
  bool code_was_running = lua_getstack(L, 2, &frame);
  if (code_was_running) luaL_traceback(L, L, NULL, 1);
  const char *traceback = code_was_running ? lua_tostring(L, -1) : "";
  luaL_Buffer result;
  luaL_buffinit(L, &result);
  add_error_text(&result, text, size);
  luaL_addchar(&result, '\0');
  luaL_addstring(&result, traceback);
  luaL_pushresult(&result);
  return 1;
}
