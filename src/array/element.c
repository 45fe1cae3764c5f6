/* Single elements to Lua values and back. Elements need not be aligned. */
#include <stdint.h>
#include <string.h>

#include "array/internal.h"
#include "base/simd.h"

typedef int16_t SIMD_UNALIGNED Int16;
typedef int32_t SIMD_UNALIGNED Int32;
typedef int64_t SIMD_UNALIGNED Int64;
typedef uint16_t SIMD_UNALIGNED Uint16;
typedef uint32_t SIMD_UNALIGNED Uint32;
typedef float SIMD_UNALIGNED Float32;
typedef double SIMD_UNALIGNED Float64;

static void push_complex(lua_State *L, double re, double im) {
  lua_createtable(L, 2, 0);
  lua_pushnumber(L, re);
  lua_rawseti(L, -2, 1);
  lua_pushnumber(L, im);
  lua_rawseti(L, -2, 2);
}

void array_push_element(lua_State *L, Dtype dtype, const void *element) {
  const Float32 *narrow = element;
  const Float64 *wide = element;
  switch (dtype) {
  case DTYPE_INT8: lua_pushinteger(L, *(const int8_t *)element); break;
  case DTYPE_INT16: lua_pushinteger(L, *(const Int16 *)element); break;
  case DTYPE_INT32: lua_pushinteger(L, *(const Int32 *)element); break;
  case DTYPE_UINT8: lua_pushinteger(L, *(const uint8_t *)element); break;
  case DTYPE_UINT16: lua_pushinteger(L, *(const Uint16 *)element); break;
  case DTYPE_UINT32: lua_pushinteger(L, *(const Uint32 *)element); break;
  case DTYPE_INT64:
  case DTYPE_UINT64: lua_pushinteger(L, *(const Int64 *)element); break;
  case DTYPE_FLOAT32: lua_pushnumber(L, *narrow); break;
  case DTYPE_FLOAT64: lua_pushnumber(L, *wide); break;
  case DTYPE_COMPLEX64: push_complex(L, narrow[0], narrow[1]); break;
  case DTYPE_COMPLEX128: push_complex(L, wide[0], wide[1]); break;
  default: lua_pushboolean(L, *(const uint8_t *)element);
  }
}

static bool integer_fits(lua_Integer value, Dtype dtype) {
  switch (dtype) {
  case DTYPE_INT8: return value >= INT8_MIN && value <= INT8_MAX;
  case DTYPE_INT16: return value >= INT16_MIN && value <= INT16_MAX;
  case DTYPE_INT32: return value >= INT32_MIN && value <= INT32_MAX;
  case DTYPE_UINT8: return value >= 0 && value <= UINT8_MAX;
  case DTYPE_UINT16: return value >= 0 && value <= UINT16_MAX;
  case DTYPE_UINT32: return value >= 0 && value <= UINT32_MAX;
  default: return true;
  }
}

static bool store_integer(lua_State *L, int index, Dtype dtype, void *element) {
  int whole = 0;
  lua_Integer value = lua_tointegerx(L, index, &whole);
  if (!whole || !integer_fits(value, dtype)) return false;
  switch (dtype_size(dtype)) {
  case 1: *(uint8_t *)element = (uint8_t)value; break;
  case 2: *(Uint16 *)element = (uint16_t)value; break;
  case 4: *(Uint32 *)element = (uint32_t)value; break;
  default: *(Int64 *)element = value;
  }
  return true;
}

static bool read_pair(lua_State *L, int index, double parts[2]) {
  if (!lua_istable(L, index) || lua_rawlen(L, index) != 2) return false;
  for (int part = 0; part < 2; part++) {
    bool is_number = lua_rawgeti(L, index, part + 1) == LUA_TNUMBER;
    parts[part] = lua_tonumber(L, -1);
    lua_pop(L, 1);
    if (!is_number) return false;
  }
  return true;
}

static bool store_complex(lua_State *L, int index, Dtype dtype, void *element) {
  double wide[2] = {0, 0};
  if (lua_type(L, index) == LUA_TNUMBER)
    wide[0] = lua_tonumber(L, index);
  else if (!read_pair(L, index, wide))
    return false;
  float narrow[2] = {(float)wide[0], (float)wide[1]};
  memcpy(element, dtype == DTYPE_COMPLEX64 ? (void *)narrow : (void *)wide, dtype_size(dtype));
  return true;
}

bool array_try_store_element(lua_State *L, int index, Dtype dtype, void *element) {
  if (dtype_is_complex(dtype)) return store_complex(L, index, dtype, element);
  if (lua_type(L, index) != (dtype == DTYPE_BOOL ? LUA_TBOOLEAN : LUA_TNUMBER)) return false;
  switch (dtype) {
  case DTYPE_FLOAT64: *(Float64 *)element = lua_tonumber(L, index); return true;
  case DTYPE_FLOAT32: *(Float32 *)element = (float)lua_tonumber(L, index); return true;
  case DTYPE_BOOL: *(uint8_t *)element = (uint8_t)lua_toboolean(L, index); return true;
  default: return store_integer(L, index, dtype, element);
  }
}

const char *array_describe_misfit(lua_State *L, int index, Dtype dtype) {
  int type = lua_type(L, index);
  const Array *array = array_test(L, index);
  const char *value = NULL;
  if (array)
    value = lua_pushfstring(L, "an array %s", array_describe(L, &array->layout));
  else if (type == LUA_TNUMBER || type == LUA_TBOOLEAN || type == LUA_TNIL)
    value = luaL_tolstring(L, index, NULL);
  else
    value = lua_pushfstring(L, "a %s", lua_typename(L, type));
  const char *hint = dtype_is_complex(dtype) ? ", which takes {re, im} or a number" : "";
  return lua_pushfstring(L, "%s does not fit dtype %s%s", value, dtype_name(dtype), hint);
}

void array_store_element(lua_State *L, int index, Dtype dtype, void *element) {
  if (!array_try_store_element(L, index, dtype, element))
    luaL_error(L, "%s", array_describe_misfit(L, index, dtype));
}

void element_normalize_bools(void *elements, size_t count) {
  uint8_t *bytes = elements;
  for (size_t i = 0; i < count; i++) bytes[i] = bytes[i] != 0;
}
