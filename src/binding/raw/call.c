#include "binding/raw/call.h"

#include <limits.h>

#include "core/support/counters.h"
#include "core/support/native.h"
#include "core/transport/progress.h"

enum { MOST_ARGUMENTS = 7 };

const char raw_tag;

RawCall raw_begin(lua_State *L, const char *name) {
  Raw *raw = lua_touserdata(L, SLOT_SELF);
  if (!raw || lua_rawlen(L, SLOT_SELF) != sizeof *raw || raw->tag != &raw_tag) {
    call_refuse(L, name, "it needs comm.raw; write a colon before it, not a dot");
    __builtin_unreachable();
  }
  Comm *comm = handle_use(L, raw->handle, name);
  Absence absence;
  if (scope_is_doomed(comm, &absence)) call_raise_absence(L, name, comm, &absence);
  call_set_caller(name, comm->rank);
  lua_settop(L, MOST_ARGUMENTS);
  return (RawCall){.L = L, .name = name, .comm = comm, .type = MPI_DATATYPE_NULL};
}

void raw_check_again(const RawCall *call) {
  const Raw *raw = lua_touserdata(call->L, SLOT_SELF);
  call_set_caller(call->name, handle_use(call->L, raw->handle, call->name)->rank);
}

void raw_keep(RawCall *call, int index) {
  int *free_place = call->kept;
  while (*free_place) free_place++;
  *free_place = index;
}

Array *raw_buffer(RawCall *call, int index, const char *what) {
  Array *array = arguments_array(call->L, index, what);
  if (array->count > INT_MAX)
    call_fail(call->L, "%s has %I elements, but MPI counts only up to INT_MAX, which is %d", what,
              (lua_Integer)array->count, INT_MAX);
  MPI_Datatype type = native_type(array->layout.dtype);
  if (call->type != MPI_DATATYPE_NULL && call->type != type)
    call_fail(call->L, "the two buffers differ in dtype");
  call->type = type;
  raw_keep(call, index);
  return array;
}

/* Blocking in MPI counts as waiting only while someone watches, since the clock is not free. */
void raw_ready(RawCall *call) {
  call_begin(&call->call, call->L, call->name);
  comm_retain(call->comm);
  if (call->request) return;
  progress_push();
  if (!observer_current) return;
  counters.awaited = AWAITED_UNKNOWN;
  counters.waiting_since = clock_seconds();
}

void raw_end(RawCall *call, int code) {
  if (observer_current && !call->request) {
    counters.wait_seconds += clock_seconds() - counters.waiting_since;
    counters.waiting_since = 0;
  }
  call_set_caller(call->name, call->comm->rank);
  comm_release(call->comm);
  call_end(&call->call, 0);
  raw_check(call->L, code);
}

void raw_start(const RawCall *call, RawOperation *operation, RawKind kind, int code) {
  operation->comm = call->comm;
  operation->kind = kind;
  operation->partner = kind == RAW_COLLECTIVE ? ANY : call->partner;
  operation->type = call->type;
  raw_operation_start(operation, code);
}
