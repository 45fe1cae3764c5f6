/* Reducing whole values: they are rebuilt, handed to the operator, and serialized again. With plain
 * values (codec/plain.h), only the operator needs a protected step. */
#ifndef MPILUA_BINDING_COLL_REDUCTION_VALUE_H
#define MPILUA_BINDING_COLL_REDUCTION_VALUE_H

#include "binding/coll/reduction.h"

/* For the step that reads the arguments. */
void reduction_value_prepare(lua_State *L, Reduction *reduction);
/* The same with no step, for a call without options. False unless the value is plain. */
bool reduction_value_prepare_plainly(Reduction *reduction);
/* Goes on with a reduction that began in another way, whose value so far is in SLOT_RESULT. */
void reduction_value_take_over(Reduction *reduction);
/* As in resume.h. */
bool reduction_value_run(Reduction *reduction);

/* In a step: replaces the two values on top of the stack by their combination, which then shares
 * nothing with any value that the operator keeps. */
void reduction_value_combine(lua_State *L, const Reduction *reduction);

#endif
