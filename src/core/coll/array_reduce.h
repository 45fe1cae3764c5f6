/* reduce and allreduce of an array, and the choice of how. A small one is the operand of reduce.h.
 * A large one goes by array_halving.h or, where the setting asks for it and MPI's operator is
 * right, by MPI's own collective, slab by slab. */
#ifndef MPILUA_CORE_COLL_ARRAY_REDUCE_H
#define MPILUA_CORE_COLL_ARRAY_REDUCE_H

#include "core/coll/array.h"

/* As in resume.h. */
bool array_reduce_run(ArrayReduction *reduction);

#endif
