#include "binding/module.h"

#include <dlfcn.h>
#include <string.h>

#include "binding/call/completion.h"
#include "binding/call/handle.h"
#include "binding/call/request.h"
#include "binding/coll/blocking.h"
#include "binding/coll/methods.h"
#include "binding/coll/nonblocking.h"
#include "binding/embedded.h"
#include "binding/p2p/methods.h"
#include "binding/process.h"
#include "binding/raw/methods.h"
#include "binding/serial.h"
#include "core/comm/runtime.h"
#include "core/comm/shutdown.h"
#include "workflow/random_seed.h"
#include "workflow/stop_signal.h"

static const char module_key, serial_key;

static int open_internal(lua_State *L) {
  lua_newtable(L);
  luaL_setfuncs(L, stop_signal_internals, 0);
  luaL_setfuncs(L, agree_internals, 0);
  luaL_setfuncs(L, communicator_internals, 0);
  luaL_setfuncs(L, try_internals, 0);
  return 1;
}

static int call_blocking(lua_State *L) {
  return blocking_call(L, lua_touserdata(L, lua_upvalueindex(1)));
}

static int call_nonblocking(lua_State *L) {
  return nonblocking_call(L, lua_touserdata(L, lua_upvalueindex(1)));
}

static void add_form(lua_State *L, const CollectiveMethod *method, const char *name,
                     lua_CFunction call) {
  lua_pushlightuserdata(L, (void *)method);
  lua_pushcclosure(L, call, 1);
  lua_setfield(L, -2, name);
}

static void add_collectives(lua_State *L, const CollectiveMethod *method) {
  for (; method->name; method++) {
    add_form(L, method, method->name, call_blocking);
    if (method->nonblocking_name) add_form(L, method, method->nonblocking_name, call_nonblocking);
  }
}

static void add_methods(lua_State *L) {
  handle_open(L, raw_push);
  add_collectives(L, movement_methods);
  add_collectives(L, reduction_methods);
  add_collectives(L, vcollective_methods);
  luaL_setfuncs(L, communicator_methods, 0);
  luaL_setfuncs(L, try_methods, 0);
  luaL_setfuncs(L, p2p_methods, 0);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, open_internal);
  lua_setfield(L, -2, "mpilua.internal");
  lua_pop(L, 2);
}

static void add_serial_part(lua_State *L) {
  int module = lua_gettop(L);
  luaL_requiref(L, "mpilua.serial", luaopen_mpilua_serial, false);
  for (lua_pushnil(L); lua_next(L, module + 1); lua_pop(L, 1)) {
    const char *name = luaL_checkstring(L, -2);
    if (strcmp(name, "internal") == 0) continue;
    lua_pushvalue(L, -1);
    lua_setfield(L, module, name);
  }
  lua_pop(L, 1);
}

static void add_predefined(lua_State *L, const char *name, MPI_Comm comm, Comm *(*attach)(void)) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  handle_new(L)->attach = attach;
  handle_set_place(L, -1, rank, size);
  lua_setfield(L, -2, name);
}

int luaopen_mpilua(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &module_key) == LUA_TTABLE) return 1;
  runtime_start(MPI_THREAD_FUNNELED);
  if (!runtime_is_running()) return luaL_error(L, "cannot load mpilua: MPI has ended");
  random_seed_open(L);
  stuck_set_describer(call_describe_current);
  shutdown_set_check(nonblocking_check_unseen);
  request_open(L, completion_methods);
  add_methods(L);
  lua_newtable(L);
  add_serial_part(L);
  process_open(L);
  luaL_setfuncs(L, completion_functions, 0);
  add_predefined(L, "world", MPI_COMM_WORLD, runtime_world);
  add_predefined(L, "self", MPI_COMM_SELF, runtime_self);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &module_key);
  return 1;
}

/* Lua loads a module with its symbols hidden from other modules, but kernels need the C API. */
static void share_symbols(void) {
  void *library = dlopen(MPILUA_SONAME, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  if (library) dlclose(library);
}

int luaopen_mpilua_serial(lua_State *L) {
  /* One table for the life of the state, so that mpi.SUM stays mpi.SUM when required again. */
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &serial_key) == LUA_TTABLE) return 1;
  share_symbols();
  module_preload(L);
  serial_push(L);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &serial_key);
  return 1;
}

static int open_embedded(lua_State *L, const char *name) {
  module_preload(L);
  embedded_run(L, name);
  return 1;
}

int luaopen_mpilua_ops(lua_State *L) {
  return open_embedded(L, "mpilua.ops");
}

int luaopen_mpilua_lab(lua_State *L) {
  return open_embedded(L, "mpilua.lab");
}

void module_preload(lua_State *L) {
  embedded_preload(L);
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pushcfunction(L, luaopen_mpilua_serial);
  lua_setfield(L, -2, "mpilua.serial");
  lua_pushcfunction(L, luaopen_mpilua);
  lua_setfield(L, -2, "mpilua");
  lua_pop(L, 1);
}
