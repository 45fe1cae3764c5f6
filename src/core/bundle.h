/* Small parcels from or for several ranks, which ride in a pass as one. */
#ifndef MPILUA_CORE_BUNDLE_H
#define MPILUA_CORE_BUNDLE_H

#include "core/tree.h"

/* Where the parcels of a collective end up. `take` reports trouble through call_fail. */
typedef struct Receiver {
  void (*take)(struct Receiver *receiver, int rank, Parcel *parcel);
  const Parcel *landing; /* optional; see manifest_place_pieces */
} Receiver;

typedef struct {
  Cargo cargo;
  Call *call;
  Receiver *receiver;
  Parcel records;
  size_t delivered;
} Bundle;

void bundle_begin(Bundle *bundle, Call *call, int audience, Receiver *receiver);
/* The bytes that a parcel with no pieces takes up in a bundle. */
size_t bundle_cost(const Parcel *parcel);
void bundle_add(Bundle *bundle, int rank, const Parcel *parcel);

/* Runs a pass, and frees the bundle. The audience's receivers get what all ranks added, in no
 * particular order. False, on all ranks, if the call is over. */
bool bundle_pass(Bundle *bundle);

#endif
