#include "workflow/workflow.h"

#include "workflow/counters.h"
#include "workflow/hash.h"
#include "workflow/journal.h"
#include "workflow/task_watch.h"

void workflow_open(lua_State *L) {
  lua_getfield(L, -1, "internal");
  counters_open(L);
  hash_open(L);
  journal_open(L);
  task_watch_open(L);
  lua_pop(L, 1);
}
