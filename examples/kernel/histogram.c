/* A C kernel: `require "histogram"` gives a function that counts an array's elements into bins. */
#include <lauxlib.h>
#include <mpilua.h>
#include <stdint.h>

/* histogram(samples, low, high, bins) -> counts; what is outside [low, high) is left out. */
static int histogram(lua_State *L) {
  mpilua_Array samples = mpilua_checkarray(L, 1);
  double low = luaL_checknumber(L, 2);
  double high = luaL_checknumber(L, 3);
  lua_Integer bins = luaL_checkinteger(L, 4);
  luaL_argexpected(L, samples.dtype == MPILUA_FLOAT64, 1, "float64 array");
  luaL_argcheck(L, high > low, 3, "the range is empty");
  luaL_argcheck(L, bins > 0, 4, "there must be a bin");

  const double *values = samples.data;
  int64_t *counts = mpilua_newarray(L, MPILUA_INT64, 1, (size_t[]){(size_t)bins});
  for (size_t i = 0; i < samples.size; i++) {
    double position = (values[i] - low) / (high - low) * (double)bins;
    if (position >= 0 && position < (double)bins) counts[(size_t)position]++;
  }
  return 1;
}

int luaopen_histogram(lua_State *L);

int luaopen_histogram(lua_State *L) {
  lua_pushcfunction(L, histogram);
  return 1;
}
