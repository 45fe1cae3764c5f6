#include "binding/serial.h"

#include <lauxlib.h>
#include <limits.h>

#include "array/array.h"
#include "base/schedule.h"
#include "binding/embedded.h"
#include "codec/codec.h"
#include "operator/operator.h"

static const char *const schedule_names[] = {"reduce", "scan", "exscan", NULL};
static const char *const placement_names[] = {"right", "left", "replace"};

static int check_size(lua_State *L, int argument) {
  lua_Integer size = luaL_checkinteger(L, argument);
  luaL_argcheck(L, size >= 1 && size <= INT_MAX, argument, "not a number of ranks");
  return (int)size;
}

/* schedule_rounds(name, size) -> count */
static int lua_schedule_rounds(lua_State *L) {
  Schedule schedule = (Schedule)luaL_checkoption(L, 1, NULL, schedule_names);
  lua_pushinteger(L, schedule_rounds(schedule, check_size(L, 2)));
  return 1;
}

static void push_partner(lua_State *L, int rank) {
  if (rank == NOBODY)
    lua_pushnil(L);
  else
    lua_pushinteger(L, rank);
}

/* schedule_step(name, size, rank, round) -> send_to, receive_from, placement; rounds from 1 */
static int lua_schedule_step(lua_State *L) {
  Schedule schedule = (Schedule)luaL_checkoption(L, 1, NULL, schedule_names);
  int size = check_size(L, 2);
  lua_Integer rank = luaL_checkinteger(L, 3);
  lua_Integer round = luaL_checkinteger(L, 4);
  luaL_argcheck(L, rank >= 0 && rank < size, 3, "no such rank");
  luaL_argcheck(L, round >= 1 && round <= schedule_rounds(schedule, size), 4, "no such round");
  Step step = schedule_step(schedule, size, (int)rank, (int)round - 1);
  push_partner(L, step.send_to);
  push_partner(L, step.receive_from);
  lua_pushstring(L, placement_names[step.placement]);
  return 3;
}

static const luaL_Reg functions[] = {
    {"schedule_rounds", lua_schedule_rounds}, {"schedule_step", lua_schedule_step}, {NULL, NULL}};

int luaopen_mpilua_serial(lua_State *L) {
  /* One table for the life of the state, so that mpi.SUM stays mpi.SUM when required again. */
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, functions) == LUA_TTABLE) return 1;
  serial_preload(L);
  luaL_newlib(L, functions);
  array_open(L);
  codec_open(L);
  operator_open(L);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, functions);
  return 1;
}

static int open_embedded(lua_State *L, const char *name) {
  serial_preload(L);
  embedded_run(L, name);
  return 1;
}

int luaopen_mpilua_ops(lua_State *L) {
  return open_embedded(L, "mpilua.ops");
}

int luaopen_mpilua_lab(lua_State *L) {
  return open_embedded(L, "mpilua.lab");
}

void serial_preload(lua_State *L) {
  embedded_preload(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_mpilua_serial);
  lua_setfield(L, -2, "mpilua.serial");
  lua_pop(L, 1);
}
