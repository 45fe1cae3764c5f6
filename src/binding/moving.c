/* The collectives that move values without combining them. */
#include "binding/collective.h"
#include "binding/handle.h"
#include "binding/methods.h"
#include "core/broadcast.h"

static const char *const root_only[] = {"root", NULL};
static const char *const root_and_out[] = {"root", "out", NULL};
static const char *const no_options[] = {NULL};

static bool is_root(const Collective *collective) {
  return collective->call.comm->rank == collective->root;
}

static void encode_first(lua_State *L, Collective *collective) {
  payload_encode(L, SLOT_FIRST, &collective->parcel, collective->call.comm);
  lua_replace(L, SLOT_ANCHOR);
}

static int barrier(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "barrier");
  collective_end(&collective);
  return 0;
}

static void prepare_bcast(lua_State *L, void *context) {
  Collective *collective = context;
  collective_read_root(L, collective, SLOT_SECOND, root_and_out);
  collective_expect_value(L, collective, -1);
  if (!is_root(collective)) return;
  payload_check_overlap(L, array_test(L, SLOT_OUT), array_test(L, SLOT_FIRST));
  encode_first(L, collective);
  lua_copy(L, SLOT_FIRST, SLOT_RESULT);
}

static void store_own_value(lua_State *L, void *context) {
  (void)context;
  payload_store(L, SLOT_OUT);
}

static int bcast(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "bcast");
  if (collective_step(&collective, prepare_bcast))
    broadcast_parcel(&collective.call, &collective.parcel, collective.root, &collective.receiver);
  if (is_root(&collective) && !lua_isnil(L, SLOT_OUT))
    collective_step(&collective, store_own_value);
  return collective_end(&collective);
}

static void prepare_gather(lua_State *L, void *context) {
  Collective *collective = context;
  collective_read_root(L, collective, SLOT_SECOND, root_only);
  encode_first(L, collective);
  if (is_root(collective)) collective_expect_list(L, collective, collective->call.comm->size);
}

static int gather(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "gather");
  if (collective_step(&collective, prepare_gather))
    distribute_gather(&collective.call, &collective.parcel, collective.root, &collective.receiver);
  return collective_end(&collective);
}

static void prepare_allgather(lua_State *L, void *context) {
  Collective *collective = context;
  arguments_options(L, SLOT_SECOND, no_options);
  encode_first(L, collective);
  collective_expect_list(L, collective, collective->call.comm->size);
}

static int allgather(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "allgather");
  if (collective_step(&collective, prepare_allgather))
    distribute_gather(&collective.call, &collective.parcel, EVERYONE, &collective.receiver);
  return collective_end(&collective);
}

static void encode_rank_list(lua_State *L, Collective *collective) {
  const Comm *comm = collective->call.comm;
  arguments_rank_list(L, SLOT_FIRST, comm, "the list");
  for (int rank = 0; rank < comm->size; rank++) {
    lua_rawgeti(L, SLOT_FIRST, rank + 1);
    payload_check_overlap(L, array_test(L, SLOT_OUT), array_test(L, -1));
    collective_encode_entry(L, collective, rank);
  }
}

static void prepare_scatter(lua_State *L, void *context) {
  Collective *collective = context;
  collective_read_root(L, collective, SLOT_SECOND, root_and_out);
  collective_expect_value(L, collective, -1);
  if (is_root(collective)) encode_rank_list(L, collective);
}

static int scatter(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "scatter");
  if (collective_step(&collective, prepare_scatter))
    distribute_scatter(&collective.call, collective_entries(&collective), collective.root,
                       &collective.receiver);
  return collective_end(&collective);
}

static void prepare_alltoall(lua_State *L, void *context) {
  Collective *collective = context;
  arguments_options(L, SLOT_SECOND, no_options);
  encode_rank_list(L, collective);
  collective_expect_list(L, collective, collective->call.comm->size);
}

static int alltoall(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "alltoall");
  if (collective_step(&collective, prepare_alltoall))
    distribute_alltoall(&collective.call, collective_entries(&collective), &collective.receiver);
  return collective_end(&collective);
}

static void prepare_exchange(lua_State *L, void *context) {
  Collective *collective = context;
  const Comm *comm = collective->call.comm;
  arguments_options(L, SLOT_SECOND, no_options);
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

static int exchange(lua_State *L) {
  Collective collective;
  collective_begin(&collective, L, "exchange");
  if (collective_step(&collective, prepare_exchange))
    distribute_exchange(&collective.call, collective_entries(&collective),
                        collective_entry_count(&collective), &collective.receiver);
  return collective_end(&collective);
}

const luaL_Reg moving_methods[] = {
    {"barrier", barrier}, {"bcast", bcast},       {"gather", gather},     {"allgather", allgather},
    {"scatter", scatter}, {"alltoall", alltoall}, {"exchange", exchange}, {NULL, NULL}};

enum { AGREE_NAME = 2, AGREE_FAILURE, AGREE_ROOT, AGREE_DETAIL };

static void add_agreed_detail(Collective *collective, Buffer *details) {
  collective_add_detail(details, lua_tostring(collective->L, AGREE_DETAIL));
}

/* agree(comm, name, failure [, root [, detail]]): an opening and nothing more. */
static int agree(lua_State *L) {
  lua_settop(L, AGREE_DETAIL);
  const char *name = luaL_checkstring(L, AGREE_NAME);
  size_t size = 0;
  const char *failure = luaL_optlstring(L, AGREE_FAILURE, NULL, &size);
  lua_Integer root = failure ? NOBODY : luaL_optinteger(L, AGREE_ROOT, NOBODY);
  const char *detail = failure ? NULL : luaL_optlstring(L, AGREE_DETAIL, NULL, &size);
  Comm *comm = handle_check_collective(L, SLOT_SELF, name);
  Collective collective;
  collective_begin_on(&collective, L, AGREE_DETAIL, comm, name);
  collective_set_root(&collective, (int)root);
  if (failure) call_fail_with(&collective.call, failure, size);
  if (detail) call_require_text(&collective.call, detail, size);
  if (detail) collective.add_details = add_agreed_detail;
  collective_end(&collective);
  return 0;
}

const luaL_Reg moving_internals[] = {{"agree", agree}, {NULL, NULL}};
