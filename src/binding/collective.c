#include "binding/collective.h"

#include <lauxlib.h>
#include <string.h>

#include "binding/handle.h"
#include "codec/codec.h"
#include "core/support/fatal.h"

enum { LONGEST_DETAILS = 200 };

void collective_add_detail(Buffer *details, const char *text) {
  static const char more[] = ", ...";
  if (details->size <= LONGEST_DETAILS)
    fatal_check_memory(buffer_format(details, "%s%s", details->size ? ", " : "", text));
  else if (strcmp((char *)details->data + details->size - strlen(more), more) != 0)
    fatal_check_memory(buffer_format(details, more));
}

static Description describe(Call *call) {
  static Buffer details;
  Collective *collective = CONTAINER_OF(call, Collective, call);
  details.size = 0;
  if (collective->root != NOBODY)
    fatal_check_memory(buffer_format(&details, "root %d", collective->root));
  if (collective->add_details && !call->has_failed) collective->add_details(collective, &details);
  Description description = entry_describe(collective->L, collective->name);
  if (details.size) description.details = (const char *)details.data;
  return description;
}

void collective_begin_on(Collective *collective, lua_State *L, int base, Comm *comm,
                         const char *name) {
  collective->L = L;
  collective->base = base;
  collective->name = name;
  collective->root = NOBODY;
  collective->add_details = NULL;
  collective->parcel = collective->landing = (Parcel){0};
  collective->entries = (Buffer){0};
  collective->receiver = (Receiver){0};
  collective->has_fourth_table = lua_istable(L, base + SLOT_THIRD + 1);
  entry_make_slots(L, base);
  entry_begin(L, name);
  call_begin(&collective->call, comm, name, describe);
}

void collective_begin(Collective *collective, lua_State *L, const char *name) {
  collective_begin_on(collective, L, 0, handle_check_collective(L, SLOT_SELF, name), name);
}

bool collective_step(Collective *collective, ProtectedStep step) {
  if (!call_is_sound(&collective->call)) return false;
  Span cause;
  if (entry_protect(collective->L, collective->base, step, collective, &cause)) return true;
  call_fail_with(&collective->call, cause.data, cause.size);
  return false;
}

bool collective_finish(Collective *collective) {
  bool succeeded = call_end(&collective->call, entry_new_message());
  if (!succeeded && call_failed_elsewhere(&collective->call)) entry_blame_another();
  parcel_free(&collective->parcel);
  if (collective->landing.head.data) parcel_free(&collective->landing);
  for (size_t i = 0; i < collective_entry_count(collective); i++)
    parcel_free(&collective_entries(collective)[i].parcel);
  if (collective->entries.data) buffer_free(&collective->entries);
  entry_end();
  return succeeded;
}

int collective_end(Collective *collective) {
  return collective_finish(collective) ? 1 : entry_raise(collective->L);
}

void collective_set_root(Collective *collective, int root) {
  collective->root = root;
  call_require(&collective->call, (uint64_t)root);
}

void collective_read_root(lua_State *L, Collective *collective, int index,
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
  Comm *comm = collective->call.comm;
  collective_set_root(
      collective, lua_isnil(L, root_index) ? 0 : arguments_rank(L, root_index, comm, "the root"));
}

void collective_decode_received(lua_State *L, void *context) {
  payload_decode(L, ((Collective *)context)->received, SLOT_OUT);
  lua_replace(L, SLOT_RESULT);
}

static void take_value(Receiver *receiver, int rank, Parcel *parcel) {
  (void)rank;
  Collective *collective = CONTAINER_OF(receiver, Collective, receiver);
  collective->received = parcel;
  collective_step(collective, collective_decode_received);
}

void collective_expect_value(lua_State *L, Collective *collective, int index) {
  lua_copy(L, index, SLOT_OUT);
  if (!lua_isnil(L, SLOT_OUT)) collective->call.ballot.flags |= BALLOT_NEEDS_VERDICT;
  payload_prepare_landing(L, SLOT_OUT, &collective->landing, collective->call.comm);
  collective->receiver = (Receiver){take_value, &collective->landing};
}

static void decode_entry(lua_State *L, void *context) {
  Collective *collective = context;
  codec_decode(L, collective->received);
  lua_rawseti(L, SLOT_RESULT, collective->sender + 1);
}

static void take_entry(Receiver *receiver, int rank, Parcel *parcel) {
  Collective *collective = CONTAINER_OF(receiver, Collective, receiver);
  collective->received = parcel;
  collective->sender = rank;
  collective_step(collective, decode_entry);
}

void collective_expect_list(lua_State *L, Collective *collective, int length) {
  lua_createtable(L, length, 0);
  lua_replace(L, SLOT_RESULT);
  collective->receiver.take = take_entry;
}

Parcel *collective_add_entry(lua_State *L, Collective *collective, int rank) {
  if (!buffer_append(&collective->entries, &(Entry){.rank = rank}, sizeof(Entry)))
    luaL_error(L, "not enough memory");
  return &collective_entries(collective)[collective_entry_count(collective) - 1].parcel;
}

void collective_anchor(lua_State *L) {
  if (lua_isnil(L, SLOT_ANCHOR)) {
    lua_newtable(L);
    lua_replace(L, SLOT_ANCHOR);
  }
  lua_rawseti(L, SLOT_ANCHOR, (lua_Integer)lua_rawlen(L, SLOT_ANCHOR) + 1);
}

void collective_encode_entry(lua_State *L, Collective *collective, int rank) {
  int index = lua_gettop(L);
  Parcel *parcel = collective_add_entry(L, collective, rank);
  payload_encode(L, index, parcel, collective->call.comm);
  if (parcel_piece_count(parcel) > 0) collective_anchor(L);
  lua_settop(L, index - 1);
}
