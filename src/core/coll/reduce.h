/* reduce and allreduce of an operand that travels whole, in the opening.
 *
 * An operator that cannot fail, and that nobody can watch, runs on every rank, and the opening is
 * all there is. Any other has BALLOT_UP_THE_TREE set: it runs P - 1 times along the binomial tree,
 * and rank 0 sends the result back down that tree, with word of whether a verdict must follow.
 *
 * Cost: a pass, and then up to ceil(log2 P) more messages from a rank.
 * Order: that of a pass. */
#ifndef MPILUA_CORE_COLL_REDUCE_H
#define MPILUA_CORE_COLL_REDUCE_H

#include "core/coll/collective.h"

/* Start with a zeroed one. */
typedef struct {
  int at;
  int distance;
  Ballot outcome;
  Payload *result;
  Message *message;
  PeerSend send;
} Reduce;

/* As in resume.h. The operand of the root, or of EVERYONE, is given the result. */
bool reduce_run(Collective *collective, Reduce *reduce, Operand *operand, int root);

#endif
