/* Reduction operators: Lua functions, the built-ins and mpi.elementwise. Errors raised here give
 * only the cause; a collective adds the call and the rank. */
#ifndef MPILUA_OPERATOR_OPERATOR_H
#define MPILUA_OPERATOR_OPERATOR_H

#include "operator/kind.h"

/* False if the value cannot be called. Never raises and never allocates. */
bool operator_identify(lua_State *L, int index, Operator *op);

/* Raises if the operator has no meaning for the operand, or for something inside it. */
void operator_check_operand(lua_State *L, int operator_index, int operand_index);

/* Replaces the two values on top, left below right, by their combination. It owns both. */
void operator_combine(lua_State *L, int operator_index);

/* Adds the built-ins and elementwise to the table on top of the stack. */
void operator_open(lua_State *L);

#endif
