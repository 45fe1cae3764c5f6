/* Lua does not tell its seed. But its generator, xoshiro256**, can be run backwards, and a seed
 * (a, b) is the state {a, 0xff, b, 0}. Where Lua has chosen it, b is the address of the state. A
 * Lua that does any of this differently keeps its seed. */
#include "workflow/random_seed.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/random.h>

enum { MOST_DRAWS = 1 << 24, WORDS = 4 };

static void step_back(uint64_t state[WORDS]) {
  uint64_t odd_words = state[3] >> 45 | state[3] << 19;
  uint64_t shifted = state[1] ^ state[2];
  uint64_t second = shifted ^ shifted << 17 ^ shifted << 34 ^ shifted << 51;
  state[0] ^= odd_words;
  state[2] = state[1] ^ second ^ state[0];
  state[1] = second;
  state[3] = odd_words ^ second;
}

static const void *main_thread(lua_State *L) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  const void *thread = lua_tothread(L, -1);
  lua_pop(L, 1);
  return thread;
}

static bool has_default_seed(lua_State *L, const void *generator) {
  uint64_t state[WORDS];
  memcpy(state, generator, sizeof state);
  for (int draws = 0; draws < MOST_DRAWS; draws++, step_back(state))
    if (state[1] == 0xff && state[3] == 0) return state[2] == (uintptr_t)main_thread(L);
  return false;
}

/* Its upvalues are the generator and the stock function, which finds the first there as its own
 * when it is called directly. That keeps its error messages. */
static int randomseed(lua_State *L) {
  lua_Integer seed[2];
  if (lua_isnone(L, 1) && getrandom(seed, sizeof seed, 0) == sizeof seed) {
    /* Some releases take the first through a float. */
    lua_pushinteger(L, seed[0] / (1 << 11));
    lua_pushinteger(L, seed[1]);
  }
  return lua_tocfunction(L, lua_upvalueindex(2))(L);
}

void random_seed_open(lua_State *L) {
  int top = lua_gettop(L);
  int math = top + 2;
  int stock = top + 3;
  int generator = top + 4;
  luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(L, -1, LUA_MATHLIBNAME) == LUA_TTABLE &&
      lua_getfield(L, math, "randomseed") == LUA_TFUNCTION && lua_iscfunction(L, stock) &&
      lua_getupvalue(L, stock, 1) && !lua_getupvalue(L, stock, 2) &&
      lua_type(L, generator) == LUA_TUSERDATA &&
      lua_rawlen(L, generator) == WORDS * sizeof(uint64_t)) {
    bool needs_seed = has_default_seed(L, lua_touserdata(L, generator));
    lua_pushvalue(L, stock);
    lua_pushcclosure(L, randomseed, 2);
    lua_pushvalue(L, -1);
    lua_setfield(L, math, "randomseed");
    if (needs_seed) lua_call(L, 0, 0);
  }
  lua_settop(L, top);
}
