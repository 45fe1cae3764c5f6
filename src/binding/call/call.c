#include "binding/call/call.h"

#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

#include "binding/call/site.h"
#include "core/coll/report.h"
#include "core/comm/runtime.h"
#include "core/support/fatal.h"
#include "workflow/task_watch.h"

static Call *current;
static int depth;                  /* of calls, and of Lua code that waits run */
static char announced[LUA_IDSIZE]; /* a method written in Lua that has yet to make its first call */
static Buffer anothers_error;

static struct {
  const char *name;
  int rank;
} caller;

static bool is_in_finalizer(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) < 0;
}

bool call_is_nested_finalizer(lua_State *L) {
  return depth > 0 && is_in_finalizer(L);
}

static bool finalizer_catches(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "n", &frame);
    const char *name = frame.name ? frame.name : "";
    if (strcmp(name, "__gc") == 0) break;
    if (strcmp(name, "pcall") == 0 || strcmp(name, "xpcall") == 0) return true;
  }
  return false;
}

/* Lua drops the error of a finalizer without a word. And during another call it depends on when the
 * collector happens to run, which no pcall is meant to hide. */
int call_raise(lua_State *L) {
  if (is_in_finalizer(L) && lua_type(L, -1) == LUA_TSTRING && (depth > 0 || !finalizer_catches(L)))
    fprintf(stderr, "mpilua: in a finalizer: %s\n", lua_tostring(L, -1));
  return lua_error(L);
}

static int push_text(lua_State *L) {
  const Buffer *text = lua_touserdata(L, 1);
  lua_pushlstring(L, (const char *)text->data, text->size);
  return 1;
}

int call_raise_text(lua_State *L, Buffer *error) {
  lua_pushcfunction(L, push_text);
  lua_pushlightuserdata(L, error);
  lua_pcall(L, 1, 1, 0);
  buffer_free(error);
  return call_raise(L);
}

int call_refuse(lua_State *L, const char *name, const char *why) {
  Description call = call_describe(L, name);
  lua_pushfstring(L, "%s: cannot call %s: %s", call.site, call.name, why);
  return call_raise(L);
}

static void check_mpi(lua_State *L, const char *name) {
  if (task_watch_is_isolated()) call_refuse(L, name, "an isolated task cannot communicate");
  if (!runtime_is_running()) call_refuse(L, name, "MPI has ended");
}

void call_check(lua_State *L, const char *name) {
  check_mpi(L, name);
  if (depth == 0) return;
  call_refuse(
      L, name,
      is_in_finalizer(L)
          ? "a finalizer that runs during another call may only send, isend, issend or irecv"
          : "communicating is not allowed inside an operator, nor in a hook that runs during "
            "another call");
}

void call_check_nested(lua_State *L, const char *name) {
  if (call_is_nested_finalizer(L))
    check_mpi(L, name);
  else
    call_check(L, name);
}

int call_announce(lua_State *L) {
  snprintf(announced, sizeof announced, "%s", luaL_checkstring(L, 1));
  return 0;
}

static void tell_observer(const Call *call) {
  Site site;
  bool is_sequel = site_find(call->L, call->name, &site) && strcmp(site.name, announced) != 0;
  announced[0] = '\0';
  call->observer->begin(site.name, site.place, is_sequel);
}

void call_begin(Call *call, lua_State *L, const char *name) {
  *call = (Call){L, name, current, .observer = depth == 0 ? observer_current : NULL};
  current = call;
  depth++;
  if (call->observer) tell_observer(call);
}

int call_end(Call *call, int results) {
  current = call->outer;
  depth--;
  if (call->observer) call->observer->end();
  return call->error.data ? call_raise_text(call->L, &call->error) : results;
}

void call_enter_background(void) {
  depth++;
}

void call_leave_background(void) {
  depth--;
}

typedef struct {
  ProtectedStep step;
  void *context;
} StepClosure;

static int run_step(lua_State *L) {
  const StepClosure *step = lua_touserdata(L, SLOT_COUNT + 1);
  lua_settop(L, SLOT_COUNT);
  step->step(L, step->context);
  lua_settop(L, SLOT_COUNT);
  return SLOT_COUNT - SLOT_THIRD;
}

static int to_string(lua_State *L) {
  luaL_tolstring(L, 1, NULL);
  return 1;
}

/* Takes the error off the top of the stack. */
static Span keep_cause(lua_State *L, int slot) {
  static const char unprintable[] = "an error that cannot be shown";
  if (lua_type(L, -1) != LUA_TSTRING) {
    lua_pushcfunction(L, to_string);
    lua_insert(L, -2);
    lua_pcall(L, 1, 1, 0);
  }
  lua_replace(L, slot);
  Span cause = {(void *)unprintable, strlen(unprintable)};
  if (lua_type(L, slot) == LUA_TSTRING) cause.data = (void *)lua_tolstring(L, slot, &cause.size);
  return cause;
}

bool call_protect(lua_State *L, int base, ProtectedStep step, void *context, Span *cause) {
  StepClosure closure = {step, context};
  lua_pushcfunction(L, run_step);
  for (int slot = 1; slot <= SLOT_COUNT; slot++) lua_pushvalue(L, base + slot);
  lua_pushlightuserdata(L, &closure);
  if (lua_pcall(L, SLOT_COUNT + 1, SLOT_COUNT - SLOT_THIRD, 0) != LUA_OK) {
    *cause = keep_cause(L, base + SLOT_RESULT);
    return false;
  }
  for (int slot = SLOT_OUT; slot <= SLOT_COUNT; slot++)
    lua_copy(L, slot - SLOT_COUNT - 1, base + slot);
  lua_settop(L, base + SLOT_COUNT);
  return true;
}

void call_set_caller(const char *name, int rank) {
  caller.name = name;
  caller.rank = rank;
}

int call_fail(lua_State *L, const char *format, ...) {
  const char *name = caller.name;
  int rank = caller.rank;
  va_list arguments;
  va_start(arguments, format);
  const char *cause = lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  if (depth > 0) return lua_error(L);
  return call_raise_cause(L, name, rank, (Span){(void *)cause, strlen(cause)});
}

Description call_describe(lua_State *L, const char *name) {
  static Site site;
  site_find(L, name, &site);
  return (Description){site.name, site.place, ""};
}

Description call_describe_current(void) {
  if (current) return call_describe(current->L, current->name);
  return (Description){"a collective that nobody waited for", "the end of the script", ""};
}

void call_note_cause(Call *call, int rank, Span cause) {
  if (!call->error.data)
    report_cause(call_describe(call->L, call->name), rank, cause, &call->error);
}

void call_note_absence(Call *call, const Comm *comm, const Absence *absence) {
  if (!call->error.data)
    report_absence(call_describe(call->L, call->name), comm, absence, &call->error);
}

int call_raise_cause(lua_State *L, const char *name, int rank, Span cause) {
  Call call = {.L = L, .name = name};
  call_note_cause(&call, rank, cause);
  return call_raise_text(L, &call.error);
}

int call_raise_absence(lua_State *L, const char *name, const Comm *comm, const Absence *absence) {
  Call call = {.L = L, .name = name};
  call_note_absence(&call, comm, absence);
  return call_raise_text(L, &call.error);
}

void call_blame_another(const char *error, size_t size) {
  anothers_error.size = 0;
  fatal_check_memory(buffer_append(&anothers_error, error, size));
}

bool call_is_anothers_error(lua_State *L, int index) {
  return anothers_error.size > 0 && lua_type(L, index) == LUA_TSTRING &&
         lua_rawlen(L, index) == anothers_error.size &&
         memcmp(lua_tostring(L, index), anothers_error.data, anothers_error.size) == 0;
}
