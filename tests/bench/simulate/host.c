/* One simulated rank: runs the Lua script that is its argument. The executable cannot do that,
 * since it takes over signals and standard output, and all ranks here share one process.
 *
 * The script is given a table of functions that go straight to the simulator and its MPI. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <time.h>

#include "core/comm/runtime.h"
#include "mpilua.h"

/* All ranks read one clock, so this starts them at the same instant. */
static int sleep_until(lua_State *L) {
  double seconds = luaL_checknumber(L, 1) - MPI_Wtime();
  luaL_argcheck(L, seconds >= 0, 1, "that time has passed");
  time_t whole = (time_t)seconds;
  struct timespec pause = {whole, (long)((seconds - (double)whole) * 1e9)};
  nanosleep(&pause, NULL);
  return 0;
}

static int barrier(lua_State *L) {
  (void)L;
  MPI_Barrier(MPI_COMM_WORLD);
  return 0;
}

static int allreduce(lua_State *L, MPI_Op op) {
  double mine = luaL_checknumber(L, 1);
  double result = 0;
  MPI_Allreduce(&mine, &result, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
  lua_pushnumber(L, result);
  return 1;
}

static int sum(lua_State *L) {
  return allreduce(L, MPI_SUM);
}

static int maximum(lua_State *L) {
  return allreduce(L, MPI_MAX);
}

static int run_script(lua_State *L) {
  static const luaL_Reg simulator[] = {{"sleep_until", sleep_until},
                                       {"barrier", barrier},
                                       {"sum", sum},
                                       {"maximum", maximum},
                                       {NULL, NULL}};
  luaL_openlibs(L);
  luaL_requiref(L, "mpilua", luaopen_mpilua, 0);
  if (luaL_loadfile(L, lua_touserdata(L, 1)) != LUA_OK) return lua_error(L);
  luaL_newlib(L, simulator);
  lua_call(L, 1, 0);
  return 0;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  lua_State *L = luaL_newstate();
  lua_pushcfunction(L, run_script);
  lua_pushlightuserdata(L, argv[1]);
  if (lua_pcall(L, 1, 0, 0) != LUA_OK) {
    fprintf(stderr, "%s\n", lua_tostring(L, -1));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  lua_close(L);
  /* SimGrid deletes the attributes of MPI_COMM_SELF only when its MPI no longer works. */
  runtime_finish();
  return MPI_Finalize();
}
