#include "binding/process.h"

#include <lauxlib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "binding/call/arguments.h"
#include "core/comm/scope.h"
#include "core/support/counters.h"
#include "core/support/fatal.h"
#include "core/transport/wait.h"
#include "workflow/task_watch.h"

static int wtime(lua_State *L) {
  lua_pushnumber(L, clock_seconds());
  return 1;
}

static int sleep_without_mpi(double seconds) {
  for (double end = clock_seconds() + seconds; (seconds = end - clock_seconds()) > 0;)
    nanosleep(&(struct timespec){.tv_nsec = (long)(fmin(seconds, 0.5) * 1e9)}, NULL);
  return 0;
}

static int sleep_for(lua_State *L) {
  lua_Number seconds = luaL_checknumber(L, 1);
  luaL_argcheck(L, seconds >= 0, 1, "the seconds must be zero or more");
  if (task_watch_is_isolated()) return sleep_without_mpi(seconds);
  if (wait_for_seconds(seconds)) return 0;
  scope_notice_interrupt();
  return luaL_error(L, "sleep was interrupted");
}

static int hostname(lua_State *L) {
  lua_pushvalue(L, lua_upvalueindex(1));
  return 1;
}

static int abort_job(lua_State *L) {
  int status = (int)(luaL_optinteger(L, 1, 1) & 0xFF);
  if (task_watch_is_isolated()) exit(status ? status : 1);
  fatal_abort(status);
}

static void set_integer(lua_State *L, const char *name, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

static int stats(lua_State *L) {
  lua_createtable(L, 0, 4);
  set_integer(L, "messages", (lua_Integer)counters.messages);
  set_integer(L, "bytes", (lua_Integer)counters.bytes);
  set_integer(L, "op_calls", (lua_Integer)counters.operator_calls);
  lua_pushnumber(L, counters.wait_seconds);
  lua_setfield(L, -2, "wait_seconds");
  return 1;
}

static void set_library_facts(lua_State *L) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  char name[MPI_MAX_PROCESSOR_NAME];
  int length = 0;
  MPI_Get_library_version(version, &length);
  lua_pushlstring(L, version, strcspn(version, "\n"));
  lua_setfield(L, -2, "library_version");
  MPI_Get_processor_name(name, &length);
  lua_pushstring(L, name);
  lua_pushcclosure(L, hostname, 1);
  lua_setfield(L, -2, "hostname");
}

void process_open(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"wtime", wtime}, {"sleep", sleep_for}, {"abort", abort_job}, {"stats", stats}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
  set_library_facts(L);
  lua_pushliteral(L, MPILUA_VERSION);
  lua_setfield(L, -2, "version");
  set_integer(L, "ANY_SOURCE", PUBLIC_ANY_SOURCE);
  set_integer(L, "ANY_TAG", PUBLIC_ANY_TAG);
  set_integer(L, "PROC_NULL", PUBLIC_PROC_NULL);
  set_integer(L, "TAG_UB", channel_highest_tag());
}
