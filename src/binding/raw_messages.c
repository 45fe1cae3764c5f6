/* Raw sends, receives and probes. They always wait in our loop, which matches any other form. */
#include "binding/payload.h"
#include "binding/raw_pending.h"
#include "core/comm/scope.h"
#include "core/progress.h"
#include "core/support/counters.h"
#include "core/transport/wait.h"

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

const RawOperation raw_transfers[] = {{"raw:send", "raw:isend", RAW_SEND, issue_send},
                                      {"raw:recv", "raw:irecv", RAW_RECEIVE, issue_receive},
                                      {0}};

/* raw:sendrecv(send, dest, tag, recv [, source [, recv_tag]]) -> count, source, tag */
int raw_sendrecv(lua_State *L) {
  RawCall sending = raw_begin(L, "raw:sendrecv");
  RawCall receiving = sending;
  Address to = read_transfer(&sending, SLOT_FIRST, false);
  Address from = read_transfer(&receiving, SLOT_FIRST + 3, true);
  if (payload_check_overlap(L, from.buffer, to.buffer))
    to.buffer = array_copy_as(L, to.buffer, to.buffer->layout.dtype);
  raw_check_again(&sending);
  RawPending send;
  RawPending receive;
  sending.request = &send.request;
  receiving.request = &receive.request;
  raw_ready(&sending);
  raw_pending_start(&receive, &receiving, RAW_RECEIVE, start_receive(&receiving, from));
  raw_pending_start(&send, &sending, RAW_SEND, start_send(&sending, to));
  Absence absence;
  raw_pending_wait(&send, &absence);
  bool is_done = raw_pending_wait(&receive, &absence);
  raw_end(&sending, send.code == MPI_SUCCESS ? receive.code : send.code);
  if (!is_done) return entry_raise_absence(L, sending.name, sending.comm, &absence);
  return raw_pending_push(L, &receive);
}

typedef struct {
  Comm *comm;
  Address from;
  MPI_Status status;
  int code;
  Absence absence;
} Probe;

static bool has_come(void *context) {
  Probe *probe = context;
  int found = 0;
  probe->code =
      MPI_Iprobe(probe->from.partner, probe->from.tag, probe->comm->user, &found, &probe->status);
  return found || probe->code != MPI_SUCCESS;
}

static bool is_doomed(void *context) {
  Probe *probe = context;
  return scope_is_doomed(probe->comm, &probe->absence);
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
  RawCall call = raw_begin(L, name);
  Probe probe = {.comm = call.comm, .from = read_address(&call, SLOT_FIRST, true)};
  entry_begin(L, name);
  if (!waits) progress_poll();
  bool found = waits
                   ? wait_until(&(Wait){.done = has_come, .hopeless = is_doomed, .context = &probe})
                   : has_come(&probe);
  entry_end();
  raw_check(L, probe.code);
  if (found) return push_finding(L, call.partner == PUBLIC_PROC_NULL ? NULL : &probe.status);
  if (waits) return entry_raise_absence(L, name, call.comm, &probe.absence);
  lua_pushnil(L);
  return 1;
}

int raw_probe(lua_State *L) {
  return probe_with(L, "raw:probe", true);
}

int raw_iprobe(lua_State *L) {
  return probe_with(L, "raw:iprobe", false);
}
