#include "workflow/workflow.h"

void workflow_open(lua_State *L) {
  (void)L;
}
