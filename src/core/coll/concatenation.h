/* Small payloads from or for several ranks, which travel in a pass as one operand.
 *
 * Cost: a pass, in which a rank sends each payload at most once for each of its messages. For one
 * root they go up the tree to rank 0, which sends them on. */
#ifndef MPILUA_CORE_COLL_CONCATENATION_H
#define MPILUA_CORE_COLL_CONCATENATION_H

#include "core/coll/collective.h"

/* Start with a zeroed one. */
typedef struct {
  Operand operand;
  Collective *collective;
  Payload entries;
  size_t delivered;
  int at;
  Payload *result;
  Message *message;
  PeerSend send;
} Concatenation;

/* The bytes that a payload with no pieces takes up. */
size_t concatenation_cost(const Payload *payload);
void concatenation_add(Collective *collective, Concatenation *all, int rank,
                       const Payload *payload);

/* As in resume.h. The sink of the root, or of EVERYONE, gets what all ranks added, in no particular
 * order. Afterwards it is empty again. */
bool concatenation_run(Collective *collective, Concatenation *all, int root, Sink *sink);

#endif
