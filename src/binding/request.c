#include "binding/request.h"

#include <string.h>

#include "core/comm/scope.h"
#include "core/progress.h"
#include "core/transport/wait.h"

enum { FEWEST_BEFORE_SWEEP = 8 };

typedef struct {
  size_t count;
  size_t sweep_at;
  bool is_closed;
} Holder;

static const char request_tag;
static const char holder_key;

Request *request_test(lua_State *L, int index) {
  Request *request = lua_touserdata(L, index);
  bool matches = request && lua_rawlen(L, index) >= sizeof *request && request->tag == &request_tag;
  return matches ? request : NULL;
}

bool request_is_done(Request *request) {
  return request->state != REQUEST_PENDING || request->kind->is_done(request);
}

/* Pushes the set of the requests that may be pending. */
static Holder *push_held(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &holder_key);
  Holder *holder = lua_touserdata(L, -1);
  lua_getiuservalue(L, -1, 1);
  lua_remove(L, -2);
  return holder;
}

/* Lets go of those that finished with nobody waiting, whenever their number has doubled. */
static void sweep(lua_State *L, Holder *holder) {
  progress_drain();
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    Request *request = lua_touserdata(L, -2);
    if (!request_is_done(request)) continue;
    if (request->kind->shed) request->kind->shed(request);
    lua_pushvalue(L, -2);
    lua_pushnil(L);
    lua_rawset(L, -5);
    holder->count--;
  }
  holder->sweep_at = 2 * holder->count + FEWEST_BEFORE_SWEEP;
}

static void hold(lua_State *L) {
  Holder *holder = push_held(L);
  if (holder->is_closed) entry_fail(L, "the Lua state is closing, and has ended its requests");
  if (holder->count >= holder->sweep_at) sweep(L, holder);
  lua_pushvalue(L, -2);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  holder->count++;
  lua_pop(L, 1);
}

static bool is_held(lua_State *L, int index) {
  push_held(L);
  lua_pushvalue(L, index);
  bool found = lua_rawget(L, -2) != LUA_TNIL;
  lua_pop(L, 2);
  return found;
}

static void let_go(lua_State *L, int index) {
  Holder *holder = push_held(L);
  lua_pushvalue(L, index);
  if (lua_rawget(L, -2) != LUA_TNIL) {
    lua_pushvalue(L, index);
    lua_pushnil(L);
    lua_rawset(L, -4);
    holder->count--;
  }
  lua_pop(L, 2);
}

static void conclude(lua_State *L, int index, RequestState state) {
  Request *request = lua_touserdata(L, index);
  request->kind->release(request);
  comm_release(request->comm);
  request->comm = NULL;
  request->state = state;
  let_go(L, index);
}

void request_abandon(lua_State *L, int index) {
  conclude(L, lua_absindex(L, index), REQUEST_CANCELLED);
}

void request_start(Request *request, Comm *comm) {
  comm_retain(comm);
  request->comm = comm;
  request->rank = comm->rank;
  request->state = REQUEST_PENDING;
}

static void keep_results(lua_State *L, void *context) {
  Request *request = context;
  int count = request->kind->push_results(L, request);
  lua_settop(L, lua_gettop(L) + REQUEST_VALUES - count);
  for (int i = REQUEST_VALUES; i > 0; i--) lua_setiuservalue(L, SLOT_SELF, i);
  request->result_count = count;
}

void request_settle(lua_State *L, int index) {
  Request *request = lua_touserdata(L, index);
  if (request->state != REQUEST_PENDING) return;
  int base = lua_gettop(L);
  lua_pushvalue(L, index);
  entry_make_slots(L, base);
  Span cause;
  bool succeeded = entry_protect(L, base, keep_results, request, &cause);
  if (!succeeded) lua_setiuservalue(L, base + SLOT_SELF, 1);
  conclude(L, base + SLOT_SELF, succeeded ? REQUEST_FINISHED : REQUEST_FAILED);
  lua_settop(L, base);
}

int request_report(lua_State *L, int index) {
  index = lua_absindex(L, index);
  Request *request = lua_touserdata(L, index);
  request->is_reported = true;
  if (request->state == REQUEST_FINISHED) {
    for (int i = 1; i <= request->result_count; i++) lua_getiuservalue(L, index, i);
    return request->result_count;
  }
  if (request->state == REQUEST_CANCELLED)
    lua_pushliteral(L, "the request was cancelled");
  else
    lua_getiuservalue(L, index, 1);
  Span cause;
  cause.data = (void *)luaL_tolstring(L, -1, &cause.size);
  return entry_raise_cause(L, request->name, request->rank, cause);
}

typedef struct {
  Request *request;
  Absence *absence;
} RequestWait;

static bool wait_is_over(void *context) {
  return request_is_done(((RequestWait *)context)->request);
}

static bool wait_is_hopeless(void *context) {
  RequestWait *wait = context;
  return wait->request->kind->is_hopeless(wait->request, wait->absence);
}

bool request_wait(Request *request, Absence *absence) {
  RequestWait wait = {request, absence};
  return wait_until(&(Wait){.done = wait_is_over, .hopeless = wait_is_hopeless, .context = &wait});
}

static Request *check_self(lua_State *L, const char *name) {
  Request *request = request_test(L, SLOT_SELF);
  if (!request) entry_refuse(L, name, "it needs a request; write a colon before it, not a dot");
  entry_check(L, name);
  lua_settop(L, SLOT_SELF);
  luaL_checkstack(L, 3 * SLOT_COUNT, NULL);
  return request;
}

static int method_wait(lua_State *L) {
  Request *request = check_self(L, "wait");
  Absence absence;
  entry_begin(L, "wait");
  bool is_done = request_wait(request, &absence);
  if (is_done) request_settle(L, SLOT_SELF);
  entry_end();
  if (!is_done) return entry_raise_absence(L, "wait", request->comm, &absence);
  return request_report(L, SLOT_SELF);
}

static int method_test(lua_State *L) {
  Request *request = check_self(L, "test");
  entry_begin(L, "test");
  if (!request_is_done(request)) progress_drain();
  bool is_done = request_is_done(request);
  if (is_done) request_settle(L, SLOT_SELF);
  entry_end();
  Absence absence;
  if (!is_done && scope_is_doomed(request->comm, &absence))
    return entry_raise_absence(L, "test", request->comm, &absence);
  lua_pushboolean(L, is_done);
  return 1 + (is_done ? request_report(L, SLOT_SELF) : 0);
}

static int method_cancel(lua_State *L) {
  Request *request = check_self(L, "cancel");
  bool cancels = request->state == REQUEST_PENDING && request->kind->cancel(request);
  if (cancels) conclude(L, SLOT_SELF, REQUEST_CANCELLED);
  request->is_reported |= cancels;
  lua_pushboolean(L, cancels);
  return 1;
}

/* One that is held gets here only in a closing state, where other finalizers may yet wait for it.
 */
static int collect(lua_State *L) {
  Request *request = request_test(L, SLOT_SELF);
  if (request && request->state == REQUEST_PENDING && !is_held(L, SLOT_SELF))
    request_abandon(L, SLOT_SELF);
  return 0;
}

/* A closing state does not finalize what its finalizers make, and the core must forget that too. */
static int close_holder(lua_State *L) {
  push_held(L)->is_closed = true;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1))
    if (request_test(L, -2)->state == REQUEST_PENDING) request_abandon(L, -2);
  return 0;
}

void request_open(lua_State *L) {
  *(Holder *)lua_newuserdatauv(L, sizeof(Holder), 1) = (Holder){.sweep_at = FEWEST_BEFORE_SWEEP};
  lua_newtable(L);
  lua_setiuservalue(L, -2, 1);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_holder);
  lua_setfield(L, -2, "__gc");
  lua_pushvalue(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &holder_key);
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
}

static void push_metatable(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"wait", method_wait}, {"test", method_test}, {"cancel", method_cancel}, {NULL, NULL}};
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &request_tag) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_createtable(L, 0, 3);
  luaL_newlib(L, methods);
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, collect);
  lua_setfield(L, -2, "__gc");
  lua_pushliteral(L, "mpilua.Request");
  lua_setfield(L, -2, "__name");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &request_tag);
}

Request *request_new(lua_State *L, size_t size, const RequestKind *kind, const char *name) {
  Request *request = memset(lua_newuserdatauv(L, size, REQUEST_VALUES), 0, size);
  *request = (Request){.tag = &request_tag, .kind = kind, .name = name, .state = REQUEST_CANCELLED};
  push_metatable(L);
  lua_setmetatable(L, -2);
  hold(L);
  return request;
}
