/* scan and exscan of an operand that travels whole, by doubling the distance each round.
 *
 * The rounds do not wait for the opening, but run beside it. Until that has shown the ranks to
 * agree, only small operands are sent, each with its signature.
 *
 * Cost: a pass, and ceil(log2 P) rounds of one message a rank; an exclusive scan may take one more.
 * Order: op(received, mine), since what is received covers the ranks just below. */
#ifndef MPILUA_CORE_COLL_SCAN_H
#define MPILUA_CORE_COLL_SCAN_H

#include "core/coll/collective.h"

/* Start with a zeroed one. */
typedef struct {
  int at;
  int round;
  Ballot theirs;
  Payload *sent, *received;
  Message *message;
  PeerSend send;
} Scan;

/* As in resume.h. Afterwards the operand holds this rank's result, if the collective is sound and
 * the rank has one; it is not asked to deliver. */
bool scan_run(Collective *collective, Scan *scan, Operand *operand, Schedule schedule);

#endif
