/* A table's hash is the sum of those of its pairs, so their order does not matter. */
#include "prompt/fingerprint.h"

#include <lauxlib.h>
#include <math.h>
#include <string.h>

#include "array/array.h"

/* A cycle is cut off by depth, since where a walk first meets it depends on the order of `pairs`.
 * Each table is hashed once for each depth at which it occurs. */
enum { DEEPEST = 32 };

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ hash >> 31) * 0xD6E8FEB86659FD93U + word;
  hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
  return hash ^ hash >> 29;
}

static uint64_t mix_bytes(uint64_t hash, const void *data, size_t size) {
  for (size_t done = 0; done < size; done += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + done, size - done < sizeof word ? size - done : sizeof word);
    hash = mix(hash, word);
  }
  return mix(hash, size);
}

static uint64_t hash_plain(lua_State *L, int index) {
  uint64_t hash = (uint64_t)lua_type(L, index) + 1;
  const Array *array = array_test(L, index);
  if (array) {
    const Layout *layout = &array->layout;
    hash =
        mix_bytes(mix(hash, layout->dtype), layout->shape, (size_t)layout->axes * sizeof(size_t));
    return mix_bytes(hash, array->data, array->bytes);
  }
  if (lua_isinteger(L, index)) return mix(hash, (uint64_t)lua_tointeger(L, index));
  if (lua_type(L, index) == LUA_TNUMBER) {
    lua_Number number = isnan(lua_tonumber(L, index)) ? NAN : lua_tonumber(L, index);
    return mix_bytes(hash, &number, sizeof number);
  }
  if (lua_isstring(L, index)) return mix_bytes(hash, lua_tostring(L, index), lua_rawlen(L, index));
  return mix(hash, (uint64_t)lua_toboolean(L, index));
}

/* The hashes known so far at each depth are in the table at `known + depth`. */
static uint64_t hash_value(lua_State *L, int index, int known, int depth) {
  if (!lua_istable(L, index) || depth == DEEPEST) return hash_plain(L, index);
  const void *table = lua_topointer(L, index);
  bool is_known = lua_rawgetp(L, known + depth, table) != LUA_TNIL;
  uint64_t hash = (uint64_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  if (is_known) return hash;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    int value = lua_gettop(L);
    hash += mix(hash_value(L, value - 1, known, depth + 1), hash_value(L, value, known, depth + 1));
  }
  hash = mix(LUA_TTABLE, hash);
  lua_pushinteger(L, (lua_Integer)hash);
  lua_rawsetp(L, known + depth, table);
  return hash;
}

uint64_t fingerprint_of(lua_State *L, int index) {
  index = lua_absindex(L, index);
  int top = lua_gettop(L);
  luaL_checkstack(L, 3 * DEEPEST + LUA_MINSTACK, NULL);
  for (int depth = 0; depth < DEEPEST; depth++) lua_newtable(L);
  uint64_t hash = hash_value(L, index, top + 1, 0);
  lua_settop(L, top);
  return hash;
}
