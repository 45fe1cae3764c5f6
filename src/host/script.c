/* It follows stock lua step by step, but for os.execute, os.exit and a script from the input. */
#include "host/script.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/module.h"
#include "core/support/fatal.h"
#include "host/ending.h"
#include "host/near_miss.h"
#include "host/state.h"
#include "host/termination.h"
#include "host/uncaught.h"
#include "launch/job.h"
#include "mpilua.h"
#include "prompt/interrupt.h"

static void set_arguments(lua_State *L, const Options *options) {
  lua_newtable(L);
  for (int i = 0; i < options->count; i++) {
    lua_pushstring(L, options->words[i]);
    lua_rawseti(L, -2, i - options->script);
  }
  lua_setglobal(L, "arg");
}

static void adapt_os_library(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"execute", termination_lua_execute}, {"exit", ending_lua_exit}, {NULL, NULL}};
  lua_getglobal(L, LUA_OSLIBNAME);
  luaL_setfuncs(L, functions, 0);
  lua_pop(L, 1);
}

static int open_libraries(lua_State *L) {
  const Options *options = lua_touserdata(L, 1);
  luaL_checkversion(L);
  if (options->ignore_environment) {
    lua_pushboolean(L, true);
    lua_setfield(L, LUA_REGISTRYINDEX, "LUA_NOENV");
  }
  luaL_openlibs(L);
  adapt_os_library(L);
  interrupt_open(L);
  set_arguments(L, options);
  module_preload(L);
  /* Opening it is collective, and a script may require it late or on some ranks only. */
  luaL_requiref(L, "mpilua", luaopen_mpilua, false);
  near_miss_open(L);
  return 0;
}

lua_State *script_open(const Options *options) {
  lua_State *L = state_new();
  fatal_check_memory(L);
  uncaught_protect(L, open_libraries, options);
  lua_gc(L, LUA_GCGEN, 0, 0); /* as in stock lua */
  return L;
}

static void push_module(lua_State *L, const char *name) {
  lua_getglobal(L, "require");
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
}

static int set_globals(lua_State *L) {
  luaL_requiref(L, "mpilua", luaopen_mpilua, false);
  lua_getfield(L, -1, "world");
  lua_setglobal(L, "world");
  lua_setglobal(L, "mpi");
  return 0;
}

static void check_loaded(lua_State *L, int status) {
  if (status != LUA_OK) lua_error(L);
}

static void run_text(lua_State *L, const char *text, const char *name) {
  check_loaded(L, luaL_loadbuffer(L, text, strlen(text), name));
  lua_call(L, 0, 0);
}

static void run_initialization(lua_State *L) {
  const char *name = "=LUA_INIT" LUA_VERSUFFIX;
  if (!getenv(name + 1)) name = "=LUA_INIT";
  const char *text = getenv(name + 1);
  if (!text) return;
  if (*text == '@') {
    check_loaded(L, luaL_loadfile(L, text + 1));
    lua_call(L, 0, 0);
  } else {
    run_text(L, text, name);
  }
}

/* `request` is "module" or "global=module". */
static void require_into_global(lua_State *L, const char *request) {
  size_t length = strcspn(request, "=");
  const char *global = lua_pushlstring(L, request, length);
  push_module(L, request[length] ? request + length + 1 : request);
  lua_setglobal(L, global);
  lua_pop(L, 1);
}

static void run_action(lua_State *L, Action action) {
  switch (action.kind) {
  case ACTION_EXECUTE: run_text(L, action.text, "=(command line)"); break;
  case ACTION_REQUIRE: require_into_global(L, action.text); break;
  case ACTION_WARNINGS: lua_warning(L, "@on", false); break;
  }
}

/* Only rank 0 has an input. */
static void push_shared_input(lua_State *L) {
  enum { PIECE_SIZE = 1 << 16 };
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (int size = PIECE_SIZE; size == PIECE_SIZE;) {
    char *piece = luaL_prepbuffsize(&text, PIECE_SIZE);
    if (job.rank == 0) size = (int)fread(piece, 1, PIECE_SIZE, stdin);
    if (job.rank == 0 && ferror(stdin)) luaL_error(L, "cannot read stdin");
    job_broadcast(&size, sizeof size);
    job_broadcast(piece, size);
    luaL_addsize(&text, (size_t)size);
  }
  luaL_pushresult(&text);
}

/* Skips a byte order mark and a #! line, as luaL_loadfile does. */
static int load_input(lua_State *L) {
  static const char mark[] = "\xEF\xBB\xBF";
  push_shared_input(L);
  size_t size = 0;
  const char *text = lua_tolstring(L, -1, &size);
  size_t start = strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
  if (text[start] == '#') start += strcspn(text + start, "\n");
  return luaL_loadbuffer(L, text + start, size - start, "=stdin");
}

static void push_script(lua_State *L, const Options *options) {
  if (options->busted)
    push_module(L, "mpilua.host.busted");
  else if (options->script_is_input)
    check_loaded(L, load_input(L));
  else
    check_loaded(L, luaL_loadfile(L, options->words[options->script]));
}

/* From `arg` rather than the command line, since -e may have changed it. */
static int push_arguments(lua_State *L) {
  if (lua_getglobal(L, "arg") != LUA_TTABLE) luaL_error(L, "'arg' is not a table");
  int table = lua_gettop(L);
  int count = (int)luaL_len(L, table);
  luaL_checkstack(L, count, "too many arguments to the script");
  for (int i = 1; i <= count; i++) lua_rawgeti(L, table, i);
  lua_remove(L, table);
  return count;
}

static int run_all(lua_State *L) {
  const Options *options = lua_touserdata(L, 1);
  if (!options->ignore_environment) run_initialization(L);
  for (int i = 0; i < options->action_count; i++) run_action(L, options->actions[i]);
  if (!options->script) return 0;
  push_script(L, options);
  lua_call(L, push_arguments(L), 0);
  return 0;
}

void script_run(lua_State *L, const Options *options) {
  if (options->executes) uncaught_protect(L, set_globals, NULL);
  uncaught_protect(L, run_all, options);
}
