/* Reducing arrays element by element, with a kernel or an elementwise function. */
#ifndef MPILUA_BINDING_COLL_REDUCTION_ARRAY_H
#define MPILUA_BINDING_COLL_REDUCTION_ARRAY_H

#include "binding/coll/reduction.h"

/* For the step that reads the arguments. */
void reduction_array_prepare(lua_State *L, Reduction *reduction, const Array *array);
/* As in resume.h. */
bool reduction_array_run(Reduction *reduction);

#endif
