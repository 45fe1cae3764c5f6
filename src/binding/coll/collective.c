#include "binding/coll/collective.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"
#include "codec/plain.h"
#include "core/coll/run.h"
#include "core/support/fatal.h"

enum { LONGEST_DETAILS = 200 };

const char *const collective_root_and_out[] = {"root", "out", NULL};
const char *const collective_no_options[] = {NULL};

void collective_init(LuaCollective *collective, const CollectiveMethod *method, lua_State *L,
                     int base, Comm *comm, Description (*describe)(Collective *core)) {
  collective->method = method;
  collective->L = L;
  collective->base = base;
  collective->root = NOBODY;
  collective->result_count = method->run != NULL;
  collective->has_fourth_table = lua_istable(L, base + SLOT_THIRD + 1);
  call_make_slots(L, base);
  run_init(&collective->core, comm, method->name, describe);
  if (method->read_plainly && method->read_plainly(collective)) return;
  if (method->read) collective_step(collective, method->read);
}

void collective_add_detail(Buffer *details, const char *text) {
  static const char more[] = ", ...";
  if (details->size <= LONGEST_DETAILS)
    fatal_check_memory(buffer_format(details, "%s%s", details->size ? ", " : "", text));
  else if (strcmp((char *)details->data + details->size - strlen(more), more) != 0)
    fatal_check_memory(buffer_format(details, more));
}

Description collective_describe(LuaCollective *collective, Description call) {
  static Buffer details;
  details.size = 0;
  if (collective->root != NOBODY)
    fatal_check_memory(buffer_format(&details, "root %d", collective->root));
  if (collective->add_details && !collective->core.has_failed)
    collective->add_details(collective, &details);
  if (details.size) call.details = (const char *)details.data;
  return call;
}

void collective_free_buffers(LuaCollective *collective) {
  if (collective->payload.head.data) payload_free(&collective->payload);
  if (collective->landing.head.data) payload_free(&collective->landing);
  for (size_t i = 0; i < collective_entry_count(collective); i++)
    payload_free(&collective_entries(collective)[i].payload);
  if (collective->entries.data) buffer_free(&collective->entries);
  if (collective->memory) free(collective->memory);
  collective->memory = NULL;
}

bool collective_advance(Collective *core) {
  LuaCollective *collective = collective_of(core);
  if (collective->method->run && !collective->method->run(collective)) return false;
  collective_free_buffers(collective);
  return true;
}

bool collective_step(LuaCollective *collective, ProtectedStep step) {
  if (!collective_is_sound(&collective->core)) return false;
  Span cause;
  if (call_protect(collective->L, collective->base, step, collective, &cause)) return true;
  collective_fail_with(&collective->core, cause.data, cause.size);
  return false;
}

void collective_set_root(LuaCollective *collective, int root) {
  collective->root = root;
  collective_require(&collective->core, (uint64_t)root);
}

void collective_read_root(lua_State *L, LuaCollective *collective, int index,
                          const char *const *names) {
  if (index == SLOT_THIRD ? collective->has_fourth_table : lua_istable(L, index + 1))
    luaL_error(L, "the options go in place of the root, not after it: { root = 0, ... }");
  int root_index = lua_gettop(L) + 1;
  if (lua_istable(L, index)) {
    arguments_options(L, index, names);
  } else {
    for (const char *const *name = names; *name; name++) lua_pushnil(L);
    lua_copy(L, index, root_index);
  }
  const Comm *comm = collective->core.comm;
  collective_set_root(
      collective, lua_isnil(L, root_index) ? 0 : arguments_rank(L, root_index, comm, "the root"));
}

static void decode_result(lua_State *L, void *context) {
  values_decode(L, ((LuaCollective *)context)->received, SLOT_OUT);
  lua_replace(L, SLOT_RESULT);
}

void collective_take_result(LuaCollective *collective, Payload *payload) {
  lua_State *L = collective->L;
  collective->received = payload;
  if (lua_isnil(L, collective->base + SLOT_OUT) && plain_decode(L, payload))
    lua_replace(L, collective->base + SLOT_RESULT);
  else
    collective_step(collective, decode_result);
}

static void take_value(Sink *sink, int rank, Payload *payload) {
  (void)rank;
  collective_take_result(CONTAINER_OF(sink, LuaCollective, sink), payload);
}

void collective_expect_value(lua_State *L, LuaCollective *collective, int index) {
  lua_copy(L, index, SLOT_OUT);
  if (!lua_isnil(L, SLOT_OUT)) collective->core.ballot.flags |= BALLOT_NEEDS_VERDICT;
  values_prepare_landing(L, SLOT_OUT, &collective->landing, collective->core.comm);
  collective->sink = (Sink){take_value, &collective->landing};
}

static void decode_entry(lua_State *L, void *context) {
  LuaCollective *collective = context;
  codec_decode(L, collective->received);
  lua_rawseti(L, SLOT_RESULT, collective->sender + 1);
}

static void take_entry(Sink *sink, int rank, Payload *payload) {
  LuaCollective *collective = CONTAINER_OF(sink, LuaCollective, sink);
  collective->received = payload;
  collective->sender = rank;
  if (rank < collective->list_length && collective_is_sound(&collective->core) &&
      plain_decode(collective->L, payload))
    lua_rawseti(collective->L, collective->base + SLOT_RESULT, rank + 1);
  else
    collective_step(collective, decode_entry);
}

void collective_expect_list(lua_State *L, LuaCollective *collective, int length) {
  lua_createtable(L, length, 0);
  lua_replace(L, SLOT_RESULT);
  collective->list_length = length;
  collective->sink.take = take_entry;
}

bool collective_expect_list_plainly(LuaCollective *collective, int length) {
  if (!plain_new_list(collective->L, length)) return false;
  lua_replace(collective->L, collective->base + SLOT_RESULT);
  collective->list_length = length;
  collective->sink.take = take_entry;
  return true;
}

bool collective_encode_plainly(LuaCollective *collective, int slot) {
  Payload *payload = &collective->payload;
  payload->head.size = payload->pieces.size = 0;
  payload->fragile = false;
  return plain_encode(collective->L, collective->base + slot, payload,
                      collective->core.comm->channel->eager_limit);
}

void collective_encode(lua_State *L, LuaCollective *collective, int slot) {
  values_encode(L, slot, &collective->payload, collective->core.comm);
  lua_replace(L, SLOT_ANCHOR);
}

Payload *collective_add_entry(lua_State *L, LuaCollective *collective, int rank) {
  if (!buffer_append(&collective->entries, &(Entry){.rank = rank}, sizeof(Entry)))
    luaL_error(L, "not enough memory");
  return &collective_entries(collective)[collective_entry_count(collective) - 1].payload;
}

void collective_anchor(lua_State *L) {
  if (lua_isnil(L, SLOT_ANCHOR)) {
    lua_newtable(L);
    lua_replace(L, SLOT_ANCHOR);
  }
  lua_rawseti(L, SLOT_ANCHOR, (lua_Integer)lua_rawlen(L, SLOT_ANCHOR) + 1);
}

void collective_encode_entry(lua_State *L, LuaCollective *collective, int rank) {
  int index = lua_gettop(L);
  Payload *payload = collective_add_entry(L, collective, rank);
  values_encode(L, index, payload, collective->core.comm);
  if (payload_piece_count(payload) > 0) collective_anchor(L);
  lua_settop(L, index - 1);
}
