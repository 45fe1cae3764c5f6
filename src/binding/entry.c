#include "binding/entry.h"

#include <lauxlib.h>
#include <stdio.h>
#include <string.h>

#include "binding/site.h"
#include "core/comm/runtime.h"
#include "core/report.h"

static bool is_busy;
static const Observer *watching;
static char announced[LUA_IDSIZE]; /* a method written in Lua that has yet to make its first call */
/* Not on the stack or the heap of a call, since raising it jumps past any code to free it. */
static Buffer message;
static bool blames_another;

/* Steps do not nest, since calls do not. */
static struct {
  ProtectedStep step;
  void *context;
} pending;

static struct {
  const char *name;
  int rank;
} caller;

void entry_set_caller(const char *name, int rank) {
  caller.name = name;
  caller.rank = rank;
}

int entry_fail(lua_State *L, const char *format, ...) {
  const char *name = caller.name;
  int rank = caller.rank;
  va_list arguments;
  va_start(arguments, format);
  const char *cause = lua_pushvfstring(L, format, arguments);
  va_end(arguments);
  if (is_busy) return lua_error(L);
  return entry_raise_cause(L, name, rank, (Span){(void *)cause, strlen(cause)});
}

int entry_refuse(lua_State *L, const char *name, const char *why) {
  Site site;
  site_find(L, name, &site);
  lua_pushfstring(L, "%s: cannot call %s: %s", site.place, site.name, why);
  return lua_error(L);
}

void entry_check(lua_State *L, const char *name) {
  if (is_busy)
    entry_refuse(L, name,
                 "communicating is not allowed inside an operator, nor in a hook or finalizer that "
                 "runs during another call");
  if (!runtime_is_running()) entry_refuse(L, name, "MPI has ended");
}

int entry_announce(lua_State *L) {
  snprintf(announced, sizeof announced, "%s", luaL_checkstring(L, 1));
  return 0;
}

void entry_begin(lua_State *L, const char *name) {
  is_busy = true;
  watching = observer_current;
  if (!watching) return;
  Site site;
  bool is_sequel = site_find(L, name, &site) && strcmp(site.name, announced) != 0;
  announced[0] = '\0';
  watching->begin(site.name, site.place, is_sequel);
}

void entry_end(void) {
  is_busy = false;
  if (watching) watching->end();
}

static int run_pending(lua_State *L) {
  pending.step(L, pending.context);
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

bool entry_protect(lua_State *L, int base, ProtectedStep step, void *context, Span *cause) {
  pending.step = step;
  pending.context = context;
  lua_pushcfunction(L, run_pending);
  for (int slot = 1; slot <= SLOT_COUNT; slot++) lua_pushvalue(L, base + slot);
  if (lua_pcall(L, SLOT_COUNT, SLOT_COUNT - SLOT_THIRD, 0) != LUA_OK) {
    *cause = keep_cause(L, base + SLOT_RESULT);
    return false;
  }
  for (int slot = SLOT_OUT; slot <= SLOT_COUNT; slot++)
    lua_copy(L, slot - SLOT_COUNT - 1, base + slot);
  lua_settop(L, base + SLOT_COUNT);
  return true;
}

Description entry_describe(lua_State *L, const char *name) {
  static Site site;
  site_find(L, name, &site);
  return (Description){site.name, site.place, ""};
}

Buffer *entry_new_message(void) {
  message.size = 0;
  blames_another = false;
  return &message;
}

void entry_blame_another(void) {
  blames_another = true;
}

bool entry_is_anothers_error(lua_State *L, int index) {
  return blames_another && lua_type(L, index) == LUA_TSTRING &&
         lua_rawlen(L, index) == message.size &&
         memcmp(lua_tostring(L, index), message.data, message.size) == 0;
}

int entry_raise(lua_State *L) {
  lua_pushlstring(L, (const char *)message.data, message.size);
  return lua_error(L);
}

int entry_raise_cause(lua_State *L, const char *name, int rank, Span cause) {
  report_cause(entry_describe(L, name), rank, cause, entry_new_message());
  return entry_raise(L);
}

int entry_raise_absence(lua_State *L, const char *name, const Comm *comm, const Absence *absence) {
  report_absence(entry_describe(L, name), comm, absence, entry_new_message());
  return entry_raise(L);
}
