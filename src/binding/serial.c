#include "binding/serial.h"

#include <lauxlib.h>
#include <limits.h>

#include "array/array.h"
#include "base/partition.h"
#include "base/schedule.h"
#include "binding/elements.h"
#include "codec/codec.h"
#include "operator/operator.h"
#include "text/text.h"
#include "workflow/workflow.h"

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

/* mpi.partition(n, parts, rank) -> first, last */
static int lua_partition(lua_State *L) {
  lua_Integer count = luaL_checkinteger(L, 1);
  lua_Integer parts = luaL_checkinteger(L, 2);
  lua_Integer rank = luaL_checkinteger(L, 3);
  luaL_argcheck(L, count >= 0, 1, "the number of items is negative");
  luaL_argcheck(L, parts >= 1, 2, "there must be at least one part");
  luaL_argcheck(L, rank >= 0 && rank < parts, 3, "no such part; they count from 0");
  uint64_t first = partition_start((uint64_t)count, (uint64_t)parts, (uint64_t)rank) + 1;
  uint64_t last = partition_start((uint64_t)count, (uint64_t)parts, (uint64_t)rank + 1);
  lua_pushinteger(L, (lua_Integer)first);
  lua_pushinteger(L, (lua_Integer)last);
  return 2;
}

/* mpi.owner(n, parts, i) -> rank */
static int lua_owner(lua_State *L) {
  lua_Integer count = luaL_checkinteger(L, 1);
  lua_Integer parts = luaL_checkinteger(L, 2);
  lua_Integer item = luaL_checkinteger(L, 3);
  luaL_argcheck(L, parts >= 1, 2, "there must be at least one part");
  if (item < 1 || item > count)
    luaL_argerror(L, 3, lua_pushfstring(L, "%I is outside 1 to %I", item, count));
  lua_pushinteger(
      L, (lua_Integer)partition_owner((uint64_t)count, (uint64_t)parts, (uint64_t)item - 1));
  return 1;
}

/* mpi.offsets(counts) -> list */
static int lua_offsets(lua_State *L) {
  if (!array_test(L, 1)) {
    luaL_checktype(L, 1, LUA_TTABLE);
    luaL_argcheck(L, lua_rawgeti(L, 1, 0) == LUA_TNIL, 1, "has an index 0; rank r goes at r + 1");
  }
  lua_Integer length = luaL_len(L, 1);
  lua_Integer total = 0;
  lua_newtable(L);
  for (lua_Integer i = 1;; i++) {
    lua_pushinteger(L, total);
    lua_rawseti(L, -2, i);
    if (i > length) return 1;
    lua_Integer count = lua_geti(L, 1, i) == LUA_TNUMBER ? 0 : -1;
    int whole = 0;
    if (count == 0) count = lua_tointegerx(L, -1, &whole);
    if (!whole || count < 0) luaL_argerror(L, 1, lua_pushfstring(L, "entry %I is not a count", i));
    luaL_argcheck(L, !__builtin_add_overflow(total, count, &total), 1, "the total overflows");
    lua_pop(L, 1);
  }
}

static const luaL_Reg functions[] = {
    {"partition", lua_partition}, {"owner", lua_owner}, {"offsets", lua_offsets}, {NULL, NULL}};

static const luaL_Reg internal_functions[] = {
    {"schedule_rounds", lua_schedule_rounds}, {"schedule_step", lua_schedule_step}, {NULL, NULL}};

void serial_push(lua_State *L) {
  luaL_newlib(L, functions);
  luaL_newlib(L, internal_functions);
  lua_setfield(L, -2, "internal");
  array_open(L);
  codec_open(L);
  elements_open(L);
  operator_open(L);
  text_open(L);
  workflow_open(L);
}
