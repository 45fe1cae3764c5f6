/* A built-in or an elementwise operator applied to two whole values. */
#ifndef MPILUA_OPERATOR_MERGE_H
#define MPILUA_OPERATOR_MERGE_H

#include "operator/kind.h"

/* Replaces the two values on top by their combination, which is built out of their parts. */
void merge_owned(lua_State *L, int operator_index, Operator op);

/* The same, leaving the values unchanged and sharing no table or array with them. */
void merge_borrowed(lua_State *L, int operator_index, Operator op);

#endif
