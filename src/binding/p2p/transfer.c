#include "binding/p2p/transfer.h"

#include <stdio.h>

#include "binding/call/values.h"

const ValueTransfer value_transfer_initial = {.core.operation.kind = &transfer_kind};

void value_transfer_prepare_send(lua_State *L, ValueTransfer *transfer, const Comm *comm,
                                 int partner, int tag) {
  transfer->partner = arguments_partner(L, partner, comm, false);
  transfer->tag = arguments_tag(L, tag, comm, false);
  if (transfer->partner == PUBLIC_PROC_NULL) return;
  values_encode(L, SLOT_FIRST, &transfer->core.payload, comm);
  lua_replace(L, SLOT_ANCHOR);
}

void value_transfer_prepare_receive(lua_State *L, ValueTransfer *transfer, const Comm *comm,
                                    int partner, int tag) {
  transfer->is_receive = true;
  transfer->partner = arguments_partner(L, partner, comm, true);
  transfer->tag = arguments_tag(L, tag, comm, true);
  values_prepare_landing(L, SLOT_OUT, &transfer->core.payload, comm);
}

void value_transfer_push(lua_State *L, ValueTransfer *transfer, int out_index) {
  Message *message = transfer->core.message;
  if (transfer->partner == PUBLIC_PROC_NULL)
    lua_pushnil(L);
  else if (!message)
    luaL_error(L, "the request was cancelled, since a rank failed inside comm:try");
  else if (message->outcome == OUTCOME_NO_MEMORY)
    luaL_error(L, "not enough memory for what rank %d sends", message->envelope.source);
  else
    values_decode(L, &message->payload, out_index);
}

void value_transfer_push_origin(lua_State *L, const Message *message) {
  lua_pushinteger(L, message ? message->envelope.source : PUBLIC_PROC_NULL);
  lua_pushinteger(L, message ? message->envelope.tag : PUBLIC_ANY_TAG);
}

static ValueTransfer *transfer_of(Request *request) {
  return &CONTAINER_OF(request, TransferRequest, request)->transfer;
}

static int raise_refusal(lua_State *L, const Comm *comm, const Absence *absence) {
  char cause[256];
  Buffer text = {0};
  absence_explain(comm, absence, &text);
  snprintf(cause, sizeof cause, "it %s", (const char *)text.data);
  buffer_free(&text);
  return luaL_error(L, "%s", cause);
}

static int push_results(lua_State *L, Request *request) {
  ValueTransfer *transfer = transfer_of(request);
  Absence absence;
  if (!transfer->is_receive)
    return transfer_was_taken(&transfer->core, &absence)
               ? 0
               : raise_refusal(L, request->comm, &absence);
  lua_getiuservalue(L, SLOT_SELF, TRANSFER_BUFFER);
  value_transfer_push(L, transfer, lua_gettop(L));
  value_transfer_push_origin(L, transfer->core.message);
  return 3;
}

static void release(Request *request) {
  transfer_release(&transfer_of(request)->core);
}

static bool cancel(Request *request) {
  return transfer_cancel(&transfer_of(request)->core);
}

static size_t shed(Request *request) {
  Transfer *transfer = &transfer_of(request)->core;
  payload_free(&transfer->payload);
  const Message *message = transfer->message;
  return message && message->outcome == OUTCOME_DONE ? payload_size(&message->payload) : 0;
}

const RequestKind transfer_request_kind = {push_results, release, cancel, shed,
                                           .user_values = REQUEST_RESULTS};
