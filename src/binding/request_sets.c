/* Waiting for, and testing, lists of requests. */
#include <string.h>

#include "binding/request.h"
#include "core/comm/scope.h"
#include "core/progress.h"
#include "core/transport/wait.h"

enum { LIST = 1 };

typedef struct {
  lua_State *L;
  const char *name;
  lua_Integer length;
  bool needs_polling;
  uint64_t events;   /* progress_events when the list was last searched */
  lua_Integer found; /* the index of a request that is done and not reported, or 0 */
  Request *blamed;   /* and `absence`: why the call gives up */
  Absence absence;
} Set;

/* A hook that runs while a value is rebuilt may have changed the list. */
static Request *request_at(const Set *set, lua_Integer index) {
  lua_rawgeti(set->L, LIST, index);
  Request *request = request_test(set->L, -1);
  lua_pop(set->L, 1);
  return request;
}

static Request *unreported_at(const Set *set, lua_Integer index) {
  Request *request = request_at(set, index);
  return request && !request->is_reported ? request : NULL;
}

/* For the key just below the top of the stack. Only the field of table.pack may be out of line. */
static bool is_entry(const Set *set) {
  lua_State *L = set->L;
  lua_Integer index = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
  if (index >= 1 && index <= set->length) return true;
  bool is_length = lua_type(L, -2) == LUA_TSTRING && strcmp(lua_tostring(L, -2), "n") == 0;
  if (!is_length || !lua_isinteger(L, -1))
    luaL_error(L, "%s: the requests must be a list from 1 on with no gap, but it has the key %s",
               set->name, luaL_tolstring(L, -2, NULL));
  return false;
}

static int refuse_entry(const Set *set) {
  lua_Integer index = 1;
  while (request_at(set, index)) index++;
  return luaL_error(set->L, "%s: entry %I of the list is not a request", set->name, index);
}

/* Returns how many have not been reported. It goes through all the keys, or a table filled by rank
 * would have some of its requests passed over in silence. */
static lua_Integer read_set(lua_State *L, const char *name, Set *set) {
  if (!lua_istable(L, LIST))
    luaL_error(L, "%s needs a table of requests, not %s", name, luaL_typename(L, LIST));
  entry_check(L, name);
  lua_settop(L, LIST);
  luaL_checkstack(L, 3 * SLOT_COUNT, NULL);
  *set = (Set){.L = L, .name = name, .length = (lua_Integer)lua_rawlen(L, LIST)};
  lua_Integer count = 0;
  lua_Integer left = 0;
  for (lua_pushnil(L); lua_next(L, LIST); lua_pop(L, 1)) {
    const Request *request = is_entry(set) ? request_test(L, -1) : NULL;
    if (!request) continue;
    set->needs_polling |= request->kind->needs_polling;
    left += !request->is_reported;
    count++;
  }
  return count == set->length ? left : refuse_entry(set);
}

static void settle_at(const Set *set, lua_Integer index) {
  lua_rawgeti(set->L, LIST, index);
  if (request_test(set->L, -1)) request_settle(set->L, -1);
  lua_pop(set->L, 1);
}

static int report_at(const Set *set, lua_Integer index) {
  lua_rawgeti(set->L, LIST, index);
  int request = lua_gettop(set->L);
  int count = request_test(set->L, request) ? request_report(set->L, request) : 0;
  lua_remove(set->L, request);
  return count;
}

static int give_up(const Set *set) {
  return entry_raise_absence(set->L, set->name, set->blamed->comm, &set->absence);
}

/* A loop of tests must end, as a wait does, once its scope has failed. */
static int report_not_ready(Set *set) {
  for (lua_Integer index = 1; index <= set->length; index++) {
    set->blamed = request_at(set, index);
    if (set->blamed->comm && scope_is_doomed(set->blamed->comm, &set->absence)) return give_up(set);
  }
  lua_pushboolean(set->L, false);
  return 1;
}

static int report_all(const Set *set) {
  lua_State *L = set->L;
  lua_createtable(L, (int)set->length, 0);
  for (lua_Integer index = 1; index <= set->length; index++) {
    report_at(set, index);
    lua_settop(L, LIST + 2);
    lua_rawseti(L, LIST + 1, index);
  }
  return 1;
}

static int wait_all(lua_State *L) {
  Set set;
  read_set(L, "waitall", &set);
  entry_begin(L, set.name);
  for (lua_Integer index = 1; index <= set.length && !set.blamed; index++) {
    Request *request = request_at(&set, index);
    if (!request_wait(request, &set.absence)) set.blamed = request;
  }
  for (lua_Integer index = 1; index <= set.length && !set.blamed; index++) settle_at(&set, index);
  entry_end();
  return set.blamed ? give_up(&set) : report_all(&set);
}

static int test_all(lua_State *L) {
  Set set;
  read_set(L, "testall", &set);
  entry_begin(L, set.name);
  progress_drain();
  bool all_done = true;
  for (lua_Integer index = 1; index <= set.length && all_done; index++)
    all_done = request_is_done(request_at(&set, index));
  for (lua_Integer index = 1; index <= set.length && all_done; index++) settle_at(&set, index);
  entry_end();
  return all_done ? report_all(&set) : report_not_ready(&set);
}

static lua_Integer find_done(const Set *set, lua_Integer after) {
  for (lua_Integer index = after + 1; index <= set->length; index++) {
    Request *request = unreported_at(set, index);
    if (request && request_is_done(request)) return index;
  }
  return 0;
}

static bool one_is_done(void *context) {
  Set *set = context;
  if (set->events == progress_events && !set->needs_polling) return false;
  set->events = progress_events;
  set->found = find_done(set, 0);
  return set->found;
}

static bool all_are_hopeless(void *context) {
  Set *set = context;
  for (lua_Integer index = 1; index <= set->length; index++) {
    Request *request = unreported_at(set, index);
    if (!request) continue;
    if (!request->kind->is_hopeless(request, &set->absence)) return false;
    set->blamed = request;
    if (set->absence.reason == REASON_SCOPE_FAILED) break;
  }
  return true;
}

/* Between entry_begin and entry_end. */
static void find_one(Set *set, bool waits) {
  progress_drain();
  set->events = progress_events;
  set->found = find_done(set, 0);
  if (waits && !set->found)
    wait_until(&(Wait){.done = one_is_done, .hopeless = all_are_hopeless, .context = set});
}

static int report_none_left(lua_State *L) {
  lua_pushnil(L);
  return 1;
}

static int take_any(lua_State *L, const char *name, bool waits) {
  Set set;
  if (read_set(L, name, &set) == 0) return report_none_left(L);
  entry_begin(L, name);
  find_one(&set, waits);
  if (set.found) settle_at(&set, set.found);
  entry_end();
  if (!set.found) return waits ? give_up(&set) : report_not_ready(&set);
  lua_pushinteger(L, set.found);
  return 1 + report_at(&set, set.found);
}

/* Settling fills `out`. An error is kept until its request is asked. */
static int take_some(lua_State *L, const char *name, bool waits) {
  Set set;
  if (read_set(L, name, &set) == 0) return report_none_left(L);
  entry_begin(L, name);
  find_one(&set, waits);
  for (lua_Integer index = set.found; index; index = find_done(&set, index)) settle_at(&set, index);
  entry_end();
  if (!set.found && waits) return give_up(&set);
  if (!set.found) report_not_ready(&set);
  lua_newtable(L);
  for (lua_Integer index = set.found, count = 0; index && index <= set.length; index++) {
    Request *request = unreported_at(&set, index);
    if (!request || request->state == REQUEST_PENDING) continue;
    request->is_reported = true;
    lua_pushinteger(L, index);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

static int wait_any(lua_State *L) {
  return take_any(L, "waitany", true);
}

static int test_any(lua_State *L) {
  return take_any(L, "testany", false);
}

static int wait_some(lua_State *L) {
  return take_some(L, "waitsome", true);
}

static int test_some(lua_State *L) {
  return take_some(L, "testsome", false);
}

const luaL_Reg request_set_functions[] = {
    {"waitall", wait_all},   {"testall", test_all},   {"waitany", wait_any}, {"testany", test_any},
    {"waitsome", wait_some}, {"testsome", test_some}, {NULL, NULL}};
