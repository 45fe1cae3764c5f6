/* Sending a parcel of any size to one rank. A small one rides in its envelope. A large one is only
 * offered; the receiver makes room and then asks for it under a tag of its own choice, first for
 * the head unless that came with the offer, then for the pieces. So nothing large is ever in MPI's
 * hands without a receive posted for it, and an offer can be taken back. */
#ifndef MPILUA_CORE_SHIPMENT_H
#define MPILUA_CORE_SHIPMENT_H

#include "base/parcel.h"
#include "core/envelope.h"
#include "core/stream.h"

typedef enum {
  OUTCOME_PENDING,
  OUTCOME_DONE,
  OUTCOME_NO_MEMORY, /* on the receiver */
  OUTCOME_ENDED,     /* the receiver has ended its script */
  OUTCOME_FREED,     /* the receiver has freed the communicator */
  OUTCOME_DROPPED,   /* with the collective or the scope that it belonged to */
  OUTCOME_WITHDRAWN  /* by the sender */
} Outcome;

typedef struct {
  Outcome outcome;
  Family *family;
  const Parcel *parcel;
  uint64_t offer;
  bool is_accepted; /* from then on it runs its course, also between its two stages */
  bool is_last_stage;
  bool is_orphan;
  Stream stream;
} Shipment;

/* `parcel` is optional. It and the shipment must stay in place while the outcome is pending. */
void shipment_start(Shipment *shipment, Family *family, int peer, Envelope envelope,
                    const void *note, const Parcel *parcel);
/* Takes back a pending offer. Not once it is accepted. */
void shipment_withdraw(Shipment *shipment);
/* Lets a pending shipment go on from a copy, so that it and its parcel can be freed. Waits only for
 * bytes that the receiver has already asked for. */
void shipment_orphan(Shipment *shipment);

/* Handles an ENVELOPE_ACCEPT or an ENVELOPE_REFUSE. */
void shipment_answered(Family *family, int peer, const Envelope *envelope);

#endif
