/* The prompt itself is lua/mpilua/prompt. This gives it a communicator, its input and Ctrl-C. */
#include "prompt/prompt.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>

#include "binding/embedded.h"
#include "launch/front_end.h"
#include "launch/job.h"
#include "launch/signals.h"
#include "prompt/cancel.h"
#include "prompt/console.h"
#include "prompt/primitives.h"

int prompt_launch(const Launch *launch) {
  int status = front_end_run(launch, console_serve);
  console_close();
  return status;
}

static void push_copy(lua_State *L, int table) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_rawset(L, -5);
  }
}

/* People type `type = "float64"` or `table = {}`, and the prompt has to live through that. So its
 * modules are loaded with a copy of the globals. */
static void load_prompt(lua_State *L) {
  lua_pushglobaltable(L);
  push_copy(L, lua_gettop(L));
  lua_rawseti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
  embedded_run(L, "mpilua.prompt");
  lua_insert(L, -2);
  lua_rawseti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
}

static void require_module(lua_State *L) {
  lua_getglobal(L, "require");
  lua_pushliteral(L, "mpilua");
  lua_call(L, 1, 1);
}

/* A checked collective, which fails if a rank has left during the script before. */
static void push_duplicate_world(lua_State *L, int module) {
  lua_getfield(L, module, "world");
  lua_getfield(L, -1, "dup");
  lua_insert(L, -2);
  lua_call(L, 1, 1);
}

/* Hydra gives the other ranks an input that never ends, in which io.read would hang. */
static void open_input(lua_State *L) {
  if (!(job.rank == 0 ? console_open() : freopen("/dev/null", "r", stdin) != NULL))
    luaL_error(L, "it has no input");
}

static int run(lua_State *L) {
  require_module(L);
  push_duplicate_world(L, lua_gettop(L));
  open_input(L);
  cancel_open();
  load_prompt(L);
  lua_insert(L, 2);
  lua_pushstring(L, lua_touserdata(L, 1));
  lua_call(L, 4, 0);
  return 0;
}

int prompt_run(lua_State *L, const char *preamble) {
  signals_catch(SIGINT, true);
  lua_pushcfunction(L, run);
  lua_pushlightuserdata(L, (void *)preamble);
  primitives_open(L);
  int status = lua_pcall(L, 2, 0, 0);
  console_close();
  signals_release();
  if (status == LUA_OK) return 0;
  fprintf(stderr, "mpilua: the prompt cannot go on: %s\n", lua_tostring(L, -1));
  lua_pop(L, 1);
  return 1;
}
