/* Sets of ranks, as messages name them. */
#ifndef MPILUA_BASE_RANKS_H
#define MPILUA_BASE_RANKS_H

#include "base/buffer.h"

/* Appends "rank 3" or "ranks 0-2,5", with "..." for the ranges after `most_ranges`. There must be
 * at least one rank; they ascend, and may repeat. False if memory runs out. */
bool ranks_format(Buffer *text, const int *ranks, size_t count, size_t most_ranges);

#endif
