/* An error must be reported before the stack unwinds. A <close> variable may free a communicator,
 * which makes the ranks that wait on it fail too; or it may raise another error, or never return.
 * But Lua also calls the message handler for errors that `load` and its kin go on to catch. So the
 * handler only takes notes, and the next call that Lua makes shows whether the stack is gone. */
#include "host/uncaught.h"

#include <lauxlib.h>
#include <string.h>

#include "array/advice.h"
#include "core/support/fatal.h"
#include "host/failure.h"
#include "launch/job.h"

/* The error in flight, if `message` is not empty, and the hook from before it. */
static struct {
  Buffer message;
  Buffer traceback;
  lua_Hook hook;
  int mask;
  int count;
} noted;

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

static bool is_our_frame(const char *line) {
  static const char *const starts[] = {"\n\t[mpilua", "\n\t[C]: in function 'mpilua.internal."};
  for (size_t i = 0; i < sizeof starts / sizeof *starts; i++)
    if (strncmp(line, starts[i], strlen(starts[i])) == 0) return true;
  return false;
}

/* Level 1 raised the error. With no level 2 it is the host itself, which failed to load code. */
static const char *push_traceback(lua_State *L) {
  if (!lua_getstack(L, 2, &(lua_Debug){0})) return "";
  luaL_traceback(L, L, NULL, 1);
  const char *line = lua_tostring(L, -1);
  luaL_Buffer kept;
  luaL_buffinit(L, &kept);
  for (const char *end = NULL; *line; line = end) {
    end = strchrnul(line + 1, '\n');
    if (!is_our_frame(line)) luaL_addlstring(&kept, line, (size_t)(end - line));
  }
  luaL_pushresult(&kept);
  return lua_tostring(L, -1);
}

static void report_noted(void) {
  if (noted.message.size > 0)
    failure_report(STATUS_ERROR, (char *)noted.message.data, (char *)noted.traceback.data);
}

/* Only the handler of a <close> variable is called with no function below it. */
static void on_next_call(lua_State *L, lua_Debug *event) {
  lua_sethook(L, noted.hook, noted.mask, noted.count);
  if (!lua_getstack(L, 1, &(lua_Debug){0})) report_noted();
  noted.message.size = 0;
  if (noted.mask & LUA_MASKCALL) noted.hook(L, event);
}

static int handle_message(lua_State *L) {
  const char *message = push_message(L);
  const char *traceback = push_traceback(L);
  const char *hint = advice_push_note(L, message);
  if (hint) traceback = lua_pushfstring(L, "hint: %s\n%s", hint, traceback);
  noted.message.size = noted.traceback.size = 0;
  fatal_check_memory(buffer_format(&noted.message, "%s", message) &&
                     buffer_format(&noted.traceback, "%s", traceback));
  if (lua_gethook(L) != on_next_call) {
    noted.hook = lua_gethook(L);
    noted.mask = lua_gethookmask(L);
    noted.count = lua_gethookcount(L);
  }
  lua_sethook(L, on_next_call, LUA_MASKCALL, 0);
  lua_settop(L, 1);
  return 1;
}

void uncaught_protect(lua_State *L, lua_CFunction function, const void *context) {
  lua_pushcfunction(L, handle_message);
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, (void *)context);
  /* Lua calls no handler when memory runs out. */
  int status = lua_pcall(L, 1, 0, -3);
  if (status != LUA_OK && status != LUA_ERRMEM) report_noted();
  if (status != LUA_OK)
    failure_end_job(STATUS_ERROR, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "?", "");
  if (lua_gethook(L) == on_next_call) lua_sethook(L, noted.hook, noted.mask, noted.count);
  noted.message.size = 0;
  lua_pop(L, 1);
}
