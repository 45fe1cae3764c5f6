#include "binding/letter.h"

#include "binding/payload.h"
#include "core/comm/scope.h"

void letter_prepare_send(lua_State *L, Letter *letter, const Comm *comm, int partner, int tag) {
  letter->partner = arguments_partner(L, partner, comm, false);
  letter->tag = arguments_tag(L, tag, comm, false);
  if (letter->partner == PUBLIC_PROC_NULL) return;
  payload_encode(L, SLOT_FIRST, &letter->message.parcel, comm);
  lua_replace(L, SLOT_ANCHOR);
}

void letter_prepare_receive(lua_State *L, Letter *letter, const Comm *comm, int partner, int tag) {
  letter->is_receive = true;
  letter->partner = arguments_partner(L, partner, comm, true);
  letter->tag = arguments_tag(L, tag, comm, true);
  payload_prepare_landing(L, SLOT_OUT, &letter->message.parcel, comm);
}

static bool is_void(const Letter *letter) {
  return letter->partner == PUBLIC_PROC_NULL;
}

void letter_start(Letter *letter, Comm *comm, bool blocking) {
  if (is_void(letter)) return;
  if (letter->is_receive)
    message_receive(&letter->message, comm, letter->partner, letter->tag);
  else
    message_send(&letter->message, comm, letter->partner, letter->tag, blocking);
}

bool letter_wait(Letter *letter, Absence *absence) {
  return is_void(letter) || message_wait(&letter->message, absence);
}

/* A receiver that has no room has consumed the message all the same, and raises by itself. */
bool letter_was_taken(const Letter *letter, Absence *absence) {
  Outcome outcome = is_void(letter) ? OUTCOME_DONE : letter->message.shipment.outcome;
  if (outcome == OUTCOME_DONE || outcome == OUTCOME_NO_MEMORY) return true;
  Reason reason = outcome == OUTCOME_ENDED   ? REASON_ENDED
                  : outcome == OUTCOME_FREED ? REASON_FREED
                                             : REASON_SCOPE_FAILED;
  *absence = (Absence){.reason = reason, .rank = letter->partner};
  return false;
}

void letter_push_value(lua_State *L, Letter *letter, int out_index) {
  Arrival *arrival = letter->message.arrival;
  if (arrival && arrival->outcome == OUTCOME_WITHDRAWN) scope_note_letdown(letter->message.comm);
  if (is_void(letter))
    lua_pushnil(L);
  else if (!arrival)
    luaL_error(L, "the request was cancelled, since a rank failed inside comm:try");
  else if (arrival->outcome == OUTCOME_NO_MEMORY)
    luaL_error(L, "not enough memory for what rank %d sends", arrival->envelope.source);
  else if (arrival->outcome == OUTCOME_WITHDRAWN)
    luaL_error(L, "rank %d has given up sending the message", arrival->envelope.source);
  else
    payload_decode(L, &arrival->parcel, out_index);
}

void letter_push_origin(lua_State *L, const Letter *letter) {
  const Arrival *arrival = letter->message.arrival;
  lua_pushinteger(L, arrival ? arrival->envelope.source : PUBLIC_PROC_NULL);
  lua_pushinteger(L, arrival ? arrival->envelope.tag : PUBLIC_ANY_TAG);
}

static Letter *letter_of(Request *request) {
  return &CONTAINER_OF(request, LetterRequest, request)->letter;
}

static bool is_done(Request *request) {
  Letter *letter = letter_of(request);
  return is_void(letter) || message_is_done(&letter->message);
}

static bool is_hopeless(Request *request, Absence *absence) {
  return message_is_hopeless(&letter_of(request)->message, absence);
}

static int push_results(lua_State *L, Request *request) {
  Letter *letter = letter_of(request);
  Absence absence;
  if (letter->is_receive) {
    lua_getiuservalue(L, SLOT_SELF, LETTER_BUFFER);
    letter_push_value(L, letter, lua_gettop(L));
    letter_push_origin(L, letter);
    return 3;
  }
  if (letter_was_taken(letter, &absence)) return 0;
  Buffer *text = entry_new_message();
  presence_explain(request->comm, &absence, text);
  return luaL_error(L, "it %s", (const char *)text->data);
}

static bool cancel(Request *request) {
  return !is_void(letter_of(request)) && message_cancel(&letter_of(request)->message);
}

static void release(Request *request) {
  message_release(&letter_of(request)->message);
}

static void shed(Request *request) {
  parcel_free(&letter_of(request)->message.parcel);
}

const RequestKind letter_request_kind = {is_done, is_hopeless, push_results, cancel,
                                         release, shed,        false};
