#include "binding/coll/blocking.h"

#include <alloca.h>
#include <string.h>

#include "binding/call/handle.h"
#include "core/coll/run.h"

static Description describe(Collective *core) {
  LuaCollective *collective = collective_of(core);
  return collective_describe(collective, call_describe(collective->L, collective->method->name));
}

static void pass_on_error(Call *call, Collective *core, int rank) {
  if (call->error.data) return;
  if (run_failed_elsewhere(core, rank))
    call_blame_another((char *)core->error.data, core->error.size);
  call->error = core->error;
  core->error = (Buffer){0};
}

bool blocking_run(Call *call, LuaCollective *collective, const CollectiveMethod *method, int base,
                  Comm *comm) {
  Collective *core = &collective->core;
  int rank = comm->rank;
  comm_borrow(comm);
  collective_init(collective, method, call->L, base, comm, describe);
  run_start(core, collective_advance);
  run_wait(core);
  bool succeeded = core->error.size == 0;
  if (!succeeded) {
    pass_on_error(call, core, rank);
    collective_free_buffers(collective);
    run_free(core);
  }
  comm_give_back(comm);
  return succeeded;
}

int blocking_call(lua_State *L, const CollectiveMethod *method) {
  Comm *comm = handle_check_collective(L, SLOT_SELF, method->name);
  LuaCollective *collective = memset(alloca(method->size), 0, method->size);
  Call call;
  call_begin(&call, L, method->name);
  blocking_run(&call, collective, method, 0, comm);
  if (collective->result_count == 2) lua_pushvalue(L, SLOT_EXTRA);
  return call_end(&call, collective->result_count);
}
