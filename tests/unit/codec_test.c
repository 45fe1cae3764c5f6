/* What the core relies on in a payload. The specs cover the values themselves. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "array/array.h"
#include "base/allocate.h"
#include "binding/module.h"
#include "codec/codec.h"
#include "codec/format.h"
#include "codec/internals.h"
#include "codec/plain.h"

enum { THRESHOLD = 64 };

static lua_State *L;
static Payload payload;

static int set_up(void **state) {
  (void)state;
  L = luaL_newstate();
  luaL_openlibs(L);
  luaL_requiref(L, "mpilua.serial", luaopen_mpilua_serial, false);
  lua_setglobal(L, "mpi");
  return 0;
}

static int tear_down(void **state) {
  (void)state;
  payload_free(&payload);
  lua_close(L);
  return 0;
}

static void push(const char *expression) {
  lua_pushfstring(L, "return %s", expression);
  if (luaL_loadstring(L, lua_tostring(L, -1)) || lua_pcall(L, 0, 1, 0))
    fail_msg("%s", lua_tostring(L, -1));
  lua_remove(L, -2);
}

/* Leaves the value at 1, and what keeps its pieces alive at 2. */
static void encode(const char *expression) {
  payload_free(&payload);
  lua_settop(L, 0);
  push(expression);
  codec_encode(L, -1, &payload, THRESHOLD);
  assert_int_equal(lua_gettop(L), 2);
}

static void decode_and_check(Payload *source, const char *condition) {
  int top = lua_gettop(L);
  codec_decode(L, source);
  assert_int_equal(lua_gettop(L), top + 1);
  lua_setglobal(L, "got");
  push(condition);
  assert_true(lua_toboolean(L, -1));
}

/* As the transport does on a receiver. */
static void own_pieces(void) {
  for (size_t i = 0; i < payload_piece_count(&payload); i++) {
    Span *piece = &payload_pieces(&payload)[i];
    piece->data = memcpy(allocate_large(piece->size), piece->data, piece->size);
  }
  payload.owns_pieces = true;
}

static void bare_values_lend_their_own_memory(void **state) {
  (void)state;
  encode("mpi.zeros('int8', 65)");
  assert_int_equal(payload_piece_count(&payload), 1);
  assert_ptr_equal(payload_pieces(&payload)->data, array_test(L, 1)->data);
  encode("('x'):rep(65)");
  assert_int_equal(payload_piece_count(&payload), 1);
  assert_ptr_equal(payload_pieces(&payload)->data, lua_tostring(L, 1));
  encode("{('x'):rep(64), mpi.zeros('int8', 64)}");
  assert_int_equal(payload_piece_count(&payload), 0);
}

static void pieces_outlive_their_table(void **state) {
  (void)state;
  encode("(function() t = {{('x'):rep(99)}, mpi.zeros('int64', 9000):fill(7)} "
         "weak = setmetatable({t[2]}, {__mode = 'v'}) return t end)()");
  push("(function() t[1][1], t[1], t[2] = nil collectgarbage() end)()");
  decode_and_check(&payload, "weak[1] and got[1][1] == ('x'):rep(99) and got[2]:sum() == 63000");
}

static void a_repeated_piece_travels_once(void **state) {
  (void)state;
  encode("(function(s, a) return {s, a, s, a} end)(('x'):rep(99), mpi.zeros('int64', 99))");
  assert_int_equal(payload_piece_count(&payload), 2);
  decode_and_check(&payload, "#got[3] == 99 and rawequal(got[2], got[4])");
}

static void arrays_adopt_owned_pieces_and_copy_borrowed_ones(void **state) {
  (void)state;
  encode("mpi.zeros('float64', 9000):fill(2)");
  codec_decode(L, &payload);
  assert_ptr_not_equal(array_test(L, -1)->data, array_test(L, 1)->data);
  own_pieces();
  void *block = payload_pieces(&payload)->data;
  decode_and_check(&payload, "got:sum() == 18000");
  push("got");
  assert_ptr_equal(array_test(L, -1)->data, block);
  assert_null(payload_pieces(&payload)->data);
  encode("{('y'):rep(99), ('z'):rep(99)}");
  own_pieces();
  decode_and_check(&payload, "got[1] .. got[2] == ('y'):rep(99) .. ('z'):rep(99)");
}

static void the_head_may_be_an_unaligned_view(void **state) {
  (void)state;
  encode("(function(t) return {t, t, 0.5, 1 << 40, mpi.array('float64', {1.5})} end){}");
  unsigned char packet[100];
  size_t size = payload.head.size;
  for (size_t shift = 0; shift < 8; shift++) {
    Payload view = {.head = {memcpy(packet + shift, payload.head.data, size), size, 0}};
    decode_and_check(&view, "got[1] == got[2] and got[3] + got[5][1] == 2 and got[4] == 1 << 40");
    assert_memory_equal(packet + shift, payload.head.data, size);
  }
}

static void only_names_functions_and_hooks_are_fragile(void **state) {
  (void)state;
  push("(function() plain, hooked = {}, {} mpi.register('plain', plain) "
       "mpi.register('hooked', hooked, {encode = tostring, decode = tostring}) end)()");
  const char *sturdy[] = {"1", "('x'):rep(99)", "{a = {mpi.zeros('bool', 99)}}",
                          "setmetatable({}, {__index = {}})"};
  const char *fragile[] = {"function() end",           "{math.floor}",
                           "setmetatable({}, plain)",  "{setmetatable({}, hooked)}",
                           "setmetatable({}, string)", "setmetatable({}, {__index = _G})"};
  for (size_t i = 0; i < sizeof sturdy / sizeof *sturdy; i++) {
    encode(sturdy[i]);
    assert_false(payload.fragile);
  }
  for (size_t i = 0; i < sizeof fragile / sizeof *fragile; i++) {
    encode(fragile[i]);
    assert_true(payload.fragile);
  }
}

static void scalars_take_the_same_bytes_either_way(void **state) {
  (void)state;
  const char *scalars[] = {"nil", "false", "true", "0", "-200", "math.maxinteger", "-0.0", "2.5"};
  for (size_t i = 0; i < sizeof scalars / sizeof *scalars; i++) {
    encode(scalars[i]);
    Payload quick = {0};
    assert_true(plain_encode(L, 1, &quick, SIZE_MAX));
    assert_int_equal(quick.head.size, payload.head.size);
    assert_memory_equal(quick.head.data, payload.head.data, payload.head.size);
    assert_true(plain_decode(L, &quick));
    assert_true(lua_rawequal(L, 1, 3));
    payload_free(&quick);
  }
  encode("'1'");
  assert_false(plain_decode(L, &payload));
  assert_false(plain_encode(L, 1, &payload, SIZE_MAX));
  assert_int_equal(lua_gettop(L), 2);
}

static void peeks_at_bare_arrays_only(void **state) {
  (void)state;
  Layout layout;
  const void *elements = NULL;
  const char *arrays[] = {"mpi.array('int16', {{1, 2, 3}})",
                          "mpi.zeros('float32', 300, 2):fill(1)"};
  for (size_t i = 0; i < 2; i++) {
    encode(arrays[i]);
    assert_true(codec_peek_array(&payload, &layout, &elements));
    assert_true(layout_equal(&layout, &array_test(L, 1)->layout));
    assert_memory_equal(elements, array_test(L, 1)->data, array_test(L, 1)->bytes);
  }
  encode("{mpi.zeros('int8', 99)}");
  assert_false(codec_peek_array(&payload, &layout, &elements));
}

/* A light userdata may hold the address of an object in the same value. */
static void a_light_userdata_is_not_the_object_at_its_address(void **state) {
  (void)state;
  push("(function() t = {} return t end)()");
  lua_pushlightuserdata(L, (void *)lua_topointer(L, -1));
  lua_setglobal(L, "pointer");
  lua_pushlightuserdata(L, NULL);
  lua_setglobal(L, "null");
  encode("(function() package.loaded.m = {p = pointer, n = null} return {t, pointer, null} end)()");
  decode_and_check(&payload, "type(got[1]) == 'table' and got[2] == pointer and got[3] == null");
}

static void records_send_their_keys_once(void **state) {
  (void)state;
  encode(
      "(function(t) for i = 1, 5000 do t[i] = {first = true, second = i % 9} end return t end){}");
  if (internals_are_known) assert_in_range(payload.head.size, 4 * 5000, 5 * 5000);
  decode_and_check(&payload, "#got == 5000 and got[5000].first and got[5000].second == 5");
}

static int decode_view(lua_State *thread) {
  codec_decode(thread, lua_touserdata(thread, 1));
  return 1;
}

static void damaged_records_are_refused(void **state) {
  (void)state;
  static const struct {
    unsigned char bytes[8];
    size_t size;
    const char *complaint;
  } cases[] = {{{TAG_RECORD, 0, TAG_TRUE}, 3, "unknown shape"},
               {{TAG_RECORD, FORMAT_SHAPES, TAG_TRUE}, 3, "unknown shape"},
               {{TAG_NEW_RECORD, FORMAT_SHAPES, 1, 0x21, 'x', TAG_TRUE}, 6, "impossible shape"},
               {{TAG_NEW_RECORD, 0, 0}, 3, "impossible shape"},
               {{TAG_NEW_RECORD, 0, FORMAT_MOST_FIELDS + 1}, 3, "impossible shape"},
               {{TAG_NEW_RECORD, 0, 1, TAG_TRUE, TAG_TRUE}, 5, "has no name"},
               {{TAG_NEW_RECORD, 0, 1, 0x21, 'x'}, 5, "ends inside"},
               {{TAG_NEW_RECORD, 0, 1, 0x21, 'x', TAG_RECORD, 0, TAG_TRUE}, 8, "no whole value"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    Payload view = payload_view(cases[i].bytes, cases[i].size);
    lua_pushcfunction(L, decode_view);
    lua_pushlightuserdata(L, &view);
    assert_int_equal(lua_pcall(L, 1, 1, 0), LUA_ERRRUN);
    assert_non_null(strstr(lua_tostring(L, -1), cases[i].complaint));
  }
}

#define CODEC_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(bare_values_lend_their_own_memory),
                                     CODEC_TEST(pieces_outlive_their_table),
                                     CODEC_TEST(a_repeated_piece_travels_once),
                                     CODEC_TEST(arrays_adopt_owned_pieces_and_copy_borrowed_ones),
                                     CODEC_TEST(the_head_may_be_an_unaligned_view),
                                     CODEC_TEST(only_names_functions_and_hooks_are_fragile),
                                     CODEC_TEST(scalars_take_the_same_bytes_either_way),
                                     CODEC_TEST(peeks_at_bare_arrays_only),
                                     CODEC_TEST(records_send_their_keys_once),
                                     CODEC_TEST(damaged_records_are_refused),
                                     CODEC_TEST(a_light_userdata_is_not_the_object_at_its_address)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
