/* What has come from another rank: an envelope with its payload, or with an offer of it. This is
 * the receiver's side of the rendezvous in send.h. */
#ifndef MPILUA_CORE_TRANSPORT_MESSAGE_H
#define MPILUA_CORE_TRANSPORT_MESSAGE_H

#include "core/transport/send.h"

enum { MESSAGE_LINKS = 4 };

typedef struct {
  Link links[MESSAGE_LINKS]; /* for the queues in which it waits to be taken */
  uint64_t order;            /* in those */
  uint64_t arrival;          /* for flow control */
  void *taker;               /* the receive that has matched it */
  Outcome outcome;           /* pending from an offer until the payload is whole */
  Payload payload;
  Peer *sender;
  struct Fetch *fetch;
  bool is_on_offer;
  uint32_t size;
  uint32_t capacity; /* of its block */
  Envelope envelope;
  unsigned char note[]; /* and after it the body */
} Message;

/* Copies an envelope that has come. */
Message *message_new(Peer *sender, const Envelope *envelope, size_t size);
/* What a rank sends to itself: a copy of the payload. `synchronous` is optional: a send to be done
 * once the message is fetched. */
Message *message_from_self(Peer *self, Envelope envelope, const Payload *payload,
                           Send *synchronous);

/* Starts to get the payload if it is only on offer. `landing` is as for manifest_place_pieces, and
 * stays in place while the outcome is pending. */
void message_fetch(Message *message, const Payload *landing);
/* Accepts NULL. The sender of an offer learns `reason`. Not during a fetch that has a landing. */
void message_free(Message *message, Outcome reason);

/* Fetches, matched or not, the offers whose senders have asked for that. As a window gives way
 * (flow.h), it is only for a rank that waits for something else. */
void message_fetch_hurried(void);
/* Starts the fetches that are waiting for their turn, for a rank about to block inside MPI. */
void message_push_fetches(void);

/* For an ENVELOPE_WITHDRAW: ends that offer, and returns its message unless that is gone. */
Message *message_withdraw(Peer *sender, const Envelope *envelope);
void message_handle_hurry(Peer *sender, const Envelope *envelope, size_t size);
void message_handle_discard(Peer *sender, const Envelope *envelope, size_t size);

#endif
