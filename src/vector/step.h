/* The vector steps: each is one loop over a block of 64-bit lanes. A lane holds a Lua integer, a
 * float, or a truth value as all ones or all zeros. No step traps, whatever its lanes hold, because
 * every branch of a function is computed for every element. */
#ifndef MPILUA_VECTOR_STEP_H
#define MPILUA_VECTOR_STEP_H

#include <stddef.h>
#include <stdint.h>

enum { STEP_WIDTH = 8, STEP_MAX_OPERANDS = 3 };

typedef enum {
  STEP_CONSTANT, /* these two are not run */
  STEP_INPUT,

  STEP_AND,
  STEP_OR,
  STEP_XOR,
  STEP_SELECT, /* the second operand where the first is true, else the third */

  STEP_INTEGER_ADD,
  STEP_INTEGER_SUBTRACT,
  STEP_INTEGER_MULTIPLY,
  STEP_INTEGER_DIVIDE, /* these three give any value for a divisor of 0 */
  STEP_INTEGER_MODULO,
  STEP_INTEGER_FMOD,
  STEP_INTEGER_SHIFT, /* to the left, or by a negative count to the right */
  STEP_INTEGER_EQUAL,
  STEP_INTEGER_LESS,

  STEP_TO_FLOAT,
  STEP_TO_INTEGER,       /* any value for a float that is no integer */
  STEP_MIXED_DIFFERENCE, /* a float with the sign of the exact integer - float, or NaN */

  STEP_ADD,
  STEP_SUBTRACT,
  STEP_MULTIPLY,
  STEP_MULTIPLY_ADD, /* rounds twice, as the two steps would */
  STEP_DIVIDE,
  STEP_MODULO,
  STEP_POWER,
  STEP_EQUAL,
  STEP_LESS,
  STEP_LESS_EQUAL,

  STEP_FLOOR, /* from here on, the C library's function of that name */
  STEP_SQRT,
  STEP_FMOD,
  STEP_POW,
  STEP_EXP,
  STEP_LOG,
  STEP_LOG2,
  STEP_LOG10,
  STEP_SIN,
  STEP_COS,
  STEP_TAN,
  STEP_ASIN,
  STEP_ACOS,
  STEP_ATAN2,
  STEP_SINH,
  STEP_COSH,
  STEP_TANH
} StepKind;

/* Runs over `groups` times STEP_WIDTH lanes, at any alignment. `out` may be exactly an operand.
 * Meanwhile it draws as many bytes from `ahead` on, which may be any address, into the cache. */
void step_run(StepKind kind, void *out, const void *first, const void *second, const void *third,
              size_t groups, const void *ahead);

#endif
