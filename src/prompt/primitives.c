/* Each is a thin wrapper around the console, the control communicator or Ctrl-C. */
#include "prompt/primitives.h"

#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "array/advice.h"
#include "binding/embedded.h"
#include "core/comm/runtime.h"
#include "core/comm/scope.h"
#include "launch/job.h"
#include "launch/output.h"
#include "launch/relay.h"
#include "prompt/cancel.h"
#include "prompt/console.h"
#include "prompt/fingerprint.h"

/* Generated from lua/mpilua/types. */
extern const EmbeddedSource embedded_types[];

static void complete(void *context, const char *text, Buffer *lines) {
  lua_State *L = context;
  lua_pushvalue(L, 2);
  lua_pushstring(L, text);
  if (lua_pcall(L, 1, 1, 0) == LUA_OK && lua_isstring(L, -1))
    buffer_append(lines, lua_tostring(L, -1), lua_rawlen(L, -1));
  lua_pop(L, 1);
}

static int read_line(lua_State *L) {
  static Buffer line; /* static, so that an error leaks nothing */
  Input input = console_read(luaL_checkstring(L, 1), &(Completer){complete, L}, &line);
  if (input == INPUT_LINE)
    lua_pushlstring(L, (const char *)line.data, line.size);
  else if (input == INPUT_CANCELLED)
    lua_pushboolean(L, false);
  else
    lua_pushnil(L);
  return 1;
}

static int remember(lua_State *L) {
  console_remember(luaL_checkstring(L, 1));
  return 0;
}

/* The front end does not follow a statement into another folder, and to an editor an absolute path
 * is never an option. */
static int edit_file(lua_State *L) {
  static Buffer complaint;
  char folder[PATH_MAX] = ".";
  const char *path = luaL_checkstring(L, 1);
  if (*path != '/')
    path = lua_pushfstring(L, "%s/%s", getcwd(folder, PATH_MAX) ? folder : ".", path);
  console_edit_file(path, &complaint);
  if (complaint.size == 0) return 0;
  lua_pushlstring(L, (const char *)complaint.data, complaint.size);
  return 1;
}

static int make_temporary_file(lua_State *L) {
  static const char suffix[] = ".lua";
  const char *folder = getenv("TMPDIR");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/mpilua-XXXXXX%s", folder && *folder ? folder : "/tmp", suffix);
  int file = mkostemps(path, sizeof suffix - 1, O_CLOEXEC);
  if (file < 0) return luaL_fileresult(L, false, path);
  close(file);
  lua_pushstring(L, path);
  return 1;
}

static int write_text(lua_State *L) {
  size_t size = 0;
  const char *text = luaL_checklstring(L, 1, &size);
  console_write(lua_toboolean(L, 2) ? STDERR_FILENO : STDOUT_FILENO, text, size);
  output_drain(); /* the launcher reads the two streams in any order */
  return 0;
}

static int get_mark(lua_State *L) {
  lua_pushstring(L, console_mark());
  return 1;
}

static int end_output(lua_State *L) {
  const char *mark = luaL_checkstring(L, 1);
  output_drain();
  relay_write(STDOUT_FILENO, mark, strlen(mark));
  relay_write(STDERR_FILENO, mark, strlen(mark));
  console_await_marks();
  return 0;
}

static int wake(lua_State *L) {
  (void)L;
  job_broadcast_notice(TAG_STATEMENT_READY);
  return 0;
}

static int watch(lua_State *L) {
  cancel_begin();
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  lua_pushboolean(L, cancel_end());
  lua_insert(L, 1);
  return lua_gettop(L);
}

static int call_stoppably(lua_State *L) {
  lua_pushboolean(L, cancel_pcall(L, lua_gettop(L) - 2, 1) == LUA_OK);
  lua_replace(L, 1);
  return lua_gettop(L);
}

static int is_doomed(lua_State *L) {
  Absence absence;
  lua_pushboolean(L, scope_is_doomed(runtime_world(), &absence));
  return 1;
}

static int fingerprint(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)fingerprint_of(L, 1));
  return 1;
}

static int take_hint(lua_State *L) {
  advice_push_note(L, luaL_checkstring(L, 1));
  advice_restart(L);
  return 1;
}

static int get_types(lua_State *L) {
  lua_newtable(L);
  for (int i = 0; embedded_types[i].name; i++) {
    lua_pushlstring(L, (const char *)embedded_types[i].text, embedded_types[i].size);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

void primitives_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"read", read_line},
                                       {"remember", remember},
                                       {"edit", edit_file},
                                       {"temporary_file", make_temporary_file},
                                       {"write", write_text},
                                       {"mark", get_mark},
                                       {"end_output", end_output},
                                       {"wake", wake},
                                       {"watch", watch},
                                       {"stoppable", call_stoppably},
                                       {"doomed", is_doomed},
                                       {"fingerprint", fingerprint},
                                       {"types", get_types},
                                       {"take_hint", take_hint},
                                       {NULL, NULL}};
  advice_restart(L);
  luaL_newlib(L, functions);
}
