#include "workflow/task_watch.h"

#include <lauxlib.h>
#include <stdatomic.h>
#include <string.h>

#include "workflow/task_name.h"

/* A sequence lock. `changes` is odd while a task runs, and `current` is written only while it is
 * even, so a reader never has to wait for the code that it has interrupted. */
static atomic_uint changes;
static char current[TASK_NAME_SIZE];

static const TaskObserver *current_observer;
static bool is_isolated;

bool task_watch_current(char name[TASK_NAME_SIZE]) {
  for (;;) {
    unsigned before = atomic_load(&changes);
    if (before % 2 == 0) return false;
    memcpy(name, current, TASK_NAME_SIZE);
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&changes) == before) return true;
  }
}

void task_watch_set_observer(const TaskObserver *observer) {
  current_observer = observer;
}

bool task_watch_is_isolated(void) {
  return is_isolated;
}

void task_watch_set_isolated(void) {
  is_isolated = true;
  current_observer = NULL;
}

enum { NOUN = 1, NUMBER, SUBJECT, HANDLER, FUNCTION };

static void write_name(lua_State *L, char name[TASK_NAME_SIZE]) {
  const char *noun = luaL_checkstring(L, NOUN);
  task_name_write(L, noun, luaL_checkinteger(L, NUMBER), SUBJECT, name, TASK_NAME_SIZE);
}

/* watch(noun, number, subject, handler, f, ...): as xpcall, with `f` as the running task. It is in
 * C since after Ctrl-C at the prompt no Lua code gets to finish. */
static int watch(lua_State *L) {
  luaL_checkany(L, FUNCTION);
  bool is_outermost = atomic_load(&changes) % 2 == 0;
  const TaskObserver *observer = is_outermost ? current_observer : NULL;
  if (is_outermost) {
    write_name(L, current);
    atomic_fetch_add(&changes, 1);
  }
  if (observer) observer->begin(current);
  int status = lua_pcall(L, lua_gettop(L) - FUNCTION, LUA_MULTRET, HANDLER);
  if (observer) observer->end();
  if (is_outermost) atomic_fetch_add(&changes, 1);
  luaL_checkstack(L, 1, NULL);
  lua_pushboolean(L, status == LUA_OK);
  lua_replace(L, HANDLER);
  return lua_gettop(L) - SUBJECT;
}

/* task_name(noun, number, subject) -> string */
static int task_name(lua_State *L) {
  char name[TASK_NAME_SIZE];
  lua_settop(L, SUBJECT);
  write_name(L, name);
  lua_pushstring(L, name);
  return 1;
}

void task_watch_open(lua_State *L) {
  static const luaL_Reg functions[] = {{"watch", watch}, {"task_name", task_name}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
