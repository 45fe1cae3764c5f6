/* What a function takes from outside itself: constants, upvalues, and fields of tables that those
 * reach. All are read once, as they are now, which is sound since no Lua code runs meanwhile. */
#ifndef MPILUA_VECTOR_ENVIRONMENT_H
#define MPILUA_VECTOR_ENVIRONMENT_H

#include "vector/instruction.h"
#include "vector/library.h"

enum { ENVIRONMENT_MAX_OBJECTS = 64 };

typedef struct {
  const char *name; /* under which it was first found, or NULL */
  const LibraryFunction *function;
} Object;

/* Objects stay on Lua's stack, in order, above `base`. */
typedef struct {
  lua_State *L;
  int function;
  int base;
  Graph *graph;
  const Chunk *chunk;
  Object objects[ENVIRONMENT_MAX_OBJECTS];
  int object_count;
  bool overflowed;
} Environment;

Environment environment_start(lua_State *L, int function, Graph *graph, const Chunk *chunk);

/* Pops the value on top of the stack. */
Value environment_take(Environment *environment, const char *name);

/* For any source but a register. */
Value environment_read(Environment *environment, Source source);

/* These give NULL, or the reason why the function cannot be translated. */
const char *environment_index(Environment *environment, Value table, Value key, Value *field);
const char *environment_check_equality(const Environment *environment, Value left, Value right);

#endif
