#include "binding/coll/nonblocking.h"

#include "binding/call/handle.h"
#include "binding/call/request.h"
#include "binding/call/site.h"
#include "core/coll/run.h"
#include "core/support/fatal.h"

/* The state of the method follows it in the same userdata. */
typedef struct {
  Request request;
  Site site;
  bool is_seen;     /* a wait or a test has found it done */
  bool is_disowned; /* by the failure of its scope */
} CollectiveRequest;

/* The first error of a request that is gone. */
static Buffer unseen_error;

static CollectiveRequest *request_of(Collective *core) {
  return (CollectiveRequest *)(void *)core - 1;
}

static LuaCollective *state_of(Request *request) {
  return (LuaCollective *)(void *)(CONTAINER_OF(request, CollectiveRequest, request) + 1);
}

static void load_slots(LuaCollective *collective) {
  lua_State *L = collective->L = request_push_held(&request_of(&collective->core)->request);
  collective->base = lua_gettop(L);
  for (int slot = 1; slot <= SLOT_COUNT; slot++) lua_getiuservalue(L, collective->base, slot);
  call_enter_background();
}

/* The request lies just below the slots. */
static void store_slots(const LuaCollective *collective, int first) {
  for (int slot = SLOT_COUNT; slot >= first; slot--)
    lua_setiuservalue(collective->L, collective->base, slot);
}

static void unload_slots(const LuaCollective *collective) {
  call_leave_background();
  store_slots(collective, SLOT_OUT);
  lua_settop(collective->L, collective->base - 1);
}

static bool advance(Collective *core) {
  load_slots(collective_of(core));
  bool is_done = collective_advance(core);
  unload_slots(collective_of(core));
  return is_done;
}

static Description describe(Collective *core) {
  const Site *site = &request_of(core)->site;
  load_slots(collective_of(core));
  Description call =
      collective_describe(collective_of(core), (Description){site->name, site->place, ""});
  unload_slots(collective_of(core));
  return call;
}

static int push_results(lua_State *L, Request *request) {
  const LuaCollective *collective = state_of(request);
  const Collective *core = &collective->core;
  CollectiveRequest *own = CONTAINER_OF(request, CollectiveRequest, request);
  own->is_seen = true;
  if (core->error.size) {
    lua_pushlstring(L, (const char *)core->error.data, core->error.size);
    request->has_whole_error = true;
    request->blames_another = run_failed_elsewhere(core, request->rank);
    return lua_error(L);
  }
  if (own->is_disowned) luaL_error(L, "it was given up, since a rank failed inside comm:try");
  if (collective->result_count > 0) lua_getiuservalue(L, SLOT_SELF, SLOT_RESULT);
  if (collective->result_count > 1) lua_getiuservalue(L, SLOT_SELF, SLOT_EXTRA);
  return collective->result_count;
}

static void note_if_unseen(Request *request) {
  const CollectiveRequest *own = CONTAINER_OF(request, CollectiveRequest, request);
  const Collective *core = &state_of(request)->core;
  bool is_news = !own->is_seen && !own->is_disowned && core->agreed.absent < REASON_SCOPE_FAILED;
  if (is_news && core->error.size && !unseen_error.size)
    fatal_check_memory(buffer_format(&unseen_error,
                                     "a collective that nobody waited for has failed: %.*s",
                                     (int)core->error.size, (const char *)core->error.data));
}

static void release(Request *request) {
  Collective *core = &state_of(request)->core;
  run_wait(core);
  note_if_unseen(request);
  run_free(core);
}

static bool has_error(Request *request) {
  return state_of(request)->core.error.size > 0;
}

static const RequestKind kind = {push_results, release, .user_values = SLOT_COUNT,
                                 .has_fatal_error = has_error};

int nonblocking_call(lua_State *L, const CollectiveMethod *method) {
  const char *name = method->nonblocking_name;
  call_set_caller(name, handle_check_collective(L, SLOT_SELF, name)->rank);
  luaL_checkstack(L, SLOT_ROOM, NULL);
  Request *request = request_new(L, sizeof(CollectiveRequest) + method->size, &kind, name);
  /* Again, since a finalizer may have freed it meanwhile. */
  Comm *comm = handle_check_collective(L, SLOT_SELF, name);
  lua_insert(L, 1);
  LuaCollective *collective = state_of(request);
  site_find(L, name, &request_of(&collective->core)->site);
  Call call;
  call_begin(&call, L, name);
  comm_borrow(comm);
  collective->is_nonblocking = true;
  collective_init(collective, method, L, 1, comm, describe);
  store_slots(collective, SLOT_SELF);
  request_start(L, 1, comm, &collective->core.pending.operation);
  if (!run_start(&collective->core, advance)) collective_free_buffers(collective);
  comm_give_back(comm);
  return call_end(&call, 1);
}

static void disown_if_inside(Request *request, void *scope) {
  if (request->kind == &kind && scope_covers(scope, request->comm) &&
      state_of(request)->core.pending.date > scope_number(scope))
    CONTAINER_OF(request, CollectiveRequest, request)->is_disowned = true;
}

void nonblocking_fail_inside(const Scope *scope) {
  request_each(disown_if_inside, (void *)scope);
}

static void visit_unseen(Request *request, void *unused) {
  (void)unused;
  if (request->kind == &kind) note_if_unseen(request);
}

void nonblocking_check_unseen(void) {
  request_each(visit_unseen, NULL);
  if (unseen_error.size) fatal_report((const char *)unseen_error.data);
}
