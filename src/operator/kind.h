/* The kinds of operator: how each is named, and how it combines scalars and the elements of arrays.
 */
#ifndef MPILUA_OPERATOR_KIND_H
#define MPILUA_OPERATOR_KIND_H

#include <lua.h>

#include "base/kernel.h"

typedef enum { OPERATOR_FUNCTION, OPERATOR_BUILTIN, OPERATOR_ELEMENTWISE } OperatorKind;

typedef struct {
  OperatorKind kind;
  Builtin builtin; /* BUILTIN_COUNT for the other kinds */
} Operator;

/* "mpi.SUM", "a Lua function" or "an elementwise function". */
const char *operator_name(Operator op);

/* As operator_combine, for a built-in on two numbers or booleans, without ever raising or
 * allocating. False, with the stack unchanged, where that would raise or the values are something
 * else. */
bool operator_combine_scalars(lua_State *L, Builtin builtin);

/* As a Kernel, for a built-in or an elementwise operator; the latter can raise. */
void operator_combine_elements(lua_State *L, int operator_index, Dtype dtype, void *out,
                               const void *left, const void *right, size_t count);

#endif
