/* The start-up check, on a Lua that is made to lay its tables out differently. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <lauxlib.h>
#include <lualib.h>

#include "binding/module.h"
#include "codec/internals.h"

static int extra_cells;
static int extra_nodes;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void __real_lua_createtable(lua_State *L, int cells, int nodes);
void __wrap_lua_createtable(lua_State *L, int cells, int nodes);

void __wrap_lua_createtable(lua_State *L, int cells, int nodes) {
  __real_lua_createtable(L, cells + extra_cells, nodes + extra_nodes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void run(lua_State *L, const char *script) {
  if (luaL_dostring(L, script)) fail_msg("%s", lua_tostring(L, -1));
}

static void the_api_takes_over_where_the_check_fails(void **state) {
  (void)state;
  extra_cells = 1;
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_requiref(L, "mpilua.serial", luaopen_mpilua_serial, false);
  lua_setglobal(L, "mpi");
  assert_false(internals_are_known);
  run(L, "local value = { 1.5, 'two', { name = mpi.array('int64', { 3, 4 }) } }\n"
         "for _, got in ipairs { mpi.copy(value), mpi.decode(mpi.encode(value)) } do\n"
         "  assert(#got == 3 and got[1] == 1.5 and got[2] == 'two' and got[3].name[2] == 4)\n"
         "end");
  extra_cells = 0;
  extra_nodes = 1;
  run(L, "assert(not mpi.internal.use_internals(true))");
  extra_nodes = 0;
  run(L, "assert(mpi.internal.use_internals(true))");
  lua_close(L);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_api_takes_over_where_the_check_fails)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
