/* The second half of a v collective: blocks of bytes go straight from the senders' arrays into the
 * receivers'.
 *
 * Cost: a pass, so that nothing moves unless all ranks are ready. Then MPI's own collective if
 * every count and offset fits a segment, and otherwise pairwise, by distance. */
#ifndef MPILUA_CORE_COLL_VCOLLECTIVE_H
#define MPILUA_CORE_COLL_VCOLLECTIVE_H

#include "core/coll/bulk.h"

typedef enum { PATTERN_GATHER, PATTERN_ALLGATHER, PATTERN_SCATTER, PATTERN_ALLTOALL } Pattern;

/* A list of blocks as MPI wants it. */
typedef struct {
  void *base;
  int *counts;
  int *offsets;
} VSide;

/* Start with a zeroed one, and fill in the first part. A list has a block for each rank where a
 * rank deals with all, a single one where it deals with one or sends all the same, and is NULL
 * where it has none. */
typedef struct {
  Pattern pattern;
  int root;
  Span *sent;
  Span *received;

  int at;
  VSide out, in;
  Bulk bulk;
} VCollective;

/* As in resume.h. */
bool vcollective_run(Collective *collective, VCollective *blocks);

#endif
