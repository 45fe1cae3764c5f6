#include "host/uncaught.h"

#include <lauxlib.h>
#include <stdbool.h>

#include "host/failure.h"
#include "launch/job.h"

enum { MOST_LEVELS = 200 };

static lua_CFunction load;
static lua_CFunction loadfile;

static lua_CFunction global_function(lua_State *L, const char *name) {
  lua_getglobal(L, name);
  lua_CFunction function = lua_tocfunction(L, -1);
  lua_pop(L, 1);
  return function;
}

void uncaught_note_loaders(lua_State *L) {
  load = global_function(L, "load");
  loadfile = global_function(L, "loadfile");
}

/* These two catch the errors of a reader or the parser, but only after the message handler. */
static bool is_inside_loader(lua_State *L) {
  lua_Debug frame;
  for (int level = 2; level < MOST_LEVELS && lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "f", &frame);
    lua_CFunction function = lua_tocfunction(L, -1);
    lua_pop(L, 1);
    if (function && (function == load || function == loadfile)) return true;
  }
  return false;
}

static int call_tostring(lua_State *L) {
  return luaL_callmeta(L, 1, "__tostring");
}

static void push_error_text(lua_State *L) {
  lua_pushvalue(L, 1);
  if (lua_isstring(L, 1)) return;
  lua_pushcfunction(L, call_tostring);
  lua_insert(L, -2);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK || !lua_isstring(L, -1))
    lua_pushfstring(L, "(error object is a %s value)", luaL_typename(L, 1));
}

/* Never empty, and with no zero byte inside. */
static const char *push_message(lua_State *L) {
  push_error_text(L);
  size_t size = 0;
  const char *text = lua_tolstring(L, -1, &size);
  if (size == 0) return "(error with an empty message)";
  luaL_Buffer message;
  luaL_buffinit(L, &message);
  for (size_t i = 0; i < size; i++)
    if (text[i])
      luaL_addchar(&message, text[i]);
    else
      luaL_addstring(&message, "\\0");
  luaL_pushresult(&message);
  return lua_tostring(L, -1);
}

/* Level 1 raised the error. With no level 2 it is the host itself, which failed to load code. */
static const char *push_traceback(lua_State *L) {
  if (!lua_getstack(L, 2, &(lua_Debug){0})) return "";
  luaL_traceback(L, L, NULL, 1);
  return lua_tostring(L, -1);
}

/* Reports before the stack unwinds. A <close> variable may free a communicator, which makes the
 * ranks that wait on it fail too; or it may raise another error, or never return. */
static int handle_message(lua_State *L) {
  if (!is_inside_loader(L)) {
    const char *message = push_message(L);
    failure_report(STATUS_ERROR, message, push_traceback(L));
  }
  lua_settop(L, 1);
  return 1;
}

void uncaught_protect(lua_State *L, lua_CFunction function, const void *context) {
  lua_pushcfunction(L, handle_message);
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, (void *)context);
  /* Lua calls no handler when memory runs out. */
  if (lua_pcall(L, 1, 0, -3) != LUA_OK)
    failure_end_job(STATUS_ERROR, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "?", "");
  lua_pop(L, 1);
}
