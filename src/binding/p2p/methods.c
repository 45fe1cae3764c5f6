#include "binding/p2p/methods.h"

#include "binding/call/handle.h"
#include "binding/call/values.h"
#include "binding/p2p/transfer.h"
#include "codec/plain.h"
#include "codec/scalar.h"
#include "core/comm/await.h"
#include "core/transport/progress.h"

typedef struct {
  Call call;
  Comm *comm;
  bool is_nested; /* as by call_is_nested_finalizer */
  ValueTransfer *outgoing;
  ValueTransfer *incoming;
} P2p;

static bool has_failed(const P2p *p2p) {
  return p2p->call.error.data;
}

static bool run_step(P2p *p2p, ProtectedStep step) {
  if (has_failed(p2p)) return false;
  Span cause;
  if (call_protect(p2p->call.L, 0, step, p2p, &cause)) return true;
  call_note_cause(&p2p->call, p2p->comm->rank, cause);
  return false;
}

/* A rank that only ever sends would not otherwise hear that its scope has failed. */
static void begin(P2p *p2p, lua_State *L, const char *name, bool may_nest) {
  p2p->is_nested = may_nest && call_is_nested_finalizer(L);
  p2p->comm = may_nest ? handle_check_nested(L, SLOT_SELF, name) : handle_check(L, SLOT_SELF, name);
  call_make_slots(L, 0);
  call_begin(&p2p->call, L, name);
  comm_retain(p2p->comm);
  if (!scope_innermost) return;
  progress_poll();
  Absence absence;
  if (scope_is_doomed(p2p->comm, &absence)) call_note_absence(&p2p->call, p2p->comm, &absence);
}

static int end(P2p *p2p, int results) {
  comm_release(p2p->comm);
  return call_end(&p2p->call, results);
}

static void prepare_send(lua_State *L, void *context) {
  P2p *p2p = context;
  value_transfer_prepare_send(L, p2p->outgoing, p2p->comm, SLOT_SECOND, SLOT_THIRD);
}

static void prepare_receive(lua_State *L, void *context) {
  static const char *const names[] = {"source", "tag", "out", NULL};
  P2p *p2p = context;
  int source = SLOT_FIRST;
  if (lua_istable(L, SLOT_FIRST)) {
    source = lua_gettop(L) + 1;
    arguments_options(L, SLOT_FIRST, names);
    lua_replace(L, SLOT_OUT);
  }
  int extra = source == SLOT_FIRST ? SLOT_THIRD : SLOT_SECOND;
  if (!lua_isnil(L, extra)) luaL_error(L, "it takes a source and a tag, or one table of options");
  value_transfer_prepare_receive(L, p2p->incoming, p2p->comm, source, source + 1);
}

static bool wait_for(P2p *p2p, Transfer *transfer) {
  Absence absence;
  if (await_operation(&transfer->operation, &absence) && transfer_was_taken(transfer, &absence))
    return true;
  call_note_absence(&p2p->call, p2p->comm, &absence);
  transfer_undo(transfer);
  return false;
}

static void decode_incoming(lua_State *L, void *context) {
  value_transfer_push(L, ((P2p *)context)->incoming, SLOT_OUT);
  lua_replace(L, SLOT_RESULT);
}

static void finish_receive(P2p *p2p) {
  lua_State *L = p2p->call.L;
  if (!wait_for(p2p, &p2p->incoming->core)) return;
  const Message *message = p2p->incoming->core.message;
  bool is_plain = message && message->outcome == OUTCOME_DONE && lua_isnil(L, SLOT_OUT);
  if (!is_plain || !plain_decode(L, &message->payload)) run_step(p2p, decode_incoming);
  value_transfer_push_origin(L, message);
}

/* Leaves `*value` alone for nil. False for anything else than an integer from 0 to `highest`. */
static bool read_plainly(lua_State *L, int index, int highest, int *value) {
  if (!lua_isinteger(L, index)) return lua_isnil(L, index);
  lua_Integer number = lua_tointeger(L, index);
  *value = (int)number;
  return number >= 0 && number <= highest;
}

/* The usual arguments cannot fail, and need no protected step. */
static bool address_plainly(const P2p *p2p, ValueTransfer *transfer, int index) {
  const Comm *comm = p2p->comm;
  transfer->partner = ANY;
  transfer->tag = transfer->is_receive ? ANY : 0;
  return !has_failed(p2p) && read_plainly(p2p->call.L, index, comm->size - 1, &transfer->partner) &&
         read_plainly(p2p->call.L, index + 1, comm->channel->highest_tag, &transfer->tag);
}

/* A scalar is written to `bytes`, and so needs no allocation. */
static bool encode_plainly(const P2p *p2p, unsigned char bytes[SCALAR_BYTES]) {
  lua_State *L = p2p->call.L;
  Payload *payload = &p2p->outgoing->core.payload;
  int type = lua_type(L, SLOT_FIRST);
  if (!scalar_is(type))
    return plain_encode(L, SLOT_FIRST, payload, p2p->comm->channel->eager_limit);
  *payload = payload_view(bytes, (size_t)(scalar_write(L, SLOT_FIRST, type, bytes) - bytes));
  return true;
}

/* In a finalizer that must not wait, the message goes on from a copy. */
static int send_in_mode(lua_State *L, const char *name, unsigned mode) {
  ValueTransfer transfer = value_transfer_initial;
  P2p p2p;
  p2p.outgoing = &transfer;
  begin(&p2p, L, name, mode != SEND_SYNCHRONOUS);
  unsigned char bytes[SCALAR_BYTES];
  bool is_plain = address_plainly(&p2p, &transfer, SLOT_SECOND) && transfer.partner != ANY &&
                  encode_plainly(&p2p, bytes);
  if (is_plain || run_step(&p2p, prepare_send)) {
    value_transfer_start(&transfer, p2p.comm, mode);
    if (!p2p.is_nested) wait_for(&p2p, &transfer.core);
  }
  transfer_release(&transfer.core);
  return end(&p2p, 0);
}

static int send_value(lua_State *L) {
  return send_in_mode(L, "send", 0);
}

static int send_synchronously(lua_State *L) {
  return send_in_mode(L, "ssend", SEND_SYNCHRONOUS);
}

static int receive_value(lua_State *L) {
  ValueTransfer transfer = value_transfer_initial;
  transfer.is_receive = true;
  P2p p2p;
  p2p.incoming = &transfer;
  begin(&p2p, L, "recv", false);
  bool is_plain = lua_isnil(L, SLOT_THIRD) && address_plainly(&p2p, &transfer, SLOT_FIRST);
  if (is_plain || run_step(&p2p, prepare_receive)) {
    value_transfer_start(&transfer, p2p.comm, 0);
    finish_receive(&p2p);
  }
  transfer_release(&transfer.core);
  return end(&p2p, 3);
}

static void prepare_sendrecv(lua_State *L, void *context) {
  static const char *const names[] = {"dest", "tag", "source", "recv_tag", "out", NULL};
  enum { DEST = SLOT_COUNT + 1, TAG, SOURCE, RECV_TAG };
  P2p *p2p = context;
  arguments_options(L, SLOT_SECOND, names);
  lua_replace(L, SLOT_OUT);
  values_check_overlap(L, values_out(L, SLOT_OUT), array_test(L, SLOT_FIRST));
  value_transfer_prepare_send(L, p2p->outgoing, p2p->comm, DEST, TAG);
  value_transfer_prepare_receive(L, p2p->incoming, p2p->comm, SOURCE, RECV_TAG);
  if (lua_isnil(L, RECV_TAG)) p2p->incoming->tag = p2p->outgoing->tag;
}

/* Nothing may land in memory that is still being sent from. */
static void avoid_overwriting(P2p *p2p) {
  const Array *out = array_test(p2p->call.L, SLOT_OUT);
  const Payload *sent = &p2p->outgoing->core.payload;
  for (size_t i = 0; out && i < payload_piece_count(sent); i++) {
    Span piece = payload_pieces(sent)[i];
    if ((uintptr_t)piece.data < (uintptr_t)out->data + out->bytes &&
        (uintptr_t)out->data < (uintptr_t)piece.data + piece.size)
      payload_free(&p2p->incoming->core.payload);
  }
}

static int send_and_receive(lua_State *L) {
  ValueTransfer outgoing = value_transfer_initial;
  ValueTransfer incoming = value_transfer_initial;
  P2p p2p = {.outgoing = &outgoing, .incoming = &incoming};
  begin(&p2p, L, "sendrecv", false);
  if (run_step(&p2p, prepare_sendrecv)) {
    avoid_overwriting(&p2p);
    value_transfer_start(&outgoing, p2p.comm, 0);
    value_transfer_start(&incoming, p2p.comm, 0);
    if (wait_for(&p2p, &outgoing.core))
      finish_receive(&p2p);
    else
      transfer_undo(&incoming.core);
  }
  transfer_release(&outgoing.core);
  transfer_release(&incoming.core);
  return end(&p2p, 3);
}

static void make_request(lua_State *L, void *context) {
  P2p *p2p = context;
  Request *request =
      request_new(L, sizeof(TransferRequest), &transfer_request_kind, p2p->call.name);
  p2p->outgoing = p2p->incoming = &CONTAINER_OF(request, TransferRequest, request)->transfer;
  *p2p->outgoing = value_transfer_initial;
  lua_replace(L, SLOT_EXTRA);
}

static int start_request(lua_State *L, const char *name, ProtectedStep prepare, unsigned mode) {
  P2p p2p;
  begin(&p2p, L, name, true);
  if (!run_step(&p2p, make_request)) return end(&p2p, 0);
  ValueTransfer *transfer = p2p.outgoing;
  if (run_step(&p2p, prepare)) {
    if (!transfer->is_receive && !p2p.is_nested) transfer_wait_for_room(p2p.comm);
    lua_pushvalue(L, transfer->is_receive ? SLOT_OUT : SLOT_ANCHOR);
    lua_setiuservalue(L, SLOT_EXTRA, TRANSFER_BUFFER);
    request_start(L, SLOT_EXTRA, p2p.comm, &transfer->core.operation);
    value_transfer_start(transfer, p2p.comm, mode);
  } else {
    transfer_release(&transfer->core);
  }
  lua_settop(L, SLOT_EXTRA);
  return end(&p2p, 1);
}

static int start_send(lua_State *L) {
  return start_request(L, "isend", prepare_send, SEND_BUFFERED);
}

static int start_synchronous_send(lua_State *L) {
  return start_request(L, "issend", prepare_send, SEND_SYNCHRONOUS);
}

static int start_receive(lua_State *L) {
  return start_request(L, "irecv", prepare_receive, 0);
}

static bool look_for(P2p *p2p, ValueTransfer *probe, bool waits) {
  transfer_probe(&probe->core, p2p->comm, probe->partner, probe->tag);
  progress_drain();
  if (waits) return wait_for(p2p, &probe->core);
  if (transfer_peek(&probe->core)) return true;
  progress_idle(true);
  return false;
}

static int probe_with(lua_State *L, const char *name, bool waits) {
  ValueTransfer probe = value_transfer_initial;
  P2p p2p = {.incoming = &probe};
  begin(&p2p, L, name, false);
  bool is_read = run_step(&p2p, prepare_receive);
  bool is_void = is_read && probe.partner == PUBLIC_PROC_NULL;
  bool has_found = is_void || (is_read && look_for(&p2p, &probe, waits));
  if (has_found) value_transfer_push_origin(L, is_void ? NULL : transfer_peek(&probe.core));
  transfer_release(&probe.core);
  return end(&p2p, has_found ? 2 : 1);
}

static int probe(lua_State *L) {
  return probe_with(L, "probe", true);
}

static int probe_once(lua_State *L) {
  return probe_with(L, "iprobe", false);
}

const luaL_Reg p2p_methods[] = {{"send", send_value},     {"ssend", send_synchronously},
                                {"recv", receive_value},  {"sendrecv", send_and_receive},
                                {"isend", start_send},    {"issend", start_synchronous_send},
                                {"irecv", start_receive}, {"probe", probe},
                                {"iprobe", probe_once},   {NULL, NULL}};
