/* A depth-first walk through the tables of an operand. Its frames lie on Lua's stack and not on
 * C's, so depth costs only memory, and an error can read the path to its cause from them. */
#ifndef MPILUA_OPERATOR_WALK_H
#define MPILUA_OPERATOR_WALK_H

#include "operator/kind.h"

typedef struct {
  lua_State *L;
  Operator op;
  int base;       /* the stack index below the first frame */
  int frame_size; /* in slots; the last of a frame is the key being visited */
  int depth;
} Walk;

/* Opens a frame whose other slots are on top of the stack, by pushing nil as its key. */
void walk_enter(Walk *walk);

/* Raises a message, formatted as by lua_pushfstring, with the path to where the walk stands. */
_Noreturn void walk_fail(const Walk *walk, const char *format, ...);

/* As lua_call with one result, but adds the path to a message that the call raises. */
void walk_call(const Walk *walk, int argument_count);

#endif
