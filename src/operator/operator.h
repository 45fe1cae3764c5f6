/* Reduction operators: Lua functions, the built-ins and mpi.elementwise. Errors raised here give
 * only the cause; a collective adds the call and the rank. */
#ifndef MPILUA_OPERATOR_OPERATOR_H
#define MPILUA_OPERATOR_OPERATOR_H

#include <lua.h>

#include "base/kernel.h"

typedef enum { OPERATOR_FUNCTION, OPERATOR_BUILTIN, OPERATOR_ELEMENTWISE } OperatorKind;

typedef struct {
  OperatorKind kind;
  Builtin builtin; /* BUILTIN_COUNT for the other kinds */
} Operator;

/* False if the value cannot be called. Never raises and never allocates. */
bool operator_identify(lua_State *L, int index, Operator *op);
/* "mpi.SUM", "a Lua function" or "an elementwise function". */
const char *operator_name(Operator op);

/* Raises if the operator has no meaning for the operand, or for something inside it. */
void operator_check_operand(lua_State *L, int operator_index, int operand_index);

/* Replaces the two values on top, left below right, by their combination. It owns both. */
void operator_combine(lua_State *L, int operator_index);

/* The same for a built-in on two numbers or booleans, without ever raising or allocating. False,
 * with the stack unchanged, where operator_combine would raise or the values are something else. */
bool operator_combine_scalars(lua_State *L, Builtin builtin);

/* As a Kernel, for a built-in or an elementwise operator; the latter can raise. */
void operator_combine_elements(lua_State *L, int operator_index, Dtype dtype, void *out,
                               const void *left, const void *right, size_t count);

/* Adds the built-ins and elementwise to the table on top of the stack. */
void operator_open(lua_State *L);

#endif
