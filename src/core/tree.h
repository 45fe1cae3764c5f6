/* A pass: ballots and data go up the binomial tree and the outcome comes back down.
 *
 * Cost: at most ceil(log2 P) + 1 messages from any rank. The two subtrees at the top swap what they
 * have, which saves a hop: two ranks need only one.
 * Order: a rank combines op(mine, child's), nearest child first, so 5 ranks give ((0 1) (2 3)) 4.
 */
#ifndef MPILUA_CORE_TREE_H
#define MPILUA_CORE_TREE_H

#include "core/call.h"

enum { EVERYONE = -1 };

/* A value that is combined on its way. The first two report trouble through call_fail. */
typedef struct Cargo {
  /* The value so far, good until the next call of either function. NULL after a failure. */
  Parcel *(*pack)(struct Cargo *cargo);
  void (*absorb)(struct Cargo *cargo, Parcel *received, Placement placement);
  /* Called on the ranks of the audience with the combination of all, unless the call failed. */
  void (*deliver)(struct Cargo *cargo, Parcel *result);
  int audience; /* a rank, or EVERYONE */
} Cargo;

/* `cargo` is optional. False, on all ranks, if the call is over; it then does nothing. */
bool tree_pass(Call *call, Cargo *cargo);

#endif
