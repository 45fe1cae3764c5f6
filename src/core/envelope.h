/* Envelopes: the small MPI messages of which the protocol consists. All go over the family's
 * channel with tag 0, and one posted receive takes them in. */
#ifndef MPILUA_CORE_ENVELOPE_H
#define MPILUA_CORE_ENVELOPE_H

#include "base/buffer.h"
#include "core/family.h"

typedef enum {
  ENVELOPE_MESSAGE,   /* number: the sender's next context, which dates the message */
  ENVELOPE_PACKET,    /* of a collective. number: its sequence; tag: the lane */
  ENVELOPE_ACCEPT,    /* number: the offer; tag: the ticket under which to send */
  ENVELOPE_REFUSE,    /* number: the offer; tag: an Outcome */
  ENVELOPE_WITHDRAWN, /* tag: the ticket of an acceptance that came too late */
  ENVELOPE_QUESTION,  /* tag: the rank that is asked whether it is still there */
  ENVELOPE_ANSWER,    /* tag: the same */
  ENVELOPE_FAILURE,   /* context: that of a scope in which some rank has failed */
  ENVELOPE_FLUSH      /* nothing: once it has arrived, so has all before it */
} EnvelopeKind;

enum {
  ENVELOPE_HAS_VALUE = 1,
  ENVELOPE_IS_OFFER = 2,     /* the value is large, and only its manifest is here */
  ENVELOPE_WANTS_PIECES = 4, /* an acceptance of the pieces, not of the head */
  ENVELOPE_IS_AWAITED = 8,   /* envelope_flush waits until it has left this rank */
  ENVELOPE_IS_CONFIRMED = 16 /* it counts as having left only once it has arrived */
};

/* On the wire, the note and then the body follow. It is packed tight because MPIs switch to slower
 * protocols a few dozen bytes above a cache line, and above a power of two. */
typedef struct {
  uint64_t context : 48;
  uint64_t kind : 4;
  uint64_t flags : 6;
  uint64_t note_size : 6;
  uint64_t number;
  int32_t source; /* in the communicator */
  int32_t tag;
} Envelope;

enum { ENVELOPE_CAPACITY = RIDE_CAPACITY + 256 };

/* Never waits. `peer` is another rank of the family. */
void envelope_send(Family *family, int peer, const Envelope *envelope, const void *note, Span body);
/* MPI may hold a send back until the sender calls it again, which could be hours later. */
void envelope_flush(void);

/* Lets pending sends finish. Returns the size of an envelope that has come, or 0. It stays in the
 * family's inbox until the next call. */
size_t envelope_poll(Family *family, int *peer);

#endif
