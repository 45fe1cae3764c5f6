/* Counts the codec's allocations and fails each in turn. The linker sends the C library's here, and
 * Lua's take the same way. Under the sanitizer a leak on any of these paths fails the test. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "binding/module.h"
#include "codec/stored.h"

static struct {
  long count;
  long first_failure; /* 0: none */
  long failures; /* in a row: the codec asks for each part, then Lua, and Lua again after collecting
                  */
  size_t largest;
} allocations;

static bool grant(size_t size) {
  if (size > allocations.largest) allocations.largest = size;
  long past = ++allocations.count - allocations.first_failure;
  return allocations.first_failure == 0 || past < 0 || past >= allocations.failures;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
  return grant(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
  return grant(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
  return grant(size) ? __real_realloc(block, size) : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
  (void)context, (void)old_size;
  if (size > 0) return __wrap_realloc(block, size);
  free(block);
  return NULL;
}

static const char program[] =
    "local mpi = require 'mpilua.serial'\n"
    "local Box = {}\n"
    "mpi.register('Box', Box, {encode = function(box) return {box[1]} end,\n"
    "                          decode = function(list) return setmetatable(list, Box) end})\n"
    "local count, class, deep, records = 5, {}, {'core'}, {}\n"
    "class.first = setmetatable({}, class)\n"
    "for _ = 1, 40 do deep = {deep} end\n"
    "for i = 1, 60 do records[i] = {identity = i} end\n"
    "local value = {records, deep, class, ('x'):rep(9000), mpi.zeros('int64', 5000), math.floor,\n"
    "  setmetatable({7}, Box), function() count = count + 1 end, function() return count, mpi "
    "end}\n"
    "function check(got)\n"
    "  for _ = 1, 40 do got[2] = got[2][1] end\n"
    "  got[8]()\n"
    "  assert(got[1][60].identity == 60 and got[2][1] == 'core' and #got[4] == 9000\n"
    "    and getmetatable(got[3].first) == got[3] and #got[5] == 5000 and got[6] == math.floor\n"
    "    and got[7][1] == 7 and getmetatable(got[7]) == Box and got[9]() == 6)\n"
    "end\n"
    "local trusting, record = {functions = true}, {count = 1, sum = 2.5, name = 'x'}\n"
    "function copy() return mpi.copy(value) end\n"
    "function store() return mpi.decode(mpi.encode(value), trusting) end\n"
    "local flat = {math.floor}\n"
    "for i = 2, 250 do flat[i] = {identity = i, name = 'n' .. i % 3} end\n"
    "function send_flat() return mpi.copy(flat) end\n"
    "function check_flat(got)\n"
    "  for i = 2, 250 do assert(got[i].identity == i and got[i].name == 'n' .. i % 3) end\n"
    "end\n"
    "function copy_record() return mpi.copy(record) end\n"
    "decode = mpi.decode\n";

static int set_up(void **state) {
  lua_State *L = *state = lua_newstate(allocate, NULL);
  luaL_openlibs(L);
  module_preload(L);
  return luaL_dostring(L, program);
}

static int tear_down(void **state) {
  lua_close(*state);
  return 0;
}

static int call_failing(lua_State *L, int arguments, long first_failure, long failures) {
  allocations.count = 0;
  allocations.largest = 0;
  allocations.first_failure = first_failure;
  allocations.failures = failures;
  int status = lua_pcall(L, arguments, 1, 0);
  allocations.first_failure = 0;
  return status;
}

/* Every call ends with the right value or a complaint about memory. */
static void fail_each_allocation(lua_State *L, const char *function, const char *check,
                                 long failures) {
  long errors = 0;
  bool reached = true;
  for (long turn = 1; reached; turn++) {
    lua_settop(L, 0);
    lua_getglobal(L, check);
    lua_getglobal(L, function);
    int status = call_failing(L, 0, turn, failures);
    reached = allocations.count >= turn;
    if (status == LUA_OK) {
      assert_int_equal(lua_pcall(L, 1, 0, 0), LUA_OK);
    } else {
      assert_non_null(strstr(lua_tostring(L, -1), "not enough memory"));
      errors++;
    }
  }
  assert_true(errors >= (failures > 4 ? 200 : 5));
}

static void survives_each_failure(void **state) {
  const long runs[] = {1, 2, 5, 1000000};
  for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
    fail_each_allocation(*state, "copy", "check", runs[i]);
    fail_each_allocation(*state, "store", "check", runs[i]);
    fail_each_allocation(*state, "send_flat", "check_flat", runs[i]);
  }
}

static void a_small_record_takes_only_its_table(void **state) {
  lua_State *L = *state;
  lua_gc(L, LUA_GCSTOP);
  for (int run = 0; run < 2; run++) { /* the first grows Lua's stack */
    lua_getglobal(L, "copy_record");
    assert_int_equal(call_failing(L, 0, 0, 0), LUA_OK);
  }
  assert_int_equal(allocations.count, 2);
}

static void huge_claims_allocate_nothing(void **state) {
  static const unsigned char claims[][8] = {{0x0B, 0, 0xFF, 0xFF, 0xFF, 0x7F}, /* a list */
                                            {0x0B, 28},                        /* pairs */
                                            {0x09, 0xFF, 0xFF, 0xFF, 0x7F},    /* a string */
                                            {0x0A, 9, 1, 0xFF, 0xFF, 0xFF, 0x7F}};
  lua_State *L = *state;
  for (size_t i = 0; i < sizeof claims / sizeof *claims; i++) {
    unsigned char input[STORED_HEADER_BYTES + sizeof *claims + STORED_CHECKSUM_BYTES];
    memcpy(input + STORED_HEADER_BYTES, claims[i], sizeof *claims);
    stored_seal(input, sizeof *claims);
    lua_getglobal(L, "decode");
    lua_pushlstring(L, (const char *)input, sizeof input);
    assert_int_equal(call_failing(L, 1, 0, 0), LUA_ERRRUN);
    assert_non_null(strstr(lua_tostring(L, -1), "damaged"));
    assert_true(allocations.largest < 4096);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(survives_each_failure),
                                     cmocka_unit_test(a_small_record_takes_only_its_table),
                                     cmocka_unit_test(huge_claims_allocate_nothing)};
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
