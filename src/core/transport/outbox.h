/* Sending envelopes, in order for each peer, without ever waiting.
 *
 * An envelope is held here while MPI's requests are scarce, or while it is a message and its
 * receiver is a whole window behind (flow.h). Then it is handed to MPI, which may keep it until
 * this rank polls again. Only then has it left. */
#ifndef MPILUA_CORE_TRANSPORT_OUTBOX_H
#define MPILUA_CORE_TRANSPORT_OUTBOX_H

#include "base/buffer.h"
#include "core/transport/envelope.h"

/* Returns the envelope's place in the order of those to that peer, for the two questions below. One
 * that a rank sends to itself is handled at once. */
uint64_t outbox_send(Peer *peer, const Envelope *envelope, const void *note, Span body);

static inline bool outbox_has_handed(const Peer *peer, uint64_t place) {
  return peer->handed_count >= place;
}

static inline bool outbox_has_sent(const Peer *peer, uint64_t place) {
  return peer->left_count >= place;
}

/* Overtakes all that is held. */
void outbox_send_credit(Peer *peer, uint64_t bytes, bool is_yielded);
void outbox_handle_credit(Peer *peer, const Envelope *envelope, size_t size);
/* Is a message held for a peer that has of late granted only what it consumed? If so, `credited_at`
 * is the last time that one was heard from. */
bool outbox_awaits_consumer(double *credited_at);

void outbox_poll(void);
/* Hands MPI all that the budget allows, whatever the windows. */
void outbox_push(void);

#endif
