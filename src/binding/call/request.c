#include "binding/call/request.h"

#include <string.h>

#include "core/comm/shutdown.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/progress.h"
#include "workflow/task_watch.h"

enum { FEWEST_BEFORE_SWEEP = 8, BYTES_BETWEEN_SWEEPS = 8 << 20 };

/* The requests of one Lua state that have been started and not settled. */
typedef struct Requests {
  Link link;
  lua_State *main_thread;
  Link held;
  size_t held_count;
  size_t sweep_at;
  Link let_go;
  size_t weight; /* of those */
  size_t collect_at;
  bool is_closed;
} Requests;

static const char request_tag;
static const char requests_key;
static Link all_states = {&all_states, &all_states};

static Request *request_at(Link *link) {
  return CONTAINER_OF(link, Request, link);
}

Request *request_test(lua_State *L, int index) {
  Request *request = lua_touserdata(L, index);
  bool matches = request && lua_rawlen(L, index) >= sizeof *request && request->tag == &request_tag;
  return matches ? request : NULL;
}

static Requests *requests_of(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &requests_key);
  Requests *all = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return all;
}

static void drop_reference(lua_State *L, Request *request) {
  if (request->reference == LUA_NOREF) return;
  luaL_unref(L, LUA_REGISTRYINDEX, request->reference);
  request->reference = LUA_NOREF;
  request->all->held_count -= request->state == REQUEST_PENDING;
}

/* To the collector a request is a few bytes, whatever it has received. */
static void collect_if_heavy(lua_State *L, Requests *all) {
  if (all->weight < BYTES_BETWEEN_SWEEPS || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  if (all->weight < all->collect_at + 1024 * (size_t)lua_gc(L, LUA_GCCOUNT)) return;
  call_enter_background();
  for (int cycle = 0; cycle < 2; cycle++) lua_gc(L, LUA_GCCOLLECT);
  call_leave_background();
  all->collect_at = 2 * all->weight;
}

static void sweep(lua_State *L, Requests *all) {
  for (Link *link = all->held.next, *next = NULL; link != &all->held; link = next) {
    next = link->next;
    Request *request = request_at(link);
    if (!request_is_done(request)) continue;
    request->weight = request->kind->shed ? request->kind->shed(request) : 0;
    all->weight += request->weight;
    drop_reference(L, request);
    list_remove(link);
    list_append(&all->let_go, link);
  }
  all->sweep_at = 2 * all->held_count + FEWEST_BEFORE_SWEEP;
  if (all->collect_at > 2 * all->weight) all->collect_at = 2 * all->weight;
  collect_if_heavy(L, all);
}

void request_sweep(lua_State *L) {
  progress_drain();
  sweep(L, requests_of(L));
}

/* Receives also finish during one long wait, in which no request is made. */
static void sweep_as_bytes_come(void) {
  static uint64_t swept_at;
  if (counters.bytes_received - swept_at < BYTES_BETWEEN_SWEEPS) return;
  swept_at = counters.bytes_received;
  for (Link *link = all_states.next; link != &all_states; link = link->next) {
    Requests *all = CONTAINER_OF(link, Requests, link);
    if (all->held_count && lua_checkstack(all->main_thread, SLOT_ROOM))
      sweep(all->main_thread, all);
  }
}

Request *request_new(lua_State *L, size_t size, const RequestKind *kind, const char *name) {
  Requests *all = requests_of(L);
  if (all->is_closed) call_fail(L, "the Lua state is closing, and has ended its requests");
  if (all->held_count >= all->sweep_at) request_sweep(L);
  Request *request = memset(lua_newuserdatauv(L, size, kind->user_values), 0, size);
  *request = (Request){
      .tag = &request_tag, .kind = kind, .name = name, .all = all, .reference = LUA_NOREF};
  lua_rawgetp(L, LUA_REGISTRYINDEX, &request_tag);
  lua_setmetatable(L, -2);
  /* Takes its place in the registry now, while running out of memory does no harm. */
  lua_pushboolean(L, true);
  request->reference = luaL_ref(L, LUA_REGISTRYINDEX);
  return request;
}

void request_start(lua_State *L, int index, Comm *comm, Operation *operation) {
  Request *request = lua_touserdata(L, index);
  lua_pushvalue(L, index);
  lua_rawseti(L, LUA_REGISTRYINDEX, request->reference);
  list_append(&request->all->held, &request->link);
  request->all->held_count++;
  comm_retain(comm);
  request->comm = comm;
  request->rank = comm->rank;
  request->operation = operation;
  request->state = REQUEST_PENDING;
}

lua_State *request_push_held(const Request *request) {
  lua_State *L = request->all->main_thread;
  fatal_check_memory(lua_checkstack(L, 1 + SLOT_ROOM));
  lua_rawgeti(L, LUA_REGISTRYINDEX, request->reference);
  return L;
}

void request_each(void (*visit)(Request *request, void *context), void *context) {
  for (Link *state = all_states.next; state != &all_states; state = state->next) {
    Requests *all = CONTAINER_OF(state, Requests, link);
    for (Link *link = all->held.next; link != &all->held; link = link->next)
      visit(request_at(link), context);
    for (Link *link = all->let_go.next; link != &all->let_go; link = link->next)
      visit(request_at(link), context);
  }
}

static void conclude(lua_State *L, Request *request, RequestState state) {
  list_remove(&request->link);
  request->kind->release(request);
  request->all->weight -= request->weight;
  drop_reference(L, request);
  comm_release(request->comm);
  request->comm = NULL;
  request->state = state;
}

static void keep_results(lua_State *L, void *context) {
  Request *request = context;
  int count = request->kind->push_results(L, request);
  lua_settop(L, lua_gettop(L) + REQUEST_RESULTS - count);
  for (int i = REQUEST_RESULTS; i > 0; i--) lua_setiuservalue(L, SLOT_SELF, i);
  request->result_count = count;
}

void request_settle(lua_State *L, int index) {
  Request *request = lua_touserdata(L, index);
  if (request->state != REQUEST_PENDING) return;
  int base = lua_gettop(L);
  lua_pushvalue(L, index);
  call_make_slots(L, base);
  Span cause;
  bool succeeded = call_protect(L, base, keep_results, request, &cause);
  if (!succeeded) lua_setiuservalue(L, base + SLOT_SELF, 1);
  conclude(L, request, succeeded ? REQUEST_FINISHED : REQUEST_FAILED);
  for (int i = REQUEST_RESULTS + 1; i <= request->kind->user_values; i++) {
    lua_pushnil(L);
    lua_setiuservalue(L, base + SLOT_SELF, i);
  }
  lua_settop(L, base);
}

bool request_cancel(lua_State *L, Request *request) {
  if (request->state != REQUEST_PENDING || !request->kind->cancel) return false;
  if (!request->kind->cancel(request)) return false;
  conclude(L, request, REQUEST_CANCELLED);
  return request->is_reported = true;
}

int request_report(lua_State *L, int index) {
  index = lua_absindex(L, index);
  Request *request = lua_touserdata(L, index);
  request->is_reported = true;
  if (request->state == REQUEST_FINISHED) {
    for (int i = 1; i <= request->result_count; i++) lua_getiuservalue(L, index, i);
    return request->result_count;
  }
  if (request->state == REQUEST_FAILED)
    lua_getiuservalue(L, index, 1);
  else
    lua_pushliteral(L, "the request was cancelled");
  Span error;
  error.data = (void *)luaL_tolstring(L, -1, &error.size);
  if (request->blames_another) call_blame_another(error.data, error.size);
  if (request->has_whole_error) return call_raise(L);
  return call_raise_cause(L, request->name, request->rank, error);
}

/* The finalizer of an object that died with it may yet wait for it. So one that was let go asks to
 * be finalized once more, a cycle later. One that is held gets here only in a closing state. */
static int collect(lua_State *L) {
  Request *request = request_test(L, SLOT_SELF);
  if (!request || task_watch_is_isolated()) return 0;
  if (request->state == REQUEST_NEW) drop_reference(L, request);
  if (request->state != REQUEST_PENDING || request->reference != LUA_NOREF) return 0;
  if (request->was_finalized) {
    conclude(L, request, REQUEST_CANCELLED);
  } else if (lua_getmetatable(L, SLOT_SELF)) {
    request->was_finalized = true;
    lua_setmetatable(L, SLOT_SELF);
  }
  return 0;
}

/* A closing state does not finalize what its finalizers make, and the core must forget that too. */
static int close_all(lua_State *L) {
  Requests *all = lua_touserdata(L, 1);
  all->is_closed = true;
  if (task_watch_is_isolated()) return 0;
  if (all_states.next == all_states.previous) shutdown_finish_collectives();
  while (!list_is_empty(&all->held)) conclude(L, request_at(all->held.next), REQUEST_CANCELLED);
  while (!list_is_empty(&all->let_go)) conclude(L, request_at(all->let_go.next), REQUEST_CANCELLED);
  list_remove(&all->link);
  return 0;
}

static void register_metatable(lua_State *L, const luaL_Reg *methods) {
  lua_createtable(L, 0, 3);
  lua_newtable(L);
  luaL_setfuncs(L, methods, 0);
  lua_setfield(L, -2, "__index");
  lua_pushcfunction(L, collect);
  lua_setfield(L, -2, "__gc");
  lua_pushliteral(L, "mpilua.Request");
  lua_setfield(L, -2, "__name");
  lua_rawsetp(L, LUA_REGISTRYINDEX, &request_tag);
}

void request_open(lua_State *L, const luaL_Reg *methods) {
  static ProgressHandler handler = {.react = sweep_as_bytes_come};
  progress_add_handler(&handler);
  register_metatable(L, methods);
  Requests *all = lua_newuserdatauv(L, sizeof *all, 0);
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  *all = (Requests){.main_thread = lua_tothread(L, -1), .sweep_at = FEWEST_BEFORE_SWEEP};
  lua_pop(L, 1);
  list_clear(&all->held);
  list_clear(&all->let_go);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_all);
  lua_setfield(L, -2, "__gc");
  lua_pushvalue(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &requests_key);
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
  list_append(&all_states, &all->link);
}
