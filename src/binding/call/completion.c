#include "binding/call/completion.h"

#include <string.h>

#include "array/options.h"
#include "binding/call/request.h"
#include "core/comm/await.h"
#include "core/support/counters.h"
#include "core/transport/progress.h"
#include "core/transport/wait.h"

enum { SUBJECT = 1, OPTIONS };

static const double NO_LIMIT = -1;

/* The requests of a call: a list, or a single one. It is an operation that is done when all of them
 * are, or when any is that has not been reported. */
typedef struct {
  Operation operation;
  Call call;
  bool is_list;
  lua_Integer length;
  double seconds; /* how long a test may wait, or NO_LIMIT */
  double deadline;
  bool needs_polling;
  uint64_t events;   /* in the counters when the list was last searched */
  lua_Integer index; /* all: how many are known to be done. any: the first that is, or 0 */
  Request *blamed;   /* for an absence */
} Set;

static Set *set_of(Operation *operation) {
  return CONTAINER_OF(operation, Set, operation);
}

/* An operator or a hook that runs meanwhile may have changed the list, so this can be NULL. */
static Request *push_request(const Set *set, lua_Integer index) {
  if (set->is_list)
    lua_rawgeti(set->call.L, SUBJECT, index);
  else
    lua_pushvalue(set->call.L, SUBJECT);
  return request_test(set->call.L, -1);
}

static Request *request_at(const Set *set, lua_Integer index) {
  Request *request = push_request(set, index);
  lua_pop(set->call.L, 1);
  return request;
}

static Request *pending_at(const Set *set, lua_Integer index) {
  Request *request = request_at(set, index);
  return request && request->state == REQUEST_PENDING && !request->is_reported ? request : NULL;
}

static double read_timeout(lua_State *L, const char *name) {
  static const char *const names[] = {"timeout", NULL};
  if (!options_given(L, OPTIONS)) {
    if (lua_type(L, OPTIONS) == LUA_TNUMBER && strcmp(name, "test") == 0)
      options_warn_dropped(L, OPTIONS, name, "write test { timeout = seconds }");
    return 0;
  }
  const char *cause = options_push(L, OPTIONS, names);
  if (cause) call_refuse(L, name, cause);
  if (lua_type(L, -1) != LUA_TNUMBER || !(lua_tonumber(L, -1) >= 0))
    call_refuse(L, name, "the timeout must be a number of seconds, zero or more");
  return lua_tonumber(L, -1);
}

static void prepare(Set *set, lua_State *L, const char *name, bool is_test) {
  *set = (Set){.call = {.L = L, .name = name}, .length = 1};
  call_check(L, name);
  set->seconds = is_test ? read_timeout(L, name) : NO_LIMIT;
  lua_settop(L, SUBJECT);
  luaL_checkstack(L, SLOT_ROOM, NULL);
}

static Request *check_self(lua_State *L, const char *name) {
  Request *request = request_test(L, SUBJECT);
  if (!request) call_refuse(L, name, "it needs a request; write a colon before it, not a dot");
  return request;
}

/* For the key just below the top of the stack. Only the field of table.pack may be out of line. */
static bool is_entry(const Set *set) {
  lua_State *L = set->call.L;
  lua_Integer index = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
  if (index >= 1 && index <= set->length) return true;
  bool is_length = lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), "n") == 0;
  if (!is_length || !lua_isinteger(L, -1))
    luaL_error(L, "%s: the requests must be a list from 1 on with no gap, but it has the key %s",
               set->call.name, luaL_tolstring(L, -2, NULL));
  return false;
}

static int refuse_entry(const Set *set) {
  lua_Integer index = 1;
  while (request_at(set, index)) index++;
  return luaL_error(set->call.L, "%s: entry %I of the list is not a request", set->call.name,
                    index);
}

/* Returns how many have not been reported. It goes through all the keys, or a table filled by rank
 * would have some of its requests passed over in silence. */
static lua_Integer read_list(Set *set, lua_State *L, const char *name, bool is_test) {
  if (!lua_istable(L, SUBJECT))
    luaL_error(L, "%s needs a table of requests, not %s", name, luaL_typename(L, SUBJECT));
  if (!is_test)
    options_warn_dropped(L, OPTIONS, name,
                         "for a time limit, use its test form with { timeout = seconds }");
  prepare(set, L, name, is_test);
  set->is_list = true;
  set->length = (lua_Integer)lua_rawlen(L, SUBJECT);
  lua_Integer count = 0;
  lua_Integer left = 0;
  for (lua_pushnil(L); lua_next(L, SUBJECT); lua_pop(L, 1)) {
    const Request *request = is_entry(set) ? request_test(L, -1) : NULL;
    if (!request) continue;
    set->needs_polling |= request->kind->needs_polling;
    left += !request->is_reported;
    count++;
  }
  return count == set->length ? left : refuse_entry(set);
}

static bool all_are_done(Operation *operation) {
  Set *set = set_of(operation);
  for (; set->index < set->length; set->index++) {
    Request *request = request_at(set, set->index + 1);
    if (request && !request_is_done(request)) return false;
  }
  return true;
}

static bool next_is_hopeless(Operation *operation, Absence *absence) {
  Set *set = set_of(operation);
  set->blamed = pending_at(set, set->index + 1);
  if (!set->blamed) return false;
  set->blamed->operation->is_awaited = true;
  return operation_is_hopeless(set->blamed->operation, absence);
}

static bool add_partners_of_next(Operation *operation, Partners *partners) {
  Request *request = pending_at(set_of(operation), set_of(operation)->index + 1);
  return request && operation_add_partners(request->operation, partners);
}

static const OperationKind all_kind = {all_are_done, next_is_hopeless, add_partners_of_next};

static lua_Integer find_done(const Set *set, lua_Integer after) {
  for (lua_Integer index = after + 1; index <= set->length; index++) {
    Request *request = request_at(set, index);
    if (request && !request->is_reported && request_is_done(request)) return index;
  }
  return 0;
}

static bool any_is_done(Operation *operation) {
  Set *set = set_of(operation);
  if (set->events != counters.events + 1 || set->needs_polling) set->index = find_done(set, 0);
  set->events = counters.events + 1;
  return set->index;
}

/* A failed scope ends a loop of tests too, and a wait that other requests could end. */
static bool is_doomed(Set *set, Absence *absence) {
  for (lua_Integer index = 1; scope_innermost && index <= set->length; index++) {
    set->blamed = pending_at(set, index);
    if (set->blamed && scope_is_doomed(set->blamed->comm, absence)) return true;
  }
  return false;
}

static bool all_are_hopeless(Operation *operation, Absence *absence) {
  Set *set = set_of(operation);
  if (is_doomed(set, absence)) return true;
  set->blamed = NULL;
  for (lua_Integer index = 1; index <= set->length; index++) {
    Request *request = pending_at(set, index);
    if (!request) continue;
    if (!operation_is_hopeless(request->operation, absence)) return false;
    set->blamed = request;
    if (absence->reason == REASON_SCOPE_FAILED) break;
  }
  return true;
}

static bool add_partners_of_all(Operation *operation, Partners *partners) {
  const Set *set = set_of(operation);
  for (lua_Integer index = 1; index <= set->length; index++) {
    Request *request = pending_at(set, index);
    if (request && !operation_add_partners(request->operation, partners)) return false;
  }
  return true;
}

static const OperationKind any_kind = {any_is_done, all_are_hopeless, add_partners_of_all};

static bool test_is_done(void *context) {
  return operation_is_done(context);
}

static bool test_is_over(void *context) {
  return clock_seconds() >= set_of(context)->deadline || is_doomed(set_of(context), &(Absence){0});
}

static bool test(Set *set) {
  Operation *operation = &set->operation;
  if (operation->kind == &all_kind && operation_is_done(operation)) return true;
  progress_drain();
  if (operation_is_done(operation)) return true;
  progress_idle(true);
  if (set->seconds == 0) return false;
  set->deadline = clock_seconds() + set->seconds;
  return wait_until(&(Wait){.done = test_is_done, .hopeless = test_is_over, .context = operation});
}

/* Begins the call. False if it is not done, and then perhaps with an error. */
static bool complete(Set *set, const OperationKind *kind) {
  Absence absence;
  set->operation.kind = kind;
  call_begin(&set->call, set->call.L, set->call.name);
  if (set->seconds != NO_LIMIT) {
    if (test(set)) return true;
    if (!is_doomed(set, &absence)) return false;
  } else {
    if (kind == &any_kind) progress_drain();
    if (await_operation(&set->operation, &absence)) return true;
  }
  if (set->blamed) call_note_absence(&set->call, set->blamed->comm, &absence);
  return false;
}

static void settle_at(const Set *set, lua_Integer index) {
  Request *request = push_request(set, index);
  if (request && request_is_done(request)) request_settle(set->call.L, -1);
  lua_pop(set->call.L, 1);
}

static int report_at(const Set *set, lua_Integer index) {
  lua_State *L = set->call.L;
  const Request *request = push_request(set, index);
  int place = lua_gettop(L);
  int count = request && request->state != REQUEST_PENDING ? request_report(L, place) : 0;
  lua_remove(L, place);
  return count;
}

static bool settle_all(Set *set) {
  bool is_done = complete(set, &all_kind);
  for (lua_Integer index = 1; is_done && index <= set->length; index++) settle_at(set, index);
  return call_end(&set->call, is_done);
}

static int push_false(lua_State *L) {
  lua_pushboolean(L, false);
  return 1;
}

static int push_nil(lua_State *L) {
  lua_pushnil(L);
  return 1;
}

static int method_wait(lua_State *L) {
  Set set;
  check_self(L, "wait");
  options_warn_dropped(L, OPTIONS, "wait", "for a time limit, use test { timeout = seconds }");
  prepare(&set, L, "wait", false);
  settle_all(&set);
  return request_report(L, SUBJECT);
}

static int method_test(lua_State *L) {
  Set set;
  check_self(L, "test");
  prepare(&set, L, "test", true);
  if (!settle_all(&set)) return push_false(L);
  lua_pushboolean(L, true);
  return 1 + request_report(L, SUBJECT);
}

static int method_cancel(lua_State *L) {
  Request *request = check_self(L, "cancel");
  call_check(L, "cancel");
  lua_pushboolean(L, request_cancel(L, request));
  return 1;
}

static int take_all(lua_State *L, const char *name, bool is_test) {
  Set set;
  read_list(&set, L, name, is_test);
  if (!settle_all(&set)) return push_false(L);
  lua_createtable(L, (int)set.length, 0);
  for (lua_Integer index = 1; index <= set.length; index++) {
    report_at(&set, index);
    lua_settop(L, SUBJECT + 2);
    lua_rawseti(L, SUBJECT + 1, index);
  }
  return 1;
}

static int take_any(lua_State *L, const char *name, bool is_test) {
  Set set;
  if (read_list(&set, L, name, is_test) == 0) return push_nil(L);
  if (complete(&set, &any_kind)) settle_at(&set, set.index);
  call_end(&set.call, 0);
  if (!set.index) return is_test ? push_false(L) : push_nil(L);
  lua_pushinteger(L, set.index);
  return 1 + report_at(&set, set.index);
}

static bool has_fatal_error(Request *request) {
  return request->state == REQUEST_PENDING && request_is_done(request) &&
         request->kind->has_fatal_error && request->kind->has_fatal_error(request);
}

/* Settling fills `out`, and keeps an error until its request is asked. One that must not go unheard
 * is left unsettled, as if nobody had waited for it. */
static int take_some(lua_State *L, const char *name, bool is_test) {
  Set set;
  if (read_list(&set, L, name, is_test) == 0) return push_nil(L);
  complete(&set, &any_kind);
  for (lua_Integer index = set.index; index; index = find_done(&set, index)) {
    Request *request = request_at(&set, index);
    if (request && !has_fatal_error(request)) settle_at(&set, index);
  }
  call_end(&set.call, 0);
  lua_newtable(L);
  for (lua_Integer index = set.index, count = 0; index && index <= set.length; index++) {
    Request *request = request_at(&set, index);
    if (!request || request->is_reported) continue;
    if (request->state == REQUEST_PENDING && !has_fatal_error(request)) continue;
    request->is_reported = true;
    lua_pushinteger(L, index);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int wait_all(lua_State *L) {
  return take_all(L, "waitall", false);
}

static int test_all(lua_State *L) {
  return take_all(L, "testall", true);
}

static int wait_any(lua_State *L) {
  return take_any(L, "waitany", false);
}

static int test_any(lua_State *L) {
  return take_any(L, "testany", true);
}

static int wait_some(lua_State *L) {
  return take_some(L, "waitsome", false);
}

static int test_some(lua_State *L) {
  return take_some(L, "testsome", true);
}

const luaL_Reg completion_methods[] = {
    {"wait", method_wait}, {"test", method_test}, {"cancel", method_cancel}, {NULL, NULL}};

const luaL_Reg completion_functions[] = {
    {"waitall", wait_all},   {"testall", test_all},   {"waitany", wait_any}, {"testany", test_any},
    {"waitsome", wait_some}, {"testsome", test_some}, {NULL, NULL}};
