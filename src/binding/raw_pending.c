#include "binding/raw_pending.h"

#include "base/clock.h"
#include "core/comm/scope.h"
#include "core/support/counters.h"
#include "core/transport/wait.h"

/* How long an operation that cannot be cancelled may take to finish after its scope has failed. */
static const double GRACE_SECONDS = 2;

/* A receive counts against its scope while it is posted, and for it once it has matched. */
void raw_pending_start(RawPending *pending, const RawCall *call, RawKind kind, int code) {
  pending->comm = call->comm;
  pending->kind = kind;
  pending->partner = kind == RAW_COLLECTIVE ? ANY : call->partner;
  pending->type = call->type;
  pending->code = code;
  pending->is_done = code != MPI_SUCCESS;
  pending->doomed_since = 0;
  if (pending->is_done || pending->partner == PUBLIC_PROC_NULL) return;
  scope_note_raw(call->comm, kind != RAW_COLLECTIVE, kind == RAW_COLLECTIVE);
}

static bool was_cancelled(const RawPending *pending) {
  int cancelled = 0;
  MPI_Test_cancelled(&pending->status, &cancelled);
  return cancelled;
}

static bool poll(void *context) {
  RawPending *pending = context;
  if (pending->is_done) return true;
  int done = 0;
  pending->code = MPI_Test(&pending->request, &done, &pending->status);
  pending->is_done = done || pending->code != MPI_SUCCESS;
  if (pending->is_done && pending->kind == RAW_RECEIVE && pending->partner != PUBLIC_PROC_NULL)
    scope_note_raw(pending->comm, done && was_cancelled(pending) ? -1 : -2, 0);
  return pending->is_done;
}

static bool cancel(RawPending *pending) {
  if (pending->kind != RAW_RECEIVE || poll(pending)) return false;
  MPI_Cancel(&pending->request);
  wait_until(&(Wait){.done = poll, .context = pending});
  return was_cancelled(pending);
}

static bool is_hopeless(RawPending *pending, Absence *absence) {
  counters.awaited =
      pending->partner >= 0 ? comm_world_rank(pending->comm, pending->partner) : AWAITED_UNKNOWN;
  if (!scope_is_doomed(pending->comm, absence)) return false;
  if (pending->kind == RAW_RECEIVE) return true;
  if (pending->doomed_since == 0) pending->doomed_since = clock_seconds();
  if (clock_seconds() - pending->doomed_since > GRACE_SECONDS) scope_fail_for_raw();
  return false;
}

typedef struct {
  RawPending *pending;
  Absence *absence;
} RawWait;

static bool wait_is_over(void *context) {
  return poll(((RawWait *)context)->pending);
}

static bool wait_is_hopeless(void *context) {
  RawWait *wait = context;
  return is_hopeless(wait->pending, wait->absence);
}

bool raw_pending_wait(RawPending *pending, Absence *absence) {
  RawWait wait = {pending, absence};
  return wait_until(
             &(Wait){.done = wait_is_over, .hopeless = wait_is_hopeless, .context = &wait}) ||
         !cancel(pending);
}

void raw_push_origin(lua_State *L, const MPI_Status *status) {
  lua_pushinteger(L, status ? status->MPI_SOURCE : PUBLIC_PROC_NULL);
  lua_pushinteger(L, status ? status->MPI_TAG : PUBLIC_ANY_TAG);
}

int raw_pending_push(lua_State *L, const RawPending *pending) {
  if (pending->kind != RAW_RECEIVE) return 0;
  const MPI_Status *status = pending->partner == PUBLIC_PROC_NULL ? NULL : &pending->status;
  int count = 0;
  if (status) MPI_Get_count(status, pending->type, &count);
  if (count == MPI_UNDEFINED)
    entry_fail(L, "the message is no whole number of the buffer's elements");
  lua_pushinteger(L, count);
  raw_push_origin(L, status);
  return 3;
}

static RawPending *pending_of(Request *request) {
  return &CONTAINER_OF(request, RawRequest, request)->pending;
}

static bool request_is_over(Request *request) {
  return poll(pending_of(request));
}

static bool request_is_hopeless(Request *request, Absence *absence) {
  return is_hopeless(pending_of(request), absence);
}

static int push_results(lua_State *L, Request *request) {
  raw_check(L, pending_of(request)->code);
  return raw_pending_push(L, pending_of(request));
}

static bool request_cancel(Request *request) {
  return cancel(pending_of(request));
}

static bool partners_have_ended(void *context) {
  RawPending *pending = context;
  Absence absence;
  return presence_is_gone(pending->comm, pending->partner, &absence) &&
         (absence.reason == REASON_ENDED || absence.reason == REASON_SELF);
}

/* Lua is about to free memory that MPI cannot be made to let go of, since cancelling a send does
 * not work. So this is the one finalizer that waits: until it is sent, or nobody will want it. */
static void release(Request *request) {
  RawPending *pending = pending_of(request);
  if (!pending->comm || !pending->comm->family || cancel(pending) || poll(pending)) return;
  presence_set_leaving(true);
  bool is_done =
      wait_until(&(Wait){.done = poll, .hopeless = partners_have_ended, .context = pending});
  presence_set_leaving(false);
  if (!is_done && pending->kind == RAW_SEND) MPI_Request_free(&pending->request);
}

const RequestKind raw_request_kind = {
    request_is_over, request_is_hopeless, push_results, request_cancel, release, NULL, true};
