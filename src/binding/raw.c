#include "binding/raw.h"

#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "binding/handle.h"
#include "binding/observer.h"
#include "binding/raw_pending.h"
#include "core/comm/scope.h"
#include "core/support/counters.h"
#include "core/support/native.h"

enum { MOST_ARGUMENTS = 7 };

typedef struct {
  const void *tag;
  Handle *handle;
} Raw;

static const char raw_tag;

RawCall raw_begin(lua_State *L, const char *name) {
  Raw *raw = lua_touserdata(L, SLOT_SELF);
  if (!raw || lua_rawlen(L, SLOT_SELF) != sizeof *raw || raw->tag != &raw_tag) {
    entry_refuse(L, name, "it needs comm.raw; write a colon before it, not a dot");
    __builtin_unreachable();
  }
  Comm *comm = handle_use(L, raw->handle, name);
  Absence absence;
  if (scope_is_doomed(comm, &absence)) entry_raise_absence(L, name, comm, &absence);
  entry_set_caller(name, comm->rank);
  lua_settop(L, MOST_ARGUMENTS);
  return (RawCall){.L = L, .name = name, .comm = comm, .type = MPI_DATATYPE_NULL};
}

void raw_check_again(const RawCall *call) {
  const Raw *raw = lua_touserdata(call->L, SLOT_SELF);
  entry_set_caller(call->name, handle_use(call->L, raw->handle, call->name)->rank);
}

void raw_keep(RawCall *call, int index) {
  int *free_place = call->kept;
  while (*free_place) free_place++;
  *free_place = index;
}

Array *raw_buffer(RawCall *call, int index, const char *what) {
  Array *array = arguments_array(call->L, index, what);
  if (array->count > INT_MAX)
    entry_fail(call->L, "%s has %I elements, but MPI counts only up to INT_MAX, which is %d", what,
               (lua_Integer)array->count, INT_MAX);
  MPI_Datatype type = native_type(array->layout.dtype);
  if (call->type != MPI_DATATYPE_NULL && call->type != type)
    entry_fail(call->L, "the two buffers differ in dtype");
  call->type = type;
  raw_keep(call, index);
  return array;
}

/* Blocking in MPI counts as waiting only while someone watches, since the clock is not free. */
void raw_ready(RawCall *call) {
  entry_begin(call->L, call->name);
  if (!observer_current || call->request) return;
  counters.awaited = AWAITED_UNKNOWN;
  counters.waiting_since = clock_seconds();
}

void raw_check(lua_State *L, int code) {
  if (code == MPI_SUCCESS) return;
  int class = MPI_ERR_UNKNOWN;
  MPI_Error_class(code, &class);
  if (class == MPI_ERR_TRUNCATE) entry_fail(L, "the message is longer than the buffer (truncated)");
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  entry_fail(L, "MPI says: %s", text);
}

void raw_end(const RawCall *call, int code) {
  if (observer_current && !call->request) {
    counters.wait_seconds += clock_seconds() - counters.waiting_since;
    counters.waiting_since = 0;
  }
  entry_end();
  raw_check(call->L, code);
}

static int run_in_wait_loop(RawCall *call, const RawOperation *operation) {
  RawPending pending;
  call->request = &pending.request;
  raw_pending_start(&pending, call, operation->kind, operation->issue(call));
  Absence absence;
  bool is_done = raw_pending_wait(&pending, &absence);
  raw_end(call, pending.code);
  if (!is_done) return entry_raise_absence(call->L, call->name, call->comm, &absence);
  return raw_pending_push(call->L, &pending);
}

/* A collective must block inside MPI to match a C program's. In comm:try, which all its ranks are
 * in, it does not: nothing could get a rank out again. */
static int run_blocking(lua_State *L) {
  const RawOperation *operation = lua_touserdata(L, lua_upvalueindex(1));
  RawCall call = raw_begin(L, operation->name);
  if (operation->kind != RAW_COLLECTIVE || scope_covers_any(call.comm))
    return run_in_wait_loop(&call, operation);
  raw_end(&call, operation->issue(&call));
  return 0;
}

static int run_nonblocking(lua_State *L) {
  const RawOperation *operation = lua_touserdata(L, lua_upvalueindex(1));
  RawCall call = raw_begin(L, operation->nonblocking_name);
  Request *request = request_new(L, sizeof(RawRequest), &raw_request_kind, call.name);
  raw_check_again(&call);
  int index = lua_gettop(L);
  RawPending *pending = &CONTAINER_OF(request, RawRequest, request)->pending;
  call.request = &pending->request;
  int code = operation->issue(&call);
  raw_pending_start(pending, &call, operation->kind, code);
  for (int i = 0; i < REQUEST_VALUES && call.kept[i]; i++) {
    lua_pushvalue(L, call.kept[i]);
    lua_setiuservalue(L, index, i + 1);
  }
  request_start(request, call.comm);
  raw_end(&call, code);
  lua_settop(L, index);
  return 1;
}

static void add_method(lua_State *L, const char *name, const RawOperation *operation,
                       lua_CFunction run) {
  lua_pushlightuserdata(L, (void *)operation);
  lua_pushcclosure(L, run, 1);
  lua_setfield(L, -2, name + strlen("raw:"));
}

static void add_operations(lua_State *L, const RawOperation *operation) {
  for (; operation->name; operation++) {
    add_method(L, operation->name, operation, run_blocking);
    add_method(L, operation->nonblocking_name, operation, run_nonblocking);
  }
}

static void push_metatable(lua_State *L) {
  static const luaL_Reg others[] = {
      {"sendrecv", raw_sendrecv}, {"probe", raw_probe}, {"iprobe", raw_iprobe}, {NULL, NULL}};
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &raw_tag) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_createtable(L, 0, 2);
  luaL_newlib(L, others);
  add_operations(L, raw_collectives);
  add_operations(L, raw_transfers);
  lua_setfield(L, -2, "__index");
  lua_pushliteral(L, "mpilua.Raw");
  lua_setfield(L, -2, "__name");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &raw_tag);
}

void raw_push(lua_State *L, int index) {
  index = lua_absindex(L, index);
  *(Raw *)lua_newuserdatauv(L, sizeof(Raw), 1) = (Raw){&raw_tag, lua_touserdata(L, index)};
  lua_pushvalue(L, index);
  lua_setiuservalue(L, -2, 1);
  push_metatable(L);
  lua_setmetatable(L, -2);
}
