/* The receiving side of a shipment. */
#ifndef MPILUA_CORE_ARRIVAL_H
#define MPILUA_CORE_ARRIVAL_H

#include "core/shipment.h"

enum { ARRIVAL_LINKS = 4 };

typedef struct {
  Link links[ARRIVAL_LINKS]; /* for the queues in which it waits to be taken */
  Outcome outcome;           /* pending from an offer until the parcel is whole */
  Parcel parcel;
  Family *family;
  int peer;
  struct Fetch *fetch;
  Envelope envelope;
  unsigned char note[]; /* and after it the body */
} Arrival;

/* Copies what is in the family's inbox. */
Arrival *arrival_new(Family *family, int peer, size_t size);
/* What a rank sends to itself: a copy of the parcel. */
Arrival *arrival_from_self(Family *family, const Envelope *envelope, const Parcel *parcel);

/* Starts to get the parcel if it is only on offer. `landing` is as for manifest_place_pieces. */
void arrival_fetch(Arrival *arrival, const Parcel *landing);
/* Waits for a fetch, which the sender either serves or refuses. */
void arrival_wait(Arrival *arrival);
/* Accepts NULL. Not during a fetch. The sender of an offer learns `reason`. */
void arrival_free(Arrival *arrival, Outcome reason);

/* Handles an ENVELOPE_WITHDRAWN. */
void arrival_withdrawn(Family *family, const Envelope *envelope);

#endif
