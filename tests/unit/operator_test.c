/* What the collectives rely on beyond what calling an operator shows. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <lauxlib.h>
#include <lualib.h>

#include "binding/module.h"
#include "operator/operator.h"

/* combine(op, left, right) -> result */
static int combine(lua_State *L) {
  operator_combine(L, 1);
  assert_int_equal(lua_gettop(L), 2);
  return 1;
}

static int open_module(void **state) {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  luaL_requiref(L, "mpi", luaopen_mpilua_serial, 1);
  lua_register(L, "combine", combine);
  *state = L;
  return 0;
}

static int close_module(void **state) {
  lua_close(*state);
  return 0;
}

static lua_State *run(void **state, const char *source) {
  lua_State *L = *state;
  lua_settop(L, 0);
  if (luaL_dostring(L, source) != LUA_OK) fail_msg("%s", lua_tostring(L, -1));
  return L;
}

static void reuses_what_is_held_once(void **state) {
  run(state, "local function make() return {words = {a = 1}, data = mpi.array('int8', {2})} end\n"
             "local left = make()\n"
             "local words, data = left.words, left.data\n"
             "local sum = combine(mpi.SUM, left, make())\n"
             "assert(sum == left and sum.words == words and rawequal(sum.data, data))\n"
             "assert(words.a == 2 and data[1] == 4)");
}

static void does_not_change_what_an_object_also_holds(void **state) {
  run(state, "local part = {1}\n"
             "local object = setmetatable({part = part}, {__add = error})\n"
             "local sum = combine(mpi.SUM, {part, object}, {{10}})\n"
             "assert(sum[1][1] == 11 and sum[2].part[1] == 1)");
}

static void hands_whole_values_to_a_function(void **state) {
  run(state, "assert(combine(function(a, b) return b, a end, nil, 2) == 2)\n"
             "assert(combine(string.rep, 'a', 2) == 'aa')");
}

static void *refuse_memory(void *context, void *block, size_t old_size, size_t size) {
  (void)context, (void)block, (void)old_size, (void)size;
  fail_msg("memory was asked for");
  return NULL;
}

static void identifies_and_combines_scalars_without_memory(void **state) {
  lua_State *L =
      run(state, "return mpi.MAX, mpi.elementwise(print), setmetatable({}, {__call = print}), "
                 "setmetatable({}, {}), 1.5, 2");
  void *context = NULL;
  lua_Alloc allocator = lua_getallocf(L, &context);
  lua_setallocf(L, refuse_memory, NULL);
  Operator op;
  assert_true(operator_identify(L, 1, &op) && op.builtin == BUILTIN_MAX);
  assert_true(operator_identify(L, 2, &op) && op.kind == OPERATOR_ELEMENTWISE);
  assert_true(operator_identify(L, 3, &op) && op.kind == OPERATOR_FUNCTION);
  assert_false(operator_identify(L, 4, &op) || operator_identify(L, 5, &op));
  assert_false(operator_identify(L, 7, &op));
  assert_false(operator_combine_scalars(L, BUILTIN_BAND));
  assert_int_equal(lua_gettop(L), 6);
  assert_true(operator_combine_scalars(L, BUILTIN_SUM));
  assert_true(lua_gettop(L) == 5 && lua_tonumber(L, 5) == 3.5);
  lua_setallocf(L, allocator, context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(reuses_what_is_held_once),
      cmocka_unit_test(does_not_change_what_an_object_also_holds),
      cmocka_unit_test(hands_whole_values_to_a_function),
      cmocka_unit_test(identifies_and_combines_scalars_without_memory)};
  return cmocka_run_group_tests(tests, open_module, close_module);
}
