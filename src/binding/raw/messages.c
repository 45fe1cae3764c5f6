#include "binding/raw/messages.h"

#include "binding/call/values.h"
#include "core/comm/await.h"
#include "core/comm/scope.h"
#include "core/support/counters.h"
#include "core/transport/progress.h"

typedef struct {
  Array *buffer;
  int partner;
  int tag;
} Address;

/* Reads the partner and the tag from `index` on, as MPI numbers them. */
static Address read_address(RawCall *call, int index, bool receiving) {
  int rank = call->partner = arguments_partner(call->L, index, call->comm, receiving);
  int tag = arguments_tag(call->L, index + 1, call->comm, receiving);
  if (rank == PUBLIC_PROC_NULL)
    rank = MPI_PROC_NULL;
  else if (rank == ANY)
    rank = MPI_ANY_SOURCE;
  return (Address){.partner = rank, .tag = tag == ANY ? MPI_ANY_TAG : tag};
}

static Address read_transfer(RawCall *call, int index, bool receiving) {
  Array *buffer = raw_buffer(call, index, "the buffer");
  Address address = read_address(call, index + 1, receiving);
  address.buffer = buffer;
  return address;
}

static int start_send(const RawCall *call, Address to) {
  counters.messages++;
  counters.bytes += to.buffer->bytes;
  return MPI_Isend(to.buffer->data, (int)to.buffer->count, call->type, to.partner, to.tag,
                   call->comm->user, call->request);
}

static int start_receive(const RawCall *call, Address from) {
  return MPI_Irecv(from.buffer->data, (int)from.buffer->count, call->type, from.partner, from.tag,
                   call->comm->user, call->request);
}

static int issue_send(RawCall *call) {
  Address to = read_transfer(call, SLOT_FIRST, false);
  raw_ready(call);
  return start_send(call, to);
}

static int issue_receive(RawCall *call) {
  Address from = read_transfer(call, SLOT_FIRST, true);
  raw_ready(call);
  return start_receive(call, from);
}

const RawMethod raw_transfers[] = {{"raw:send", "raw:isend", RAW_SEND, issue_send},
                                   {"raw:recv", "raw:irecv", RAW_RECEIVE, issue_receive},
                                   {0}};

/* raw:sendrecv(send, dest, tag, recv [, source [, recv_tag]]) -> count, source, tag */
static int send_and_receive(lua_State *L) {
  RawCall sending = raw_begin(L, "raw:sendrecv");
  RawCall receiving = sending;
  Address to = read_transfer(&sending, SLOT_FIRST, false);
  Address from = read_transfer(&receiving, SLOT_FIRST + 3, true);
  if (values_check_overlap(L, from.buffer, to.buffer))
    to.buffer = array_copy_as(L, to.buffer, to.buffer->layout.dtype);
  raw_check_again(&sending);
  RawOperation send;
  RawOperation receive;
  sending.request = &send.request;
  receiving.request = &receive.request;
  raw_ready(&sending);
  raw_start(&receiving, &receive, RAW_RECEIVE, start_receive(&receiving, from));
  raw_start(&sending, &send, RAW_SEND, start_send(&sending, to));
  Absence absence;
  raw_operation_wait(&send, &absence);
  if (!raw_operation_wait(&receive, &absence))
    call_note_absence(&sending.call, sending.comm, &absence);
  raw_end(&sending, send.code == MPI_SUCCESS ? receive.code : send.code);
  return raw_operation_push(L, &receive);
}

typedef struct {
  Operation operation;
  Comm *comm;
  Address from;
  MPI_Status status;
  int code;
} Probe;

static bool has_come(Operation *operation) {
  Probe *probe = CONTAINER_OF(operation, Probe, operation);
  int found = 0;
  probe->code =
      MPI_Iprobe(probe->from.partner, probe->from.tag, probe->comm->user, &found, &probe->status);
  return found || probe->code != MPI_SUCCESS;
}

static bool is_doomed(Operation *operation, Absence *absence) {
  return scope_is_doomed(CONTAINER_OF(operation, Probe, operation)->comm, absence);
}

static int push_finding(lua_State *L, const MPI_Status *status) {
  MPI_Count bytes = 0;
  if (status) MPI_Get_elements_x(status, MPI_BYTE, &bytes);
  raw_push_origin(L, status);
  lua_pushinteger(L, (lua_Integer)bytes);
  return 3;
}

/* -> source, tag, bytes */
static int probe_with(lua_State *L, const char *name, bool waits) {
  static const OperationKind kind = {.is_done = has_come, .is_hopeless = is_doomed};
  RawCall call = raw_begin(L, name);
  Probe probe = {{.kind = &kind}, call.comm, .from = read_address(&call, SLOT_FIRST, true)};
  call_begin(&call.call, L, name);
  comm_borrow(call.comm);
  Absence absence;
  if (!waits) progress_poll();
  bool found = waits ? await_operation(&probe.operation, &absence) : has_come(&probe.operation);
  if (!found && waits) call_note_absence(&call.call, call.comm, &absence);
  if (!found && !waits) progress_idle(true);
  comm_give_back(call.comm);
  call_end(&call.call, 0);
  raw_check(L, probe.code);
  if (found) return push_finding(L, call.partner == PUBLIC_PROC_NULL ? NULL : &probe.status);
  lua_pushnil(L);
  return 1;
}

static int probe(lua_State *L) {
  return probe_with(L, "raw:probe", true);
}

static int probe_once(lua_State *L) {
  return probe_with(L, "raw:iprobe", false);
}

const luaL_Reg raw_other_methods[] = {
    {"sendrecv", send_and_receive}, {"probe", probe}, {"iprobe", probe_once}, {NULL, NULL}};
