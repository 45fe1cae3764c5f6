/* comm:try. It is in C so that nothing can jump or yield out of a scope. */
#include "core/coll/try.h"

#include "binding/call/handle.h"
#include "binding/coll/blocking.h"
#include "binding/coll/methods.h"
#include "binding/coll/nonblocking.h"
#include "core/coll/bcast.h"
#include "operator/operator.h"

enum { FUNCTION = 2 };

typedef struct {
  Try core;
  const Comm *covered;
  bool has_raised;
  Buffer error; /* of the last of its collectives */
} LuaTry;

typedef struct {
  LuaCollective base;
  LuaTry *try;
  Bcast bcast;
} TryState;

static LuaTry *try_of(LuaCollective *collective) {
  return ((TryState *)collective)->try;
}

static bool check_function(LuaCollective *collective) {
  Operator unused;
  lua_State *L = collective->L;
  if (collective->base < FUNCTION || !operator_identify(L, FUNCTION, &unused))
    collective_fail(&collective->core, "it needs a function to call, not %s",
                    collective->base < FUNCTION ? "no value" : luaL_typename(L, FUNCTION));
  return true;
}

static bool run_enter(LuaCollective *collective) {
  return try_enter(&collective->core, &try_of(collective)->core, try_of(collective)->covered);
}

static bool run_leave(LuaCollective *collective) {
  return try_leave(&collective->core, &try_of(collective)->core, try_of(collective)->has_raised);
}

static void offer_value(lua_State *L, void *context) {
  LuaCollective *collective = context;
  collective_set_root(collective, try_of(collective)->core.failed_rank);
  collective_expect_value(L, collective, SLOT_OUT);
  collective->core.ballot.flags |= BALLOT_NEEDS_VERDICT;
  if (!collective_is_root(collective)) return;
  collective_encode(L, collective, SLOT_FIRST);
  lua_copy(L, SLOT_FIRST, SLOT_RESULT);
}

static void offer_text(lua_State *L, void *context) {
  LuaCollective *collective = context;
  if (collective->core.comm->rank == try_of(collective)->core.failed_rank) {
    luaL_tolstring(L, SLOT_FIRST, NULL);
    lua_replace(L, SLOT_FIRST);
  }
  offer_value(L, context);
}

static void offer_deadlock(lua_State *L, void *context) {
  const Buffer *report = &try_of(context)->core.scope.deadlock;
  lua_pushlstring(L, (const char *)report->data, report->size);
  lua_replace(L, SLOT_FIRST);
  offer_value(L, context);
}

static bool run_share(LuaCollective *collective) {
  return bcast_run(&collective->core, &((TryState *)collective)->bcast, &collective->payload,
                   collective->root, &collective->sink);
}

/* Runs a collective on slots above `base`, and never raises. */
static bool meet(lua_State *L, LuaTry *try, Comm *comm, const CollectiveMethod *method, int base) {
  Call call;
  call_begin(&call, L, method->name);
  bool succeeded = blocking_run(&call, &(TryState){.try = try}.base, method, base, comm);
  buffer_free(&try->error);
  try->error = call.error;
  call.error = (Buffer){0};
  call_end(&call, 0);
  return succeeded;
}

/* Replaces the value at FUNCTION by the failed rank's, if that works on all ranks. */
static bool share_error(lua_State *L, LuaTry *try, ProtectedStep offer) {
  lua_settop(L, FUNCTION);
  lua_pushvalue(L, SLOT_SELF);
  lua_pushvalue(L, FUNCTION);
  CollectiveMethod method = {"try", .read = offer, .run = run_share};
  if (!meet(L, try, try->core.scope.meeting, &method, FUNCTION)) return false;
  lua_replace(L, FUNCTION);
  return true;
}

static int report_failure(lua_State *L, LuaTry *try) {
  Scope *scope = &try->core.scope;
  nonblocking_fail_inside(scope);
  bool is_shared = share_error(L, try, scope->deadlock.size ? offer_deadlock : offer_value) ||
                   share_error(L, try, offer_text);
  scope_close(scope);
  buffer_free(&try->error);
  lua_pushboolean(L, false);
  if (is_shared)
    lua_pushvalue(L, FUNCTION);
  else
    lua_pushliteral(L, "an error that can be neither sent nor shown");
  lua_pushinteger(L, try->core.failed_rank);
  return 3;
}

/* Leaves the results, or the error, from FUNCTION on. */
static bool call_function(lua_State *L) {
  if (lua_pcall(L, lua_gettop(L) - FUNCTION, LUA_MULTRET, 0) != LUA_OK) return false;
  if (lua_checkstack(L, SLOT_ROOM)) return true;
  lua_settop(L, SLOT_SELF);
  return false;
}

static bool meet_above(lua_State *L, LuaTry *try, Comm *comm, const CollectiveMethod *method) {
  int top = lua_gettop(L);
  bool succeeded = meet(L, try, comm, method, top);
  lua_settop(L, top);
  return succeeded;
}

static int run_scope(lua_State *L, Comm *comm, const Comm *covered) {
  static const CollectiveMethod enter = {"try", .read_plainly = check_function, .run = run_enter};
  static const CollectiveMethod leave = {"try", .run = run_leave};
  LuaTry try = {.covered = covered};
  Scope *scope = &try.core.scope;
  if (!meet_above(L, &try, comm, &enter)) return call_raise_text(L, &try.error);
  bool has_raised = !call_function(L);
  if (has_raised && call_is_anothers_error(L, -1)) scope->blame = BLAME_ANOTHER;
  if (scope->deadlock.size) scope->blame = BLAME_DEADLOCK;
  try.has_raised = has_raised || scope->deadlock.size;
  bool all_met = meet_above(L, &try, scope->meeting, &leave);
  if (all_met && try.core.failed_rank != NOBODY) return report_failure(L, &try);
  scope_close(scope);
  if (!all_met && !has_raised) return call_raise_text(L, &try.error);
  buffer_free(&try.error);
  if (!all_met) return lua_error(L);
  lua_pushboolean(L, true);
  lua_replace(L, SLOT_SELF);
  return lua_gettop(L);
}

static int try_function(lua_State *L) {
  luaL_checkstack(L, SLOT_ROOM, NULL);
  Comm *comm = handle_check_collective(L, SLOT_SELF, "try");
  return run_scope(L, comm, comm);
}

/* try_parent(private, f, ...): as a try on the communicator that `private` was made from, without
 * taking a place in the order of its collectives. So `f` may start one on only some ranks. */
static int try_parent(lua_State *L) {
  luaL_checkstack(L, SLOT_ROOM, NULL);
  Comm *comm = handle_check_collective(L, SLOT_SELF, "try");
  return run_scope(L, comm, comm->owner);
}

const luaL_Reg try_methods[] = {{"try", try_function}, {NULL, NULL}};
const luaL_Reg try_internals[] = {{"try_parent", try_parent}, {NULL, NULL}};
