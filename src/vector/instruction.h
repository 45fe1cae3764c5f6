/* Lua's instructions, with the many forms that exist for speed reduced to a few actions. */
#ifndef MPILUA_VECTOR_INSTRUCTION_H
#define MPILUA_VECTOR_INSTRUCTION_H

#include <stdbool.h>

#include "vector/chunk.h"

typedef enum {
  ACTION_REFUSE,
  ACTION_JUMP,
  ACTION_MOVE,       /* `count` registers from `target` on = left */
  ACTION_INDEX,      /* target = left[right] */
  ACTION_ARITHMETIC, /* target = left `operation` right */
  ACTION_NOT,        /* target = not left */
  ACTION_COMPARE,    /* skips `next` unless (left `operation` right) == expected */
  ACTION_TEST,       /* skips `next` unless the truth of left == expected; else it is a MOVE */
  ACTION_CALL,       /* `count` registers from `target` on = left(the `arguments` after it) */
  ACTION_RETURN      /* the `arguments` from `target` on */
} Action;

/* As a count of arguments: up to the last result of the call before. Of results: all of them. */
enum { OPEN_COUNT = -1 };

typedef enum {
  SOURCE_NIL,
  SOURCE_BOOLEAN,
  SOURCE_INTEGER,
  SOURCE_FLOAT,
  SOURCE_REGISTER,
  SOURCE_CONSTANT,
  SOURCE_UPVALUE
} SourceKind;

typedef struct {
  SourceKind kind;
  int number; /* the value for the first four kinds, an index for the others */
} Source;

typedef struct {
  Action action;
  int operation; /* as for lua_arith or lua_compare */
  Source left;
  Source right;
  int target;
  int count;
  int arguments;
  int next; /* always further on */
  bool expected;
  const char *refusal;
  uint64_t live; /* a bit for each register whose value before this instruction may yet be read */
} Instruction;

void instruction_decode_all(const Chunk *chunk, Instruction instructions[CHUNK_MAX_INSTRUCTIONS]);

#endif
