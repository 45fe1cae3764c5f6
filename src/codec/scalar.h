/* nil, booleans and numbers to bytes and back. Inline, as the walks spend most of their time here.
 * Nothing in this file raises or allocates. */
#ifndef MPILUA_CODEC_SCALAR_H
#define MPILUA_CODEC_SCALAR_H

#include <lua.h>
#include <math.h>

#include "codec/format.h"

_Static_assert(sizeof(lua_Integer) == 8 && sizeof(lua_Number) == 8, "Lua must have 64-bit numbers");

enum { SCALAR_BYTES = 9 /* at most */ };

static inline unsigned char *scalar_write_tagged(unsigned char *out, Tag tag, uint64_t bits,
                                                 size_t width) {
  *out = (unsigned char)tag;
  return format_write_fixed(out + 1, bits, width);
}

static inline unsigned char *scalar_write_integer(unsigned char *out, int64_t value) {
  uint64_t bits = (uint64_t)value;
  if (bits <= FORMAT_LARGEST_SMALL_INTEGER)
    return format_write_fixed(out, TAG_SMALL_INTEGER + bits, 1);
  if (value == (int8_t)value) return scalar_write_tagged(out, TAG_INT8, bits, 1);
  if (value == (int16_t)value) return scalar_write_tagged(out, TAG_INT16, bits, 2);
  if (value == (int32_t)value) return scalar_write_tagged(out, TAG_INT32, bits, 4);
  return scalar_write_tagged(out, TAG_INT64, bits, 8);
}

/* Calls into Lua are the cost here. One settles a float with a fraction, and two most others. */
static inline unsigned char *scalar_write_number(lua_State *L, int index, unsigned char *out) {
  double number = lua_tonumber(L, index);
  bool exact = fabs(number) < 0x1p53;
  if ((!exact || (double)(int64_t)number == number) && lua_isinteger(L, index))
    return scalar_write_integer(out, exact ? (int64_t)number : lua_tointeger(L, index));
  uint64_t bits = 0;
  memcpy(&bits, &number, sizeof bits);
  return scalar_write_tagged(out, TAG_FLOAT, bits, 8);
}

static inline bool scalar_is(int type) {
  return type == LUA_TNUMBER || type == LUA_TBOOLEAN || type == LUA_TNIL;
}

/* Returns the end of what it wrote. */
static inline unsigned char *scalar_write(lua_State *L, int index, int type, unsigned char *out) {
  if (type == LUA_TNUMBER) return scalar_write_number(L, index, out);
  *out = type == LUA_TNIL ? TAG_NIL : lua_toboolean(L, index) ? TAG_TRUE : TAG_FALSE;
  return out + 1;
}

static inline size_t scalar_push_integer(lua_State *L, const unsigned char *in, size_t available,
                                         size_t width) {
  if (available <= width) return 0;
  uint64_t sign = (uint64_t)1 << (8 * width - 1);
  lua_pushinteger(L, (lua_Integer)((format_read_fixed(in + 1, width) ^ sign) - sign));
  return 1 + width;
}

static inline size_t scalar_push_float(lua_State *L, const unsigned char *in, size_t available) {
  if (available < SCALAR_BYTES) return 0;
  uint64_t bits = format_read_fixed(in + 1, 8);
  double number = 0;
  memcpy(&number, &bits, sizeof number);
  lua_pushnumber(L, number);
  return SCALAR_BYTES;
}

/* Pushes the scalar at `in`, where at least one byte is available, and returns its size. Returns 0
 * if no whole scalar is there. */
__attribute__((always_inline)) static inline size_t
scalar_push(lua_State *L, const unsigned char *in, size_t available) {
  if (*in == TAG_FLOAT) return scalar_push_float(L, in, available);
  if (*in >= TAG_SMALL_INTEGER && *in < TAG_SHARED) {
    lua_pushinteger(L, *in - TAG_SMALL_INTEGER);
    return 1;
  }
  switch (*in) {
  case TAG_NIL: lua_pushnil(L); return 1;
  case TAG_FALSE:
  case TAG_TRUE: lua_pushboolean(L, *in == TAG_TRUE); return 1;
  case TAG_INT8: return scalar_push_integer(L, in, available, 1);
  case TAG_INT16: return scalar_push_integer(L, in, available, 2);
  case TAG_INT32: return scalar_push_integer(L, in, available, 4);
  case TAG_INT64: return scalar_push_integer(L, in, available, 8);
  default: return 0;
  }
}

#endif
