/* The bytes of a value, as docs/value-format.md specifies them. Files hold these numbers: never
 * change or reuse one. */
#ifndef MPILUA_CODEC_FORMAT_H
#define MPILUA_CODEC_FORMAT_H

#include <stdint.h>
#include <string.h>

#include "base/cast.h"

typedef enum {
  TAG_NIL = 0x00,
  TAG_FALSE = 0x01,
  TAG_TRUE = 0x02,
  TAG_FLOAT = 0x03,
  TAG_INT8 = 0x04,
  TAG_INT16 = 0x05,
  TAG_INT32 = 0x06,
  TAG_INT64 = 0x07,
  TAG_REFERENCE = 0x08,
  TAG_STRING = 0x09,
  TAG_ARRAY = 0x0A,
  TAG_TABLE = 0x0B,
  TAG_END = 0x0C,
  TAG_END_WITH_METATABLE = 0x0D,
  /* Only trusted input may hold these. */
  TAG_FUNCTION = 0x10,
  TAG_UPVALUE = 0x11,
  TAG_GLOBALS = 0x12,
  TAG_MODULE = 0x13,
  TAG_FIELD = 0x14,
  TAG_REGISTERED = 0x15,
  TAG_HOOKED = 0x16,
  /* Only in payloads: a table whose keys are those of a shape. The shape's number follows, and then
   * a value for each key, none of them a container. A new record has, between the two, the number
   * of keys and the keys, which are that shape's from then on. */
  TAG_RECORD = 0x1C,
  TAG_NEW_RECORD = 0x1D,
  /* Only in payloads: the contents are in the next piece. */
  TAG_STRING_PIECE = 0x1E,
  TAG_ARRAY_PIECE = 0x1F,
  TAG_SHORT_STRING = 0x20,  /* plus the length */
  TAG_SMALL_INTEGER = 0x40, /* plus the value */
  /* Added to the tag of whatever a later reference points at, so that a reader remembers no more
   * than it must. */
  TAG_SHARED = 0x80
} Tag;

enum {
  FORMAT_LONGEST_SHORT_STRING = TAG_SMALL_INTEGER - TAG_SHORT_STRING - 1,
  FORMAT_LARGEST_SMALL_INTEGER = TAG_SHARED - TAG_SMALL_INTEGER - 1,
  FORMAT_SHAPE_BITS = 6,
  FORMAT_SHAPES = 1 << FORMAT_SHAPE_BITS,
  FORMAT_MOST_FIELDS = 32,  /* of a shape */
  FORMAT_COUNT_BYTES = 10,  /* at most */
  FORMAT_MAX_DEPTH = 200000 /* at three slots a level, well within Lua's stack of a million */
};

#define FORMAT_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

static inline unsigned char *format_write_fixed(unsigned char *out, uint64_t value, size_t width) {
  if (!FORMAT_NATIVE_ORDER) value = __builtin_bswap64(value);
  memcpy(out, &value, width);
  return out + width;
}

static inline uint64_t format_read_fixed(const unsigned char *in, size_t width) {
  uint64_t value = 0;
  memcpy(&value, in, width);
  return FORMAT_NATIVE_ORDER ? value : __builtin_bswap64(value);
}

static inline unsigned char *format_write_count(unsigned char *out, uint64_t count) {
  for (; count >= 0x80; count >>= 7) *out++ = (unsigned char)(count | 0x80);
  *out++ = (unsigned char)count;
  return out;
}

/* Returns where the count ends, or NULL if it is cut short or does not fit a size_t. */
static inline const unsigned char *format_read_count(const unsigned char *in,
                                                     const unsigned char *end, size_t *count) {
  size_t value = 0;
  for (unsigned shift = 0; in < end && shift < 8 * sizeof value; shift += 7) {
    size_t byte = *in++;
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) {
      *count = value;
      return value >> shift == byte ? in : NULL;
    }
  }
  return NULL;
}

/* For so few bytes, two moves that overlap are much faster than what a compiler makes of memcpy. */
static inline unsigned char *format_write_short_string(unsigned char *out, const char *text,
                                                       size_t length) {
  *out++ = (unsigned char)(TAG_SHORT_STRING + length);
  if (length >= 16) {
    memcpy(out, text, 16);
    memcpy(out + length - 16, text + length - 16, 16);
  } else if (length >= 8) {
    memcpy(out, text, 8);
    memcpy(out + length - 8, text + length - 8, 8);
  } else if (length >= 4) {
    memcpy(out, text, 4);
    memcpy(out + length - 4, text + length - 4, 4);
  } else if (length > 0) {
    out[0] = (unsigned char)text[0];
    out[length / 2] = (unsigned char)text[length / 2];
    out[length - 1] = (unsigned char)text[length - 1];
  }
  return out + length;
}

/* A table's number of pairs is known only after they are written, so it is patched in as one byte.
 * That loses nothing: Lua rounds the room for pairs up to a power of two as well. */
static inline unsigned char format_pair_class(size_t pairs) {
  return (unsigned char)(pairs <= 1 ? pairs : 65 - (size_t)__builtin_clzll(pairs - 1));
}

/* Turns elements between this machine's byte order and that of files, in either direction. */
static inline void format_order_elements(unsigned char *elements, size_t bytes, Dtype dtype) {
  if (!FORMAT_NATIVE_ORDER) cast_swap_bytes(dtype, elements, bytes);
}

#endif
