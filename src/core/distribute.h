/* The collectives that move parcels without combining them. Each opens the call.
 *
 * Small parcels ride in the opening, at O(log P) messages a rank. Large ones then go straight from
 * the rank that has them to each rank that wants them. */
#ifndef MPILUA_CORE_DISTRIBUTE_H
#define MPILUA_CORE_DISTRIBUTE_H

#include "core/bundle.h"

typedef struct {
  int rank;
  Parcel parcel;
} Entry;

/* The receivers of the audience get every rank's parcel. */
void distribute_gather(Call *call, Parcel *mine, int audience, Receiver *receiver);
/* Each receiver gets its own of the root's entries, which are one for each rank, in order. */
void distribute_scatter(Call *call, Entry *entries, int root, Receiver *receiver);
/* Each receiver gets the entry that each rank has for it: P - 1 messages a rank. */
void distribute_alltoall(Call *call, Entry *entries, Receiver *receiver);
/* The same with entries for only some ranks, at a message for each and three passes. */
void distribute_exchange(Call *call, Entry *entries, size_t count, Receiver *receiver);

#endif
