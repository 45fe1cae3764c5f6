/* Feeds mpi.decode, with functions off. Each input is tried as it is, and as the body of a valid
 * envelope, which takes it past the checksum. Memory must stay in proportion to the input, and what
 * decodes must encode and decode again. */
#include <lauxlib.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "binding/module.h"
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

static int decode_span(lua_State *L) {
  const Span *input = lua_touserdata(L, 1);
  stored_decode(L, input->data, input->size, false);
  return 1;
}

static void call_on_top(lua_State *L, const char *function) {
  lua_getfield(L, 1, function);
  lua_insert(L, -2);
  if (lua_pcall(L, 1, 1, 0) != LUA_OK) require(false, lua_tostring(L, -1));
}

static void try_input(lua_State *L, Span input) {
  lua_gc(L, LUA_GCSTOP);
  size_t before = memory_in_use(L);
  lua_pushcfunction(L, decode_span);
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
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static lua_State *L;
  if (!L) {
    L = luaL_newstate();
    luaL_requiref(L, "mpilua.serial", luaopen_mpilua_serial, false);
  }
  try_input(L, (Span){(void *)data, size});
  size_t sealed_size = STORED_HEADER_BYTES + size + STORED_CHECKSUM_BYTES;
  unsigned char *sealed = malloc(sealed_size);
  require(sealed, "no memory for the input");
  memcpy(sealed + STORED_HEADER_BYTES, data, size);
  stored_seal(sealed, size);
  try_input(L, (Span){sealed, sealed_size});
  free(sealed);
  lua_gc(L, LUA_GCCOLLECT);
  return 0;
}
