/* The methods that send and receive values. */
#include "binding/handle.h"
#include "binding/letter.h"
#include "binding/methods.h"
#include "binding/payload.h"
#include "codec/codec.h"
#include "core/comm/scope.h"
#include "core/progress.h"
#include "core/report.h"

typedef struct {
  lua_State *L;
  const char *name;
  Comm *comm;
  bool has_failed; /* with the message ready for entry_raise */
  Letter *outgoing;
  Letter *incoming;
  LetterRequest *request;
} Messaging;

static void fail_for(Messaging *messaging, const Absence *absence) {
  if (messaging->has_failed) return;
  report_absence(entry_describe(messaging->L, messaging->name), messaging->comm, absence,
                 entry_new_message());
  messaging->has_failed = true;
}

static bool run_step(Messaging *messaging, ProtectedStep step) {
  if (messaging->has_failed) return false;
  Span cause;
  if (entry_protect(messaging->L, 0, step, messaging, &cause)) return true;
  report_cause(entry_describe(messaging->L, messaging->name), messaging->comm->rank, cause,
               entry_new_message());
  messaging->has_failed = true;
  return false;
}

/* A rank that only ever sends would not otherwise hear that its scope has failed. */
static Messaging begin(lua_State *L, const char *name) {
  Messaging messaging = {.L = L, .name = name, .comm = handle_check(L, SLOT_SELF, name)};
  entry_make_slots(L, 0);
  entry_begin(L, name);
  comm_retain(messaging.comm);
  if (!scope_covers_any(messaging.comm)) return messaging;
  progress_poll();
  Absence absence;
  if (scope_is_doomed(messaging.comm, &absence)) fail_for(&messaging, &absence);
  return messaging;
}

static int end(Messaging *messaging, int results) {
  comm_release(messaging->comm);
  entry_end();
  return messaging->has_failed ? entry_raise(messaging->L) : results;
}

static void prepare_send(lua_State *L, void *context) {
  Messaging *messaging = context;
  letter_prepare_send(L, messaging->outgoing, messaging->comm, SLOT_SECOND, SLOT_THIRD);
}

static void prepare_receive(lua_State *L, void *context) {
  static const char *const names[] = {"source", "tag", "out", NULL};
  Messaging *messaging = context;
  int source = SLOT_FIRST;
  if (lua_istable(L, SLOT_FIRST)) {
    source = lua_gettop(L) + 1;
    arguments_options(L, SLOT_FIRST, names);
    lua_replace(L, SLOT_OUT);
  }
  int extra = source == SLOT_FIRST ? SLOT_THIRD : SLOT_SECOND;
  if (!lua_isnil(L, extra)) luaL_error(L, "it takes a source and a tag, or one table of options");
  letter_prepare_receive(L, messaging->incoming, messaging->comm, source, source + 1);
}

static void finish_send(Messaging *messaging) {
  Absence absence;
  Letter *letter = messaging->outgoing;
  if (!letter_wait(letter, &absence) || !letter_was_taken(letter, &absence))
    fail_for(messaging, &absence);
  message_give_up(&letter->message);
  envelope_flush();
}

static void decode_incoming(lua_State *L, void *context) {
  letter_push_value(L, ((Messaging *)context)->incoming, SLOT_OUT);
  lua_replace(L, SLOT_RESULT);
}

static void await_receive(Messaging *messaging) {
  Absence absence;
  if (!letter_wait(messaging->incoming, &absence)) fail_for(messaging, &absence);
}

static void push_received(Messaging *messaging) {
  lua_State *L = messaging->L;
  const Arrival *arrival = messaging->incoming->message.arrival;
  bool is_plain = arrival && arrival->outcome == OUTCOME_DONE && lua_isnil(L, SLOT_OUT);
  if (!is_plain || !codec_decode_scalar(L, &arrival->parcel)) run_step(messaging, decode_incoming);
  letter_push_origin(L, messaging->incoming);
}

/* Leaves `*value` alone for nil. False for anything else than an integer from 0 to `highest`. */
static bool read_plainly(lua_State *L, int index, int highest, int *value) {
  if (!lua_isinteger(L, index)) return lua_isnil(L, index);
  lua_Integer number = lua_tointeger(L, index);
  *value = (int)number;
  return number >= 0 && number <= highest;
}

/* The usual arguments cannot fail, and need no protected step. */
static bool address_plainly(const Messaging *messaging, Letter *letter, int index) {
  const Comm *comm = messaging->comm;
  letter->partner = ANY;
  letter->tag = letter->is_receive ? ANY : 0;
  return !messaging->has_failed &&
         read_plainly(messaging->L, index, comm->size - 1, &letter->partner) &&
         read_plainly(messaging->L, index + 1, comm->family->highest_tag, &letter->tag);
}

static int send_value(lua_State *L) {
  Letter letter = {0};
  Messaging messaging = begin(L, "send");
  messaging.outgoing = &letter;
  bool is_plain = address_plainly(&messaging, &letter, SLOT_SECOND) && letter.partner != ANY &&
                  codec_encode_scalar(L, SLOT_FIRST, &letter.message.parcel);
  if (is_plain || run_step(&messaging, prepare_send)) {
    letter_start(&letter, messaging.comm, true);
    finish_send(&messaging);
  }
  message_release(&letter.message);
  return end(&messaging, 0);
}

static int receive_value(lua_State *L) {
  Letter letter = {.is_receive = true};
  Messaging messaging = begin(L, "recv");
  messaging.incoming = &letter;
  bool is_plain = lua_isnil(L, SLOT_THIRD) && address_plainly(&messaging, &letter, SLOT_FIRST);
  if (is_plain || run_step(&messaging, prepare_receive)) {
    letter_start(&letter, messaging.comm, true);
    await_receive(&messaging);
    push_received(&messaging);
  }
  message_release(&letter.message);
  return end(&messaging, 3);
}

static void prepare_sendrecv(lua_State *L, void *context) {
  static const char *const names[] = {"dest", "tag", "source", "recv_tag", "out", NULL};
  enum { DEST = SLOT_COUNT + 1, TAG, SOURCE, RECV_TAG };
  Messaging *messaging = context;
  arguments_options(L, SLOT_SECOND, names);
  lua_replace(L, SLOT_OUT);
  payload_check_overlap(L, payload_out(L, SLOT_OUT), array_test(L, SLOT_FIRST));
  letter_prepare_send(L, messaging->outgoing, messaging->comm, DEST, TAG);
  letter_prepare_receive(L, messaging->incoming, messaging->comm, SOURCE, RECV_TAG);
  if (lua_isnil(L, RECV_TAG)) messaging->incoming->tag = messaging->outgoing->tag;
}

/* Nothing may land in memory that is still being sent from. */
static void avoid_overwriting(Messaging *messaging) {
  const Array *out = array_test(messaging->L, SLOT_OUT);
  const Parcel *sent = &messaging->outgoing->message.parcel;
  for (size_t i = 0; out && i < parcel_piece_count(sent); i++) {
    Span piece = parcel_pieces(sent)[i];
    if ((uintptr_t)piece.data < (uintptr_t)out->data + out->bytes &&
        (uintptr_t)out->data < (uintptr_t)piece.data + piece.size)
      parcel_free(&messaging->incoming->message.parcel);
  }
}

static int send_and_receive(lua_State *L) {
  Letter outgoing = {0};
  Letter incoming = {0};
  Messaging messaging = begin(L, "sendrecv");
  messaging.outgoing = &outgoing;
  messaging.incoming = &incoming;
  if (run_step(&messaging, prepare_sendrecv)) {
    avoid_overwriting(&messaging);
    letter_start(&outgoing, messaging.comm, true);
    letter_start(&incoming, messaging.comm, true);
    finish_send(&messaging);
    if (!messaging.has_failed) await_receive(&messaging);
    push_received(&messaging);
  }
  message_release(&outgoing.message);
  message_release(&incoming.message);
  return end(&messaging, 3);
}

static void make_request(lua_State *L, void *context) {
  Messaging *messaging = context;
  Request *request = request_new(L, sizeof(LetterRequest), &letter_request_kind, messaging->name);
  messaging->request = CONTAINER_OF(request, LetterRequest, request);
  messaging->outgoing = messaging->incoming = &messaging->request->letter;
  lua_replace(L, SLOT_EXTRA);
}

static int start_request(lua_State *L, const char *name, ProtectedStep prepare, int buffer_slot) {
  Messaging messaging = begin(L, name);
  if (!run_step(&messaging, make_request)) return end(&messaging, 0);
  if (run_step(&messaging, prepare)) {
    lua_pushvalue(L, buffer_slot);
    lua_setiuservalue(L, SLOT_EXTRA, LETTER_BUFFER);
    request_start(&messaging.request->request, messaging.comm);
    letter_start(&messaging.request->letter, messaging.comm, false);
  } else {
    request_abandon(L, SLOT_EXTRA);
  }
  lua_settop(L, SLOT_EXTRA);
  return end(&messaging, 1);
}

static int start_send(lua_State *L) {
  return start_request(L, "isend", prepare_send, SLOT_ANCHOR);
}

static int start_receive(lua_State *L) {
  return start_request(L, "irecv", prepare_receive, SLOT_OUT);
}

static const Envelope *look_for(Messaging *messaging, const Letter *letter, bool waits) {
  static const Envelope from_nobody = {.source = PUBLIC_PROC_NULL, .tag = PUBLIC_ANY_TAG};
  if (letter->partner == PUBLIC_PROC_NULL) return &from_nobody;
  Absence absence;
  if (waits) {
    const Envelope *found = message_probe(messaging->comm, letter->partner, letter->tag, &absence);
    if (!found) fail_for(messaging, &absence);
    return found;
  }
  progress_drain();
  Arrival *found = mailbox_find_arrival(&messaging->comm->mailbox, letter->partner, letter->tag);
  return found ? &found->envelope : NULL;
}

static int probe_with(lua_State *L, const char *name, bool waits) {
  Letter letter = {0};
  Messaging messaging = begin(L, name);
  messaging.incoming = &letter;
  const Envelope *found =
      run_step(&messaging, prepare_receive) ? look_for(&messaging, &letter, waits) : NULL;
  message_release(&letter.message);
  if (!found) return end(&messaging, 1);
  lua_pushinteger(L, found->source);
  lua_pushinteger(L, found->tag);
  return end(&messaging, 2);
}

static int probe(lua_State *L) {
  return probe_with(L, "probe", true);
}

static int probe_once(lua_State *L) {
  return probe_with(L, "iprobe", false);
}

const luaL_Reg messaging_methods[] = {{"send", send_value},           {"recv", receive_value},
                                      {"sendrecv", send_and_receive}, {"isend", start_send},
                                      {"irecv", start_receive},       {"probe", probe},
                                      {"iprobe", probe_once},         {NULL, NULL}};
