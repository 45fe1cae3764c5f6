/* The code and constants of a Lua function, read from what lua_dump writes in Lua 5.4. */
#ifndef MPILUA_VECTOR_CHUNK_H
#define MPILUA_VECTOR_CHUNK_H

#include <lua.h>
#include <stddef.h>
#include <stdint.h>

enum {
  CHUNK_MAX_BYTES = 4096,
  CHUNK_MAX_INSTRUCTIONS = 256,
  CHUNK_MAX_CONSTANTS = 256,
  CHUNK_MAX_REGISTERS = 64
};

#define CHUNK_TOO_LONG "it is too long"

typedef struct {
  unsigned char bytes[CHUNK_MAX_BYTES];
  size_t size;
  int parameter_count;
  int register_count;
  int instruction_count;
  size_t code; /* like the constants, an offset into the bytes */
  uint16_t constants[CHUNK_MAX_CONSTANTS];
} Chunk;

/* Each gives NULL, or the reason why the function cannot be translated. */
const char *chunk_dump(lua_State *L, int function, Chunk *chunk);
const char *chunk_parse(Chunk *chunk); /* of `bytes` and `size` */

uint32_t chunk_instruction(const Chunk *chunk, int index);
void chunk_push_constant(lua_State *L, const Chunk *chunk, int index);

#endif
