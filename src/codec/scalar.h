/* nil, booleans and numbers to bytes and back. Inline, as the walks spend most of their time here.
 * Nothing in this file raises or allocates. */
#ifndef MPILUA_CODEC_SCALAR_H
#define MPILUA_CODEC_SCALAR_H

#include <lua.h>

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

static inline unsigned char *scalar_write_number(lua_State *L, int index, unsigned char *out) {
  if (lua_isinteger(L, index)) return scalar_write_integer(out, lua_tointeger(L, index));
  double number = lua_tonumber(L, index);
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

static inline size_t scalar_read_signed(const unsigned char *in, size_t available, size_t width,
                                        uint64_t *bits) {
  if (available <= width) return 0;
  uint64_t sign = (uint64_t)1 << (8 * width - 1);
  *bits = (format_read_fixed(in + 1, width) ^ sign) - sign;
  return 1 + width;
}

/* Gives the bits of the integer or float at `in`, where at least one byte is available, and returns
 * its size. Returns 0 if no whole number is there. */
__attribute__((always_inline)) static inline size_t
scalar_read_number(const unsigned char *in, size_t available, uint64_t *bits) {
  if (*in == TAG_FLOAT) return scalar_read_signed(in, available, 8, bits);
  if (*in >= TAG_SMALL_INTEGER && *in < TAG_SHARED) {
    *bits = *in - (uint64_t)TAG_SMALL_INTEGER;
    return 1;
  }
  switch (*in) {
  case TAG_INT8: return scalar_read_signed(in, available, 1, bits);
  case TAG_INT16: return scalar_read_signed(in, available, 2, bits);
  case TAG_INT32: return scalar_read_signed(in, available, 4, bits);
  case TAG_INT64: return scalar_read_signed(in, available, 8, bits);
  default: return 0;
  }
}

/* The same for any scalar, which it pushes. */
__attribute__((always_inline)) static inline size_t
scalar_push(lua_State *L, const unsigned char *in, size_t available) {
  if (*in == TAG_NIL) {
    lua_pushnil(L);
    return 1;
  }
  if (*in == TAG_FALSE || *in == TAG_TRUE) {
    lua_pushboolean(L, *in == TAG_TRUE);
    return 1;
  }
  uint64_t bits = 0;
  size_t size = scalar_read_number(in, available, &bits);
  double number = 0;
  memcpy(&number, &bits, sizeof number);
  if (size && *in == TAG_FLOAT)
    lua_pushnumber(L, number);
  else if (size)
    lua_pushinteger(L, (lua_Integer)bits);
  return size;
}

#endif
