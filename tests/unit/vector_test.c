/* What Lua code cannot ask of the translator: any alignment, results in place, other bytecode. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <lauxlib.h>
#include <string.h>

#include "vector/chunk.h"
#include "vector/vector.h"

enum { COUNT = 1100, UNTOUCHED = 0x55 };

static int open_lua(void **state) {
  *state = luaL_newstate();
  return *state == NULL;
}

static int close_lua(void **state) {
  lua_close(*state);
  return 0;
}

static lua_State *with_function(void **state, const char *source) {
  lua_State *L = *state;
  lua_settop(L, 0);
  assert_int_equal(luaL_dostring(L, source), LUA_OK);
  return L;
}

static void put(unsigned char *elements, Dtype dtype, size_t index, int32_t narrow) {
  int64_t wide = narrow;
  size_t size = dtype_size(dtype);
  memcpy(elements + index * size, dtype == DTYPE_INT32 ? (void *)&narrow : (void *)&wide, size);
}

static void check_placement(lua_State *L, Dtype dtype, size_t misalignment, int out) {
  static _Alignas(8) unsigned char memory[4][COUNT * 8 + 8];
  unsigned char *left = memory[0] + misalignment;
  unsigned char *right = memory[1] + misalignment;
  for (int32_t i = 0; i < COUNT; i++) {
    put(left, dtype, (size_t)i, i);
    put(right, dtype, (size_t)i, i * 31 % 997);
    put(memory[3], dtype, (size_t)i, i > i * 31 % 997 ? i - i * 31 % 997 : i);
  }
  VectorSignature signature = {dtype, 2, {{.dtype = dtype}, {.dtype = dtype}}};
  size_t done = vector_apply(L, 1, &signature, memory[out] + misalignment,
                             (const void *[]){left, right}, COUNT);
  assert_int_equal(done, COUNT);
  assert_memory_equal(memory[out] + misalignment, memory[3], COUNT * dtype_size(dtype));
  assert_int_equal(lua_gettop(L), 1);
}

static void writes_over_either_input_at_any_alignment(void **state) {
  lua_State *L = with_function(state, "return function(a, b) return a > b and a - b or a end");
  for (size_t misalignment = 0; misalignment < 8; misalignment++) {
    for (int out = 0; out < 3; out++) {
      check_placement(L, DTYPE_INT32, misalignment, out);
      check_placement(L, DTYPE_INT64, misalignment, out);
    }
  }
}

static void check_stops_at(lua_State *L, size_t stop, int32_t bad_element) {
  int32_t in[COUNT];
  int8_t out[COUNT];
  for (size_t i = 0; i < COUNT; i++) in[i] = i == stop ? bad_element : 100;
  memset(out, UNTOUCHED, sizeof out);
  VectorSignature signature = {DTYPE_INT8, 1, {{.dtype = DTYPE_INT32}}};
  assert_int_equal(vector_apply(L, 1, &signature, out, (const void *[]){in}, COUNT), stop);
  for (size_t i = 0; i < COUNT; i++) assert_int_equal(out[i], i < stop ? 10 : UNTOUCHED);
}

static void stops_before_an_error_and_leaves_the_rest(void **state) {
  lua_State *L = with_function(state, "return function(a) return 1000 // a end");
  for (size_t stop = 0; stop <= COUNT; stop += 25) {
    check_stops_at(L, stop, 0);
    check_stops_at(L, stop, 1);
  }
}

static void refuses_bytecode_of_another_format(void **state) {
  enum { HEADER_BYTES = 31 };
  lua_State *L = with_function(state, "return function(a) return a * 0.5 end");
  Chunk chunk;
  assert_null(chunk_dump(L, 1, &chunk));
  for (size_t i = 0; i < HEADER_BYTES; i++) {
    chunk.bytes[i]++;
    assert_non_null(strstr(chunk_parse(&chunk), "unknown version"));
    chunk.bytes[i]--;
  }
  assert_null(chunk_parse(&chunk));
  chunk.size = chunk.constants[0] + 1U;
  assert_non_null(chunk_parse(&chunk));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(writes_over_either_input_at_any_alignment),
                                     cmocka_unit_test(stops_before_an_error_and_leaves_the_rest),
                                     cmocka_unit_test(refuses_bytecode_of_another_format)};
  return cmocka_run_group_tests(tests, open_lua, close_lua);
}
