/* Every orderly ending leads to `finish`, if need be through an exit handler. */
#include "host/ending.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/comm/runtime.h"
#include "host/failure.h"
#include "host/monitor.h"
#include "host/termination.h"
#include "launch/job.h"
#include "launch/output.h"
#include "prompt/interrupt.h"
#include "workflow/task_watch.h"

static bool is_running;

static bool is_running_rank(void) {
  return is_running && job_is_rank();
}

static void finish(void) {
  is_running = false;
  interrupt_forget_state();
  monitor_end_script();
  /* While this rank serves the others, one of them may yet abort the job. */
  fflush(NULL);
  output_drain();
  runtime_finish();
  int status = monitor_finish();
  if (status != 0) failure_end_job(status, "", "");
  output_drain();
  interrupt_close();
  termination_disable();
  job_finish();
}

static void name_task(int status) {
  static bool is_named;
  char task[TASK_NAME_SIZE];
  if (is_named || !is_running_rank() || !task_watch_current(task)) return;
  is_named = true;
  fprintf(stderr, "mpilua: rank %d: exited with status %d, in %s\n", job.rank, status, task);
  output_drain();
}

/* Other statuses are left alone: MPI_Abort itself calls exit. */
static void finish_at_exit(int status, void *unused) {
  (void)unused;
  name_task(status);
  if (status == 0 && is_running_rank()) finish();
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

/* An aborted rank frees nothing, and a report of leaks would replace its exit status. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void) {
  return is_running;
}
#endif

void ending_start(void) {
  is_running = true;
  on_exit(finish_at_exit, NULL);
}

_Noreturn void ending_exit(int status) {
  if (is_running_rank()) {
    if (status != 0) failure_end_job(status, "", "");
    finish();
  }
  exit(status);
}

void ending_close_state(lua_State *L) {
  interrupt_forget_state();
  lua_close(L);
}

int ending_lua_exit(lua_State *L) {
  lua_Integer code = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : luaL_optinteger(L, 1, 0);
  int status = (int)(code & 0xFF);
  if (code != 0 && status == 0) status = STATUS_ERROR;
  name_task(status);
  if (status != 0 && is_running_rank()) failure_report(status, "", "");
  if (lua_toboolean(L, 2)) ending_close_state(L);
  ending_exit(status);
}
