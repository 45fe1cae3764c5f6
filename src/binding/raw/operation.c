#include "binding/raw/operation.h"

#include "binding/call/arguments.h"
#include "core/comm/await.h"
#include "core/comm/presence.h"
#include "core/support/budget.h"
#include "core/support/counters.h"
#include "core/transport/wait.h"

enum { MOST_PARTNERS_AT_ONCE = 64 };

/* How long an operation that cannot be cancelled may take to finish after its scope has failed. */
static const double GRACE_SECONDS = 2;

static RawOperation *raw_of(Operation *operation) {
  return CONTAINER_OF(operation, RawOperation, operation);
}

/* MPI makes requests of its own for the sends and receives of a collective. */
size_t raw_operation_weight(const Comm *comm, RawKind kind) {
  int partners = comm->size <= MOST_PARTNERS_AT_ONCE ? comm->size - 1 : MOST_PARTNERS_AT_ONCE;
  return kind == RAW_COLLECTIVE ? 1 + 2 * (size_t)partners : 1;
}

static bool was_cancelled(const RawOperation *raw) {
  int cancelled = 0;
  MPI_Test_cancelled(&raw->status, &cancelled);
  return cancelled;
}

static bool poll(void *context) {
  RawOperation *raw = context;
  if (raw->is_done) return true;
  int done = 0;
  raw->code = MPI_Test(&raw->request, &done, &raw->status);
  raw->is_done = done || raw->code != MPI_SUCCESS;
  if (!raw->is_done) return false;
  budget_used[BUDGET_OPEN_ENDED] -= raw_operation_weight(raw->comm, raw->kind);
  if (raw->kind == RAW_RECEIVE && raw->partner != PUBLIC_PROC_NULL)
    scope_note_raw(raw->comm, done && was_cancelled(raw) ? -1 : -2, 0);
  return true;
}

static bool is_done(Operation *operation) {
  return poll(raw_of(operation));
}

static bool is_hopeless(Operation *operation, Absence *absence) {
  RawOperation *raw = raw_of(operation);
  counters.awaited = raw->partner >= 0 ? comm_world_rank(raw->comm, raw->partner) : AWAITED_UNKNOWN;
  if (!scope_is_doomed(raw->comm, absence)) return false;
  if (raw->kind == RAW_RECEIVE) return true;
  if (raw->doomed_since == 0) raw->doomed_since = clock_seconds();
  if (clock_seconds() - raw->doomed_since > GRACE_SECONDS) scope_fail_for_raw();
  return false;
}

/* A receive counts against its scope while it is posted, and for it once it has matched. */
void raw_operation_start(RawOperation *raw, int code) {
  static const OperationKind kind = {.is_done = is_done, .is_hopeless = is_hopeless};
  raw->operation.kind = &kind;
  raw->code = code;
  raw->is_done = code != MPI_SUCCESS;
  raw->doomed_since = 0;
  if (raw->is_done) return;
  budget_used[BUDGET_OPEN_ENDED] += raw_operation_weight(raw->comm, raw->kind);
  if (raw->partner != PUBLIC_PROC_NULL)
    scope_note_raw(raw->comm, raw->kind != RAW_COLLECTIVE, raw->kind == RAW_COLLECTIVE);
}

static bool cancel(RawOperation *raw) {
  if (raw->kind != RAW_RECEIVE || poll(raw)) return false;
  MPI_Cancel(&raw->request);
  wait_until(&(Wait){.done = poll, .context = raw});
  return was_cancelled(raw);
}

bool raw_operation_wait(RawOperation *raw, Absence *absence) {
  return await_operation(&raw->operation, absence) || !cancel(raw);
}

void raw_check(lua_State *L, int code) {
  if (code == MPI_SUCCESS) return;
  int class = MPI_ERR_UNKNOWN;
  MPI_Error_class(code, &class);
  if (class == MPI_ERR_TRUNCATE) call_fail(L, "the message is longer than the buffer (truncated)");
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  call_fail(L, "MPI says: %s", text);
}

void raw_push_origin(lua_State *L, const MPI_Status *status) {
  lua_pushinteger(L, status ? status->MPI_SOURCE : PUBLIC_PROC_NULL);
  lua_pushinteger(L, status ? status->MPI_TAG : PUBLIC_ANY_TAG);
}

int raw_operation_push(lua_State *L, const RawOperation *raw) {
  if (raw->kind != RAW_RECEIVE) return 0;
  const MPI_Status *status = raw->partner == PUBLIC_PROC_NULL ? NULL : &raw->status;
  int count = 0;
  if (status) MPI_Get_count(status, raw->type, &count);
  if (count == MPI_UNDEFINED)
    call_fail(L, "the message is no whole number of the buffer's elements");
  lua_pushinteger(L, count);
  raw_push_origin(L, status);
  return 3;
}

static int push_results(lua_State *L, Request *request) {
  raw_check(L, raw_of(request->operation)->code);
  return raw_operation_push(L, raw_of(request->operation));
}

static bool cancel_request(Request *request) {
  return cancel(raw_of(request->operation));
}

static bool partners_have_ended(void *context) {
  RawOperation *raw = context;
  Absence absence;
  return presence_is_gone(raw->comm, raw->partner, &absence) &&
         (absence.reason == REASON_ENDED || absence.reason == REASON_SELF);
}

/* Lua is about to free memory that MPI cannot be made to let go of, since cancelling a send does
 * not work. So this waits: until it is sent, or nobody will want it. */
static void release(Request *request) {
  RawOperation *raw = raw_of(request->operation);
  if (!raw->comm->channel || cancel(raw) || poll(raw)) return;
  presence_set_leaving(true);
  bool is_over = wait_until(&(Wait){.done = poll, .hopeless = partners_have_ended, .context = raw});
  presence_set_leaving(false);
  if (!is_over && raw->kind == RAW_SEND) MPI_Request_free(&raw->request);
}

const RequestKind raw_request_kind = {push_results, release, cancel_request,
                                      .user_values = REQUEST_RESULTS, .needs_polling = true};
