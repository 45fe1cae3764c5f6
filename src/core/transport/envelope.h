/* Envelopes: the small MPI messages of which the protocol consists. All go over a channel with tag
 * 0, and each kind has one handler. */
#ifndef MPILUA_CORE_TRANSPORT_ENVELOPE_H
#define MPILUA_CORE_TRANSPORT_ENVELOPE_H

#include "core/transport/channel.h"

typedef enum {
  ENVELOPE_MESSAGE,    /* of the user's. number: the sender's next context, which dates it */
  ENVELOPE_COLLECTIVE, /* number: its sequence; tag: the lane */
  ENVELOPE_FAILURE,    /* context: that of a scope in which some rank has failed */
  ENVELOPE_FLUSH,      /* nothing: once it has arrived, so has all before it */

  /* The rendezvous (send.h). number: the offer. */
  ENVELOPE_ACCEPT,
  ENVELOPE_REFUSE, /* tag: an Outcome */
  ENVELOPE_WITHDRAW,
  ENVELOPE_HURRY,
  ENVELOPE_DISCARD, /* tag: how many segments; note: the size of the largest */

  /* These depend on timing alone, and end no wait by themselves. mpi.stats leaves them out. */
  ENVELOPE_CREDIT,         /* number: the bytes granted so far */
  ENVELOPE_PRESENCE_QUERY, /* tag: the rank that is asked whether it is still there */
  ENVELOPE_PRESENCE_REPLY, /* tag: the same */
  ENVELOPE_DEADLOCK_QUERY,
  ENVELOPE_DEADLOCK_REPLY,
  ENVELOPE_DEADLOCK_REPORT,
  ENVELOPE_KINDS
} EnvelopeKind;

enum {
  ENVELOPE_HAS_PAYLOAD = 1,
  ENVELOPE_IS_OFFER = 2,     /* the body has only the offer's number and the manifest */
  ENVELOPE_WANTS_PIECES = 4, /* the acceptance of the last stage */
  ENVELOPE_IS_CONFIRMED = 8  /* it counts as having left only once it has arrived */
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

enum { ENVELOPE_CAPACITY = EAGER_CAPACITY + 256 };

static inline bool envelope_is_traffic(const Envelope *envelope) {
  return envelope->kind < ENVELOPE_CREDIT;
}

/* What a message of that size counts for in flow control: about the memory that it takes. */
static inline size_t envelope_cost(size_t size) {
  return size + 256;
}

/* `size` includes the envelope, which is good only until the handler returns. No handler waits. */
typedef void (*EnvelopeHandler)(Peer *sender, const Envelope *envelope, size_t size);

/* By kind. Whoever opens a channel has set them all. */
extern const EnvelopeHandler *envelope_handlers;

#endif
