/* The second half of a v collective: blocks of bytes go straight from the senders' arrays into the
 * receivers'. MPI's own collective moves them if every count and offset fits a segment. */
#ifndef MPILUA_CORE_BLOCKS_H
#define MPILUA_CORE_BLOCKS_H

#include "core/call.h"

typedef enum { BLOCKS_GATHER, BLOCKS_ALLGATHER, BLOCKS_SCATTER, BLOCKS_ALLTOALL } Pattern;

/* A list has a block for each rank where a rank deals with all, a single one where it deals with
 * one or sends all the same, and is NULL where it has none. */
typedef struct {
  Pattern pattern;
  int root;
  const Span *sent;
  const Span *received;
} Blocks;

/* Runs a pass first, so that nothing moves unless all ranks are ready. */
void blocks_move(Call *call, const Blocks *blocks);

#endif
