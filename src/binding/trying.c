/* comm:try. It is in C so that nothing can jump or yield out of a scope. */
#include "binding/collective.h"
#include "binding/handle.h"
#include "binding/methods.h"
#include "core/broadcast.h"
#include "core/comm/scope.h"
#include "operator/operator.h"

enum { FUNCTION = 2, ROOM = 3 * SLOT_COUNT };

static bool enter(lua_State *L, Scope *scope) {
  Operator unused;
  int top = lua_gettop(L);
  bool is_callable = top >= FUNCTION && operator_identify(L, FUNCTION, &unused);
  const char *type = luaL_typename(L, FUNCTION);
  Collective collective;
  collective_begin_on(&collective, L, top, handle_check_collective(L, SLOT_SELF, "try"), "try");
  if (!is_callable) call_fail(&collective.call, "it needs a function to call, not %s", type);
  scope_enter(&collective.call, scope);
  lua_settop(L, top);
  return collective_finish(&collective);
}

static bool leave(lua_State *L, Scope *scope, bool raised, int *failed_rank) {
  int top = lua_gettop(L);
  Collective collective;
  collective_begin_on(&collective, L, top, scope->meeting, "try");
  *failed_rank = scope_leave(&collective.call, scope, raised);
  lua_settop(L, top);
  return collective_finish(&collective);
}

static void offer_value(lua_State *L, void *context) {
  Collective *collective = context;
  collective_expect_value(L, collective, SLOT_OUT);
  collective->call.ballot.flags |= BALLOT_NEEDS_VERDICT;
  if (collective->call.comm->rank != collective->root) return;
  payload_encode(L, SLOT_FIRST, &collective->parcel, collective->call.comm);
  lua_replace(L, SLOT_ANCHOR);
  lua_copy(L, SLOT_FIRST, SLOT_RESULT);
}

static void offer_text(lua_State *L, void *context) {
  Collective *collective = context;
  if (collective->call.comm->rank == collective->root) {
    luaL_tolstring(L, SLOT_FIRST, NULL);
    lua_replace(L, SLOT_FIRST);
  }
  offer_value(L, context);
}

/* Replaces the value at FUNCTION by the failed rank's, if that works on all ranks. */
static bool share_error(lua_State *L, Scope *scope, int failed_rank, ProtectedStep offer) {
  lua_settop(L, FUNCTION);
  lua_pushvalue(L, SLOT_SELF);
  lua_pushvalue(L, FUNCTION);
  Collective collective;
  collective_begin_on(&collective, L, FUNCTION, scope->meeting, "try");
  collective_set_root(&collective, failed_rank);
  if (collective_step(&collective, offer))
    broadcast_parcel(&collective.call, &collective.parcel, failed_rank, &collective.receiver);
  if (!collective_finish(&collective)) return false;
  lua_replace(L, FUNCTION);
  return true;
}

static int report_failure(lua_State *L, Scope *scope, int failed_rank) {
  lua_settop(L, FUNCTION);
  bool is_shared = share_error(L, scope, failed_rank, offer_value) ||
                   share_error(L, scope, failed_rank, offer_text);
  scope_close(scope);
  lua_pushboolean(L, false);
  if (is_shared)
    lua_pushvalue(L, FUNCTION);
  else
    lua_pushliteral(L, "an error that can be neither sent nor shown");
  lua_pushinteger(L, failed_rank);
  return 3;
}

/* Leaves the results, or the error, from FUNCTION on. */
static bool call_function(lua_State *L) {
  if (lua_pcall(L, lua_gettop(L) - FUNCTION, LUA_MULTRET, 0) != LUA_OK) return false;
  if (lua_checkstack(L, ROOM)) return true;
  lua_settop(L, SLOT_SELF);
  return false;
}

static int try_function(lua_State *L) {
  luaL_checkstack(L, ROOM, NULL);
  Scope scope;
  if (!enter(L, &scope)) return entry_raise(L);
  bool raised = !call_function(L);
  if (raised && entry_is_anothers_error(L, -1)) scope.blame = BLAME_ANOTHER;
  int failed_rank = NOBODY;
  bool all_met = leave(L, &scope, raised, &failed_rank);
  if (all_met && failed_rank != NOBODY) return report_failure(L, &scope, failed_rank);
  scope_close(&scope);
  if (!all_met) return raised ? lua_error(L) : entry_raise(L);
  lua_pushboolean(L, true);
  lua_replace(L, SLOT_SELF);
  return lua_gettop(L);
}

const luaL_Reg trying_methods[] = {{"try", try_function}, {NULL, NULL}};
