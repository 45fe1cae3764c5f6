/* reduce and allreduce of a large array, by recursive halving and doubling (Rabenseifner's
 * algorithm): a reduce-scatter, and then a gather or an allgather.
 *
 * Cost: for each slab, 2 log2 P messages a rank that add up to twice its bytes. If P is no power of
 * two, the first few ranks pair up beforehand and one of each pair sits out.
 * Order: distances go 1, 2, 4, so the two operands always cover adjacent runs of ranks. Each
 * element is computed on one rank only, so all get the same bits. */
#ifndef MPILUA_CORE_COLL_ARRAY_HALVING_H
#define MPILUA_CORE_COLL_ARRAY_HALVING_H

#include "core/coll/array.h"

/* As in resume.h. */
bool array_halving_run(ArrayReduction *reduction);

#endif
