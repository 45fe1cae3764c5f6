#include "prompt/prompt.h"

#include <lauxlib.h>
#include <signal.h>
#include <stdio.h>

#include "binding/embedded.h"
#include "prompt/console.h"
#include "prompt/cue.h"
#include "prompt/front.h"
#include "prompt/interrupt.h"
#include "prompt/mpiexec.h"
#include "prompt/primitives.h"
#include "prompt/signals.h"

int prompt_launch(int ranks, bool interactive, int argc, char **argv) {
  Launch launch = {ranks, argc, argv};
  if (interactive) return front_run(&launch);
  mpiexec_run(&launch);
  return 1;
}

void prompt_prepare(lua_State *L) {
  interrupt_cover_coroutines(L);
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

/* First a checked collective, which fails if a rank has left during the script before. */
static void meet(lua_State *L, int module) {
  lua_getfield(L, module, "world");
  lua_getfield(L, -1, "dup");
  lua_insert(L, -2);
  lua_call(L, 1, 1);
  cue_open();
}

/* Hydra gives the other ranks an input that never ends, in which io.read would hang. */
static void open_input(lua_State *L) {
  if (!(cue_is_mine_to_give() ? console_open() : freopen("/dev/null", "r", stdin) != NULL))
    luaL_error(L, "it has no input");
}

static int run(lua_State *L) {
  require_module(L);
  meet(L, lua_gettop(L));
  open_input(L);
  interrupt_open(L);
  load_prompt(L);
  lua_insert(L, 1);
  lua_call(L, 3, 0);
  cue_close();
  return 0;
}

int prompt_run(lua_State *L, void (*drain_output)(void)) {
  signals_catch(SIGINT, true);
  lua_pushcfunction(L, run);
  primitives_open(L, drain_output);
  int status = lua_pcall(L, 1, 0, 0);
  interrupt_close();
  console_close();
  signals_release();
  if (status == LUA_OK) return 0;
  fprintf(stderr, "mpilua: the prompt cannot go on: %s\n", lua_tostring(L, -1));
  lua_pop(L, 1);
  return 1;
}
