/* Feeds the decoder, with functions off. Each input is tried as it is, as the body of a valid
 * envelope, which takes it past the checksum, and as a message between ranks, which has more tags.
 * Memory must stay in proportion to the input, what decodes must encode and decode again, and
 * filling tables directly must accept the same inputs as Lua's API. */
#include <lauxlib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/module.h"
#include "codec/decoder.h"
#include "codec/plain.h"
#include "codec/stored.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The dearest value per byte is an array with no elements, which takes four. */
enum { MEMORY_PER_BYTE = 160, MEMORY_AT_LEAST = 8192 };

static void require(bool holds, const char *complaint) {
  if (holds) return;
  fprintf(stderr, "%s\n", complaint);
  abort();
}

static size_t memory_in_use(lua_State *L) {
  return (size_t)lua_gc(L, LUA_GCCOUNT) * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB);
}

static int decode_stored(lua_State *L) {
  const Span *input = lua_touserdata(L, 1);
  stored_decode(L, input->data, input->size, false);
  return 1;
}

static int decode_message(lua_State *L) {
  const Span *input = lua_touserdata(L, 1);
  const unsigned char *start = input->data;
  Payload no_pieces = {0};
  decoder_run(
      L, &(Source){
             .start = start, .cursor = start, .end = start + input->size, .payload = &no_pieces});
  return 1;
}

static int decode_plain(lua_State *L) {
  const Span *input = lua_touserdata(L, 1);
  Payload view = payload_view(input->data, input->size);
  return plain_decode(L, &view);
}

static void call_on_top(lua_State *L, const char *function) {
  lua_getfield(L, 1, function);
  lua_insert(L, -2);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) require(false, lua_tostring(L, -1));
}

static bool try_input(lua_State *L, lua_CFunction decode, Span input) {
  lua_gc(L, LUA_GCSTOP);
  size_t before = memory_in_use(L);
  lua_pushcfunction(L, decode);
  lua_pushlightuserdata(L, &input);
  int status = lua_pcall(L, 1, 1, 0);
  require(status == LUA_OK || status == LUA_ERRRUN, "the decoder asked for too much memory");
  require(memory_in_use(L) <= before + MEMORY_AT_LEAST + MEMORY_PER_BYTE * input.size,
          "the decoder took memory out of proportion to its input");
  if (status == LUA_OK) {
    call_on_top(L, "encode");
    call_on_top(L, "decode");
    call_on_top(L, "copy");
  }
  lua_settop(L, 1);
  lua_gc(L, LUA_GCRESTART);
  return status == LUA_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  if (!L) {
    L = luaL_newstate();
    luaL_requiref(L, "mpilua.serial", luaopen_mpilua_serial, false);
  }
  Span input = {(void *)data, size};
  require(internals_are_known, "the layout of this Lua's tables is not known");
  try_input(L, decode_plain, input); /* first, while no collection is due */
  internals_are_known = false;
  bool is_value = try_input(L, decode_message, input);
  internals_are_known = true;
  require(try_input(L, decode_message, input) == is_value, "the two ways disagree");
  try_input(L, decode_stored, input);
  size_t sealed_size = STORED_HEADER_BYTES + size + STORED_CHECKSUM_BYTES;
  unsigned char *sealed = malloc(sealed_size);
  require(sealed, "no memory for the input");
  memcpy(sealed + STORED_HEADER_BYTES, data, size);
  stored_seal(sealed, size);
  try_input(L, decode_stored, (Span){sealed, sealed_size});
  free(sealed);
  lua_gc(L, LUA_GCCOLLECT);
  return 0;
}
