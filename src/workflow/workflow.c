#include "workflow/workflow.h"

#include "workflow/counters.h"
#include "workflow/hash.h"
#include "workflow/isolate.h"
#include "workflow/journal.h"
#include "workflow/program.h"
#include "workflow/random.h"
#include "workflow/task_watch.h"

/* Stands for the function that the Lua module in its upvalue returns, so that a job which does not
 * call it does not load it. */
static int call_module(lua_State *L) {
  lua_getglobal(L, "require");
  lua_pushvalue(L, lua_upvalueindex(1));
  lua_call(L, 1, 1);
  lua_insert(L, 1);
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  return lua_gettop(L);
}

static void add_module(lua_State *L, const char *name) {
  lua_pushfstring(L, "mpilua.workflow.%s", name);
  lua_pushcclosure(L, call_module, 1);
  lua_setfield(L, -2, name);
}

void workflow_open(lua_State *L) {
  add_module(L, "read_checkpoint");
  add_module(L, "run");
  lua_getfield(L, -1, "internal");
  counters_open(L);
  hash_open(L);
  isolate_open(L);
  journal_open(L);
  program_open(L);
  random_open(L);
  task_watch_open(L);
  lua_pop(L, 1);
}
