/* The arrays of the C API, in a state that has not opened the module and a process without MPI. */
#include <lauxlib.h>
#include <lualib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "mpilua.h"

static int give_state(void **state) {
  *state = luaL_newstate();
  return 0;
}

static int take_state(void **state) {
  lua_close(*state);
  int has_started = 0;
  MPI_Initialized(&has_started);
  return has_started;
}

/* Evaluates an expression in which `a` is the value on top. The libraries open only now. */
static const char *evaluate(lua_State *L, const char *expression) {
  lua_setglobal(L, "a");
  luaL_openlibs(L);
  (void)luaL_dostring(L, lua_pushfstring(L, "return tostring(%s)", expression));
  return lua_tostring(L, -1);
}

static void each_dtype_has_its_name(void **state) {
  static const char *const names[] = {
      [MPILUA_INT8] = "int8",       [MPILUA_INT16] = "int16",
      [MPILUA_INT32] = "int32",     [MPILUA_INT64] = "int64",
      [MPILUA_UINT8] = "uint8",     [MPILUA_UINT16] = "uint16",
      [MPILUA_UINT32] = "uint32",   [MPILUA_UINT64] = "uint64",
      [MPILUA_FLOAT32] = "float32", [MPILUA_COMPLEX64] = "complex64",
      [MPILUA_FLOAT64] = "float64", [MPILUA_COMPLEX128] = "complex128",
      [MPILUA_BOOL] = "bool"};
  for (mpilua_Dtype dtype = MPILUA_INT8; dtype <= MPILUA_BOOL; dtype++) {
    assert_non_null(mpilua_newarray(*state, dtype, 1, (size_t[]){0}));
    assert_int_equal(dtype, mpilua_checkarray(*state, -1).dtype);
    assert_string_equal(names[dtype], evaluate(*state, "a.dtype"));
    lua_settop(*state, 0);
  }
}

static void a_new_array_is_zero_even_in_reused_memory(void **state) {
  lua_State *L = *state;
  for (int turn = 0; turn < 4; turn++) {
    int32_t *elements = mpilua_newarray(L, MPILUA_INT32, 2, (size_t[]){100, 300});
    assert_int_equal(1, lua_gettop(L));
    elements[301] = 5;
    assert_string_equal("5 5", evaluate(L, "a:get(2, 2) .. ' ' .. a:sum(), a:fill(9)"));
    evaluate(L, "a");
    lua_settop(L, 0);
    for (int i = 0; i < 3; i++) lua_gc(L, LUA_GCCOLLECT);
  }
}

static void a_wrapped_array_and_its_views_are_the_callers_memory(void **state) {
  static double grid[3][2] = {{1, 2}, {3, 4}, {5, 6}};
  mpilua_wraparray(*state, MPILUA_FLOAT64, 2, (size_t[]){3, 2}, grid);
  grid[0][0] = 10;
  assert_string_equal("25.0", evaluate(*state, "a[2]:fill(1) and a:sum()"));
  assert_true(grid[1][1] == 1);
  assert_int_equal(LUA_OK, luaL_dostring(*state, "return a:slice(2, 3)"));
  mpilua_Array view = mpilua_checkarray(*state, -1);
  assert_ptr_equal(grid[1], view.data);
  assert_int_equal(4, view.size);
  assert_int_equal(2, view.axes);
  assert_memory_equal(((size_t[]){2, 2}), view.shape, 2 * sizeof(size_t));
}

typedef struct {
  const char *cause;
  int dtype;
  int axes;
  const size_t *shape;
  void *data;
} Mistake;

static int wrap_mistake(lua_State *L) {
  const Mistake *mistake = lua_touserdata(L, 1);
  mpilua_wraparray(L, (mpilua_Dtype)mistake->dtype, mistake->axes, mistake->shape, mistake->data);
  return 0;
}

static int check_first(lua_State *L) {
  mpilua_checkarray(L, 1);
  return 0;
}

static void assert_raises(lua_State *L, lua_CFunction function, void *argument, const char *cause) {
  lua_pushcfunction(L, function);
  lua_pushlightuserdata(L, argument);
  assert_int_equal(LUA_ERRRUN, lua_pcall(L, 1, 0, 0));
  assert_non_null(strstr(lua_tostring(L, -1), cause));
}

static void mistakes_raise(void **state) {
  assert_raises(*state, check_first, NULL, "array expected");
  double memory[2];
  const size_t one[] = {1};
  Mistake mistakes[] = {{"13 is not a dtype", 13, 1, one, memory},
                        {"-1 is not a dtype", -1, 1, one, memory},
                        {"axes, not 0", MPILUA_BOOL, 0, one, memory},
                        {"axes, not 33", MPILUA_BOOL, 33, one, memory},
                        {"the shape is NULL", MPILUA_BOOL, 1, NULL, memory},
                        {"overflows", MPILUA_INT16, 1, (size_t[]){SIZE_MAX}, memory},
                        {"address NULL", MPILUA_BOOL, 1, one, NULL},
                        {"aligned to 8 bytes", MPILUA_COMPLEX128, 1, one, (char *)memory + 4}};
  for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
    assert_raises(*state, wrap_mistake, &mistakes[i], mistakes[i].cause);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(each_dtype_has_its_name, give_state, take_state),
      cmocka_unit_test_setup_teardown(a_new_array_is_zero_even_in_reused_memory, give_state,
                                      take_state),
      cmocka_unit_test_setup_teardown(a_wrapped_array_and_its_views_are_the_callers_memory,
                                      give_state, take_state),
      cmocka_unit_test_setup_teardown(mistakes_raise, give_state, take_state)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
