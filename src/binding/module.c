#include "binding/serial.h"
#include "core/runtime.h"

int luaopen_mpilua(lua_State *L) {
  runtime_start(MPI_THREAD_SINGLE);
  return luaopen_mpilua_serial(L);
}
