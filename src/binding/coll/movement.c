/* The collectives that move values without combining them. */
#include "binding/coll/methods.h"
#include "codec/codec.h"
#include "core/coll/alltoall.h"
#include "core/coll/bcast.h"
#include "core/coll/gather.h"
#include "core/coll/scatter.h"

typedef struct {
  LuaCollective base;
  Bcast bcast;
} BcastState;

static void read_bcast(lua_State *L, void *context) {
  LuaCollective *collective = context;
  collective_read_root(L, collective, SLOT_SECOND, collective_root_and_out);
  collective_expect_value(L, collective, -1);
  if (!collective_is_root(collective)) return;
  values_check_overlap(L, array_test(L, SLOT_OUT), array_test(L, SLOT_FIRST));
  collective_encode(L, collective, SLOT_FIRST);
  if (collective->is_nonblocking && !array_test(L, SLOT_FIRST))
    codec_copy(L, SLOT_FIRST);
  else
    lua_pushvalue(L, SLOT_FIRST);
  lua_replace(L, SLOT_RESULT);
}

static void store_own_value(lua_State *L, void *context) {
  (void)context;
  values_store(L, SLOT_OUT);
}

static bool run_bcast(LuaCollective *collective) {
  if (!bcast_run(&collective->core, &((BcastState *)collective)->bcast, &collective->payload,
                 collective->root, &collective->sink))
    return false;
  if (collective_is_root(collective) && !lua_isnil(collective->L, collective->base + SLOT_OUT))
    collective_step(collective, store_own_value);
  return true;
}

typedef struct {
  LuaCollective base;
  Gather gather;
} GatherState;

static void read_gather(lua_State *L, void *context) {
  static const char *const root_only[] = {"root", NULL};
  LuaCollective *collective = context;
  collective_read_root(L, collective, SLOT_SECOND, root_only);
  collective_encode(L, collective, SLOT_FIRST);
  if (collective_is_root(collective))
    collective_expect_list(L, collective, collective->core.comm->size);
}

static bool read_allgather_plainly(LuaCollective *collective) {
  return lua_isnil(collective->L, collective->base + SLOT_SECOND) &&
         collective_encode_plainly(collective, SLOT_FIRST) &&
         collective_expect_list_plainly(collective, collective->core.comm->size);
}

static void read_allgather(lua_State *L, void *context) {
  LuaCollective *collective = context;
  arguments_options(L, SLOT_SECOND, collective_no_options);
  collective_encode(L, collective, SLOT_FIRST);
  collective_expect_list(L, collective, collective->core.comm->size);
}

static bool run_gather(LuaCollective *collective) {
  return gather_run(&collective->core, &((GatherState *)collective)->gather, &collective->payload,
                    collective->root, &collective->sink);
}

static void encode_rank_list(lua_State *L, LuaCollective *collective) {
  const Comm *comm = collective->core.comm;
  arguments_rank_list(L, SLOT_FIRST, comm, "the list");
  for (int rank = 0; rank < comm->size; rank++) {
    lua_rawgeti(L, SLOT_FIRST, rank + 1);
    values_check_overlap(L, array_test(L, SLOT_OUT), array_test(L, -1));
    collective_encode_entry(L, collective, rank);
  }
}

typedef struct {
  LuaCollective base;
  Scatter scatter;
} ScatterState;

static void read_scatter(lua_State *L, void *context) {
  LuaCollective *collective = context;
  collective_read_root(L, collective, SLOT_SECOND, collective_root_and_out);
  collective_expect_value(L, collective, -1);
  if (!collective_is_root(collective)) return;
  if (array_test(L, SLOT_FIRST))
    luaL_error(L, "the list must be a table with an entry for each rank; to cut an array into "
                  "rows, use scatterv");
  encode_rank_list(L, collective);
}

static bool run_scatter(LuaCollective *collective) {
  return scatter_run(&collective->core, &((ScatterState *)collective)->scatter,
                     collective_entries(collective), collective->root, &collective->sink);
}

typedef struct {
  LuaCollective base;
  Alltoall alltoall;
} AlltoallState;

static void read_alltoall(lua_State *L, void *context) {
  LuaCollective *collective = context;
  arguments_options(L, SLOT_SECOND, collective_no_options);
  if (array_test(L, SLOT_FIRST))
    luaL_error(L, "the list must be a table with an entry for each rank; to cut an array into "
                  "rows, use alltoallv");
  encode_rank_list(L, collective);
  collective_expect_list(L, collective, collective->core.comm->size);
}

static bool run_alltoall(LuaCollective *collective) {
  return alltoall_run(&collective->core, &((AlltoallState *)collective)->alltoall,
                      collective_entries(collective), &collective->sink);
}

static void read_exchange(lua_State *L, void *context) {
  LuaCollective *collective = context;
  const Comm *comm = collective->core.comm;
  arguments_options(L, SLOT_SECOND, collective_no_options);
  bool has_length = lua_istable(L, SLOT_FIRST) && lua_getfield(L, SLOT_FIRST, "n") != LUA_TNIL;
  if (has_length || !lua_istable(L, SLOT_FIRST))
    arguments_rank_list(L, SLOT_FIRST, comm, "the list");
  for (lua_pushnil(L); lua_next(L, SLOT_FIRST);) {
    int rank = arguments_rank_of_key(L, -2, comm, "the list");
    if (rank == NOBODY)
      lua_pop(L, 1);
    else
      collective_encode_entry(L, collective, rank);
  }
  collective_expect_list(L, collective, 0);
}

static bool run_exchange(LuaCollective *collective) {
  return alltoall_run_sparse(&collective->core, &((AlltoallState *)collective)->alltoall,
                             collective_entries(collective), collective_entry_count(collective),
                             &collective->sink);
}

const CollectiveMethod movement_methods[] = {
    {"barrier", "ibarrier", sizeof(LuaCollective), NULL, NULL, NULL},
    {"bcast", "ibcast", sizeof(BcastState), NULL, read_bcast, run_bcast},
    {"gather", "igather", sizeof(GatherState), NULL, read_gather, run_gather},
    {"allgather", "iallgather", sizeof(GatherState), read_allgather_plainly, read_allgather,
     run_gather},
    {"scatter", "iscatter", sizeof(ScatterState), NULL, read_scatter, run_scatter},
    {"alltoall", "ialltoall", sizeof(AlltoallState), NULL, read_alltoall, run_alltoall},
    {"exchange", NULL, sizeof(AlltoallState), NULL, read_exchange, run_exchange},
    {0}};
