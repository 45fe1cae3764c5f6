/* Reducing whole values: they are rebuilt, handed to the operator, and serialized again. A number
 * or a boolean under a built-in can never fail, and needs no protected step. */
#ifndef MPILUA_BINDING_COLL_REDUCTION_VALUE_H
#define MPILUA_BINDING_COLL_REDUCTION_VALUE_H

#include "binding/coll/reduction.h"

/* False, having done nothing, for any other value than such a one. */
bool reduction_value_prepare_scalar(lua_State *L, int base, Reduction *reduction);
/* For the step that reads the arguments. */
void reduction_value_prepare(lua_State *L, Reduction *reduction);
/* As in resume.h. */
bool reduction_value_run(Reduction *reduction);

/* In a step: replaces the two values on top of the stack by their combination, which then shares
 * nothing with any value that the operator keeps. */
void reduction_value_combine(lua_State *L, const Reduction *reduction);

#endif
