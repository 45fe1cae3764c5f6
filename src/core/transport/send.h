/* Sending a payload of any size to one rank.
 *
 * A small one is eager: it goes inside its envelope. For a large one the envelope is only an offer,
 * and a rendezvous follows. The receiver makes room, posts its receives and accepts: first the
 * head, unless that came with the offer, and then the pieces. So a receive needs no size, lack of
 * memory is an ordinary error, and a send can be withdrawn, which MPI_Cancel cannot do. */
#ifndef MPILUA_CORE_TRANSPORT_SEND_H
#define MPILUA_CORE_TRANSPORT_SEND_H

#include "base/payload.h"
#include "core/transport/outbox.h"

typedef enum {
  OUTCOME_PENDING,
  OUTCOME_DONE,
  OUTCOME_NO_MEMORY, /* on the receiver */
  OUTCOME_ENDED,     /* the receiver has ended its script */
  OUTCOME_FREED,     /* the receiver has freed the communicator */
  OUTCOME_DROPPED,   /* with the collective or the scope that it belonged to */
  OUTCOME_WITHDRAWN  /* by the sender */
} Outcome;

enum {
  SEND_SYNCHRONOUS = 1, /* a rendezvous whatever the size */
  SEND_BUFFERED = 2     /* an eager one is done once MPI has it, and need not have left */
};

/* It and the payload stay in place until it is done, or detached. A zeroed one is done. */
typedef struct {
  Outcome outcome; /* of the rendezvous; OUTCOME_DONE from the start if there is none */
  unsigned mode;
  Peer *peer;
  uint64_t place; /* of the envelope, as in outbox.h */
  struct Offer *offer;
} Send;

/* `payload` is optional. */
void send_start(Send *send, Peer *peer, Envelope envelope, const void *note, const Payload *payload,
                unsigned mode);
/* For a synchronous send of a rank to itself, which has no envelope. Returns the offer's number. */
uint64_t send_offer_to_self(Send *send, Peer *self);

static inline bool send_is_done(const Send *send) {
  if (send->offer) return false;
  if (!send->peer || send->outcome == OUTCOME_WITHDRAWN) return true;
  return send->mode & SEND_BUFFERED ? outbox_has_handed(send->peer, send->place)
                                    : outbox_has_sent(send->peer, send->place);
}

/* Is it an offer that its receiver has not answered? */
bool send_is_unanswered(const Send *send);
/* Takes back such an offer. The receiver drops it before any later message of this rank's. */
void send_withdraw(Send *send);
/* Lets a send go on from a copy, so that it and its payload can be freed. False, to be tried again
 * after some polling, while MPI has hold of the payload. */
bool send_detach(Send *send);

/* For a rank that is about to block inside MPI, where it cannot answer an acceptance: hands MPI the
 * payloads of its offered messages now, as far as the budget allows. If a receiver then refuses
 * one, it is told to discard the bytes. */
void send_push_offers(void);

/* For ENVELOPE_ACCEPT and ENVELOPE_REFUSE. */
void send_handle_answer(Peer *receiver, const Envelope *envelope, size_t size);

/* The tag under which an offer's bytes travel. Tag 0 belongs to the envelopes. */
static inline int send_tag_of(const Channel *channel, uint64_t offer) {
  return (int)(offer % (uint64_t)channel->highest_tag) + 1;
}

#endif
