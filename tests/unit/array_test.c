/* Who owns an array's memory. A leak or a late use shows under the sanitizers. */
#include <lauxlib.h>
#include <lualib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "array/array.h"
#include "base/allocate.h"

typedef struct {
  long allocations_left; /* negative for no limit */
  size_t bytes;
} Budget;

static void *allocate(void *data, void *memory, size_t old_size, size_t size) {
  Budget *budget = data;
  if (!memory) old_size = 0;
  if (size > old_size && budget->allocations_left == 0) return NULL;
  if (size > old_size) budget->allocations_left--;
  budget->bytes += size - old_size;
  if (size) return realloc(memory, size);
  free(memory);
  return NULL;
}

static void open_arrays(lua_State *L) {
  lua_newtable(L);
  array_open(L);
  lua_setglobal(L, "mpi");
}

static lua_State *new_state(Budget *budget) {
  *budget = (Budget){.allocations_left = -1};
  lua_State *L = lua_newstate(allocate, budget);
  luaL_requiref(L, LUA_GNAME, luaopen_base, true);
  return L;
}

static void run(lua_State *L, const char *code) {
  if (luaL_dostring(L, code) != LUA_OK) fail_msg("%s", lua_tostring(L, -1));
}

static void recognizes_arrays_in_several_states(void **state) {
  (void)state;
  Budget budgets[2];
  lua_State *states[] = {new_state(&budgets[0]), new_state(&budgets[1])};
  for (int i = 0; i < 2; i++) open_arrays(states[i]);
  for (int i = 0; i < 2; i++) {
    lua_State *L = states[i];
    Array *array = array_new(L, &(Layout){DTYPE_INT16, 2, {3, 5}});
    assert_ptr_equal(array_test(L, -1), array);
    assert_true(array->count == 15 && array->bytes == 30);
    memcpy(lua_newuserdatauv(L, sizeof *array, 0), array, sizeof *array);
    assert_null(array_test(L, -1));
    lua_newtable(L);
    lua_setmetatable(L, -2);
    assert_null(array_test(L, -1));
    lua_pushlightuserdata(L, array);
    assert_null(array_test(L, -1));
    lua_close(L);
  }
}

static void adopts_and_wraps_memory(void **state) {
  (void)state;
  Budget budget;
  lua_State *L = new_state(&budget);
  open_arrays(L);
  for (size_t size = 1; size <= 1 << 20; size *= 32) {
    void *block = memset(allocate_large(size), 7, size);
    const Array *array = array_adopt(L, &(Layout){DTYPE_UINT8, 1, {size}}, &block);
    assert_null(block);
    assert_int_equal(((char *)array->data)[size - 1], 7);
  }
  double mine[] = {1, 2, 3};
  array_wrap(L, &(Layout){DTYPE_FLOAT64, 1, {3}}, mine);
  lua_setglobal(L, "wrapped");
  run(L, "wrapped:slice(2, 3):fill(9)");
  assert_true(mine[0] == 1 && mine[2] == 9);
  assert_non_null(array_wrap(L, &(Layout){DTYPE_FLOAT64, 1, {0}}, NULL)->data);
  lua_close(L);
}

static lua_Integer seen_at_close;

static int report(lua_State *L) {
  seen_at_close = lua_tointeger(L, 1);
  return 0;
}

static void arrays_outlive_the_last_finalizer(void **state) {
  (void)state;
  Budget budget;
  lua_State *L = new_state(&budget);
  lua_register(L, "report", report);
  run(L, "oldest = setmetatable({}, {__gc = function()"
         "  report((large + mpi.zeros('int64', 100000):fill(1)):sum()) end})");
  open_arrays(L);
  run(L, "large = mpi.zeros('int64', 100000):fill(2)");
  lua_close(L);
  assert_int_equal(seen_at_close, 300000);
  assert_int_equal(budget.bytes, 0);
}

static void survives_each_failed_allocation(void **state) {
  (void)state;
  int status = LUA_ERRMEM;
  long allowed = 0;
  for (; status == LUA_ERRMEM; allowed++) {
    Budget budget;
    lua_State *L = new_state(&budget);
    open_arrays(L);
    luaL_loadstring(L,
                    "local a = mpi.zeros('float64', 100, 100):fill(1)"
                    "local b = mpi.array('complex64', {{1, 2}, {3, 4}})"
                    "assert((a + a:transpose())[2]:sum() == 200 and #tostring(b:totable()) > 0)");
    budget.allocations_left = allowed;
    status = lua_pcall(L, 0, 0, 0);
    lua_close(L);
    assert_int_equal(budget.bytes, 0);
  }
  assert_int_equal(status, LUA_OK);
  assert_true(allowed > 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(recognizes_arrays_in_several_states),
                                     cmocka_unit_test(adopts_and_wraps_memory),
                                     cmocka_unit_test(arrays_outlive_the_last_finalizer),
                                     cmocka_unit_test(survives_each_failed_allocation)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
