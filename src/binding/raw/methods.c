#include "binding/raw/methods.h"

#include <string.h>

#include "binding/raw/collectives.h"
#include "binding/raw/messages.h"
#include "core/support/budget.h"

static int run_in_wait_loop(RawCall *call, const RawMethod *method) {
  RawOperation operation;
  call->request = &operation.request;
  raw_start(call, &operation, method->kind, method->issue(call));
  Absence absence;
  if (!raw_operation_wait(&operation, &absence))
    call_note_absence(&call->call, call->comm, &absence);
  raw_end(call, operation.code);
  return raw_operation_push(call->L, &operation);
}

static bool is_in_scope(const Comm *comm) {
  return scope_around(comm) || scope_abandoning(comm);
}

/* A collective must block inside MPI to match a C program's. In comm:try, which all its ranks are
 * in, it does not: nothing could get a rank out again. */
static int run_blocking(lua_State *L) {
  const RawMethod *method = lua_touserdata(L, lua_upvalueindex(1));
  RawCall call = raw_begin(L, method->name);
  if (method->kind != RAW_COLLECTIVE || (scope_innermost && is_in_scope(call.comm)))
    return run_in_wait_loop(&call, method);
  raw_end(&call, method->issue(&call));
  return 0;
}

static void check_budget(const RawCall *call, RawKind kind) {
  size_t weight = raw_operation_weight(call->comm, kind);
  if (budget_has_room(BUDGET_OPEN_ENDED, weight)) return;
  request_sweep(call->L);
  raw_check_again(call);
  if (!budget_has_room(BUDGET_OPEN_ENDED, weight))
    call_fail(call->L, "too many requests are pending: MPI can hold %d. Wait for some first",
              BUDGET_TOTAL);
}

static int run_nonblocking(lua_State *L) {
  const RawMethod *method = lua_touserdata(L, lua_upvalueindex(1));
  RawCall call = raw_begin(L, method->nonblocking_name);
  check_budget(&call, method->kind);
  Request *request = request_new(L, sizeof(RawRequest), &raw_request_kind, call.name);
  raw_check_again(&call);
  int index = lua_gettop(L);
  RawOperation *operation = &CONTAINER_OF(request, RawRequest, request)->operation;
  call.request = &operation->request;
  int code = method->issue(&call);
  raw_start(&call, operation, method->kind, code);
  for (int i = 0; i < REQUEST_RESULTS && call.kept[i]; i++) {
    lua_pushvalue(L, call.kept[i]);
    lua_setiuservalue(L, index, i + 1);
  }
  request_start(L, index, call.comm, &operation->operation);
  raw_end(&call, code);
  lua_settop(L, index);
  return 1;
}

static void add_method(lua_State *L, const char *name, const RawMethod *method, lua_CFunction run) {
  lua_pushlightuserdata(L, (void *)method);
  lua_pushcclosure(L, run, 1);
  lua_setfield(L, -2, name + strlen("raw:"));
}

static void add_methods(lua_State *L, const RawMethod *method) {
  for (; method->name; method++) {
    add_method(L, method->name, method, run_blocking);
    add_method(L, method->nonblocking_name, method, run_nonblocking);
  }
}

static void push_metatable(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &raw_tag) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_createtable(L, 0, 2);
  lua_newtable(L);
  luaL_setfuncs(L, raw_other_methods, 0);
  add_methods(L, raw_collectives);
  add_methods(L, raw_transfers);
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
