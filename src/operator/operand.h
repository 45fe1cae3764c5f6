/* How a built-in or an elementwise operator sees a value, and which values it refuses. */
#ifndef MPILUA_OPERATOR_OPERAND_H
#define MPILUA_OPERATOR_OPERAND_H

#include "operator/walk.h"

typedef enum {
  OPERAND_ELEMENT,
  OPERAND_ARRAY,
  OPERAND_TABLE,  /* goes key by key */
  OPERAND_OBJECT, /* a table or userdata with the built-in's metamethod */
  OPERAND_PAIR    /* {value, location} */
} OperandKind;

OperandKind operand_kind(lua_State *L, Operator op, int index);

/* "a string", "nil", "an array float64[3]". May push one value. */
const char *operand_describe(lua_State *L, int index);

/* Raises if the operator has no meaning for the value. Does not look inside a table. */
void operand_check_value(const Walk *walk, int index, OperandKind kind);

/* The same for the value and all that is in it. Returns true for a table of elements alone. */
bool operand_check(lua_State *L, Operator op, int index);

#endif
