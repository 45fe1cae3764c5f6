#include "workflow/hash.h"

#include <lauxlib.h>
#include <stdint.h>

static uint64_t fnv1a(const unsigned char *bytes, size_t size) {
  uint64_t hash = 0xCBF29CE484222325U;
  for (size_t i = 0; i < size; i++) hash = (hash ^ bytes[i]) * 0x100000001B3U;
  return hash;
}

/* SplitMix64's last step. In FNV-1a alone, the low bits depend only on the bytes' low bits. */
static uint64_t mix(uint64_t hash) {
  hash = (hash ^ hash >> 30) * 0xBF58476D1CE4E5B9U;
  hash = (hash ^ hash >> 27) * 0x94D049BB133111EBU;
  return hash ^ hash >> 31;
}

/* hash(string) -> integer */
static int hash_string(lua_State *L) {
  size_t size = 0;
  const char *bytes = luaL_checklstring(L, 1, &size);
  lua_pushinteger(L, (lua_Integer)mix(fnv1a((const unsigned char *)bytes, size)));
  return 1;
}

void hash_open(lua_State *L) {
  lua_pushcfunction(L, hash_string);
  lua_setfield(L, -2, "hash");
}
