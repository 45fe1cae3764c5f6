#include "vector/chunk.h"

#include <stdbool.h>
#include <string.h>

#define UNKNOWN_FORMAT "its bytecode is of an unknown version of Lua"

enum {
  TAG_NIL = 0,
  TAG_FALSE = 1,
  TAG_TRUE = 17,
  TAG_INTEGER = 3,
  TAG_FLOAT = 19,
  TAG_SHORT_STRING = 4,
  TAG_LONG_STRING = 20
};

typedef struct {
  const Chunk *chunk;
  size_t offset;
  bool failed;
} Reader;

static void skip(Reader *reader, size_t count) {
  if (count > reader->chunk->size - reader->offset)
    reader->failed = true;
  else
    reader->offset += count;
}

static int read_byte(Reader *reader) {
  skip(reader, 1);
  return reader->failed ? 0 : reader->chunk->bytes[reader->offset - 1];
}

/* Seven bits a byte, the highest first; the last byte is marked. */
static size_t read_size(Reader *reader) {
  size_t size = 0;
  for (int byte = 0; byte < 0x80 && !reader->failed;) {
    byte = read_byte(reader);
    size = size << 7 | (size_t)(byte & 0x7f);
  }
  return size;
}

/* Returns its length. A stored size counts a terminator that is not stored; 0 means no string. */
static size_t skip_string(Reader *reader) {
  size_t size = read_size(reader);
  if (size > 0) skip(reader, --size);
  return size;
}

static bool expect(Reader *reader, const void *bytes, size_t count) {
  skip(reader, count);
  return !reader->failed &&
         memcmp(reader->chunk->bytes + reader->offset - count, bytes, count) == 0;
}

/* The version, and that instructions have 32 bits, and integers and floats 64, in native order. */
static bool read_header(Reader *reader) {
  static const char start[] = "\x1bLua\x54\x00\x19\x93\r\n\x1a\n\x04\x08\x08";
  const int64_t integer = 0x5678;
  const double number = 370.5;
  return expect(reader, start, sizeof start - 1) && expect(reader, &integer, sizeof integer) &&
         expect(reader, &number, sizeof number);
}

static void skip_constant(Reader *reader) {
  int tag = read_byte(reader);
  if (tag == TAG_INTEGER || tag == TAG_FLOAT)
    skip(reader, sizeof(int64_t));
  else if (tag == TAG_SHORT_STRING || tag == TAG_LONG_STRING)
    skip_string(reader);
  else if (tag != TAG_NIL && tag != TAG_FALSE && tag != TAG_TRUE)
    reader->failed = true;
}

const char *chunk_parse(Chunk *chunk) {
  Reader reader = {.chunk = chunk};
  if (!read_header(&reader)) return UNKNOWN_FORMAT;
  read_byte(&reader);   /* the number of upvalues */
  skip_string(&reader); /* the source */
  read_size(&reader);   /* the first line */
  read_size(&reader);   /* the last line */
  chunk->parameter_count = read_byte(&reader);
  if (read_byte(&reader) != 0) return "it takes a variable number of arguments";
  chunk->register_count = read_byte(&reader);
  if (chunk->register_count > CHUNK_MAX_REGISTERS) return "it has too many locals";
  size_t count = read_size(&reader);
  if (count > CHUNK_MAX_INSTRUCTIONS) return CHUNK_TOO_LONG;
  chunk->instruction_count = (int)count;
  chunk->code = reader.offset;
  skip(&reader, count * sizeof(uint32_t));
  count = read_size(&reader);
  if (count > CHUNK_MAX_CONSTANTS) return CHUNK_TOO_LONG;
  for (size_t i = 0; i < count; i++) {
    chunk->constants[i] = (uint16_t)reader.offset;
    skip_constant(&reader);
  }
  return reader.failed ? UNKNOWN_FORMAT : NULL;
}

static int append(lua_State *L, const void *bytes, size_t count, void *context) {
  (void)L;
  Chunk *chunk = context;
  if (count > CHUNK_MAX_BYTES - chunk->size) return 1;
  if (count > 0) memcpy(chunk->bytes + chunk->size, bytes, count);
  chunk->size += count;
  return 0;
}

const char *chunk_dump(lua_State *L, int function, Chunk *chunk) {
  chunk->size = 0;
  lua_pushvalue(L, function);
  int status = lua_dump(L, append, chunk, 1);
  lua_pop(L, 1);
  return status == 0 ? chunk_parse(chunk) : CHUNK_TOO_LONG;
}

uint32_t chunk_instruction(const Chunk *chunk, int index) {
  uint32_t word = 0;
  memcpy(&word, chunk->bytes + chunk->code + (size_t)index * sizeof word, sizeof word);
  return word;
}

void chunk_push_constant(lua_State *L, const Chunk *chunk, int index) {
  Reader reader = {.chunk = chunk, .offset = chunk->constants[index]};
  int tag = read_byte(&reader);
  if (tag == TAG_INTEGER || tag == TAG_FLOAT) {
    union {
      lua_Integer integer;
      lua_Number number;
    } value;
    memcpy(&value, chunk->bytes + reader.offset, sizeof value);
    if (tag == TAG_INTEGER)
      lua_pushinteger(L, value.integer);
    else
      lua_pushnumber(L, value.number);
  } else if (tag == TAG_SHORT_STRING || tag == TAG_LONG_STRING) {
    size_t length = skip_string(&reader);
    lua_pushlstring(L, (const char *)chunk->bytes + reader.offset - length, length);
  } else if (tag == TAG_NIL) {
    lua_pushnil(L);
  } else {
    lua_pushboolean(L, tag == TAG_TRUE);
  }
}
